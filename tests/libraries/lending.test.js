// The `packages` option: what it finds in each layout, and what it says when it cannot.
const { execFileSync } = require("node:child_process");
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { refused, succeeded, workcell } = require("../support/command-line.js");
const { backendOf, open, openWith, returned, run } = require("../support/guest.js");
const { installation, packageAt } = require("../support/installations.js");

const shop = (place) =>
  packageAt(
    place,
    {
      name: "shop",
      dependencies: { tax: "1", "@acme/money": "1" },
      optionalDependencies: { absent: "1" },
      peerDependencies: { theme: "1" },
    },
    {
      "index.js": `exports.tax = require("tax"); exports.money = require("@acme/money"); exports.theme = require("theme");
        exports.motto = require("fs").readFileSync(__dirname + "/data/motto.txt", "utf8");
        try { require("absent"); } catch (error) { exports.absent = error.code; }`,
      "data/motto.txt": "tea for två",
    },
  );
const money = (place) =>
  packageAt(
    place,
    { name: "@acme/money", dependencies: { tax: "2", shop: "1" }, exports: { ".": "./lib/main.js" } },
    { "lib/main.js": `exports.tax = require("tax"); exports.shop = () => require("shop");` },
  );
const plain = (place, name, version) =>
  packageAt(place, { name, version }, { "index.js": `module.exports = "${name} ${version}";` });

const STORE = "node_modules/.pnpm";
const LAYOUTS = {
  npm: () =>
    installation({
      ...shop("node_modules/shop"),
      ...money("node_modules/@acme/money"),
      ...plain("node_modules/tax", "tax", "1.0.0"),
      ...plain("node_modules/@acme/money/node_modules/tax", "tax", "2.0.0"),
      ...plain("node_modules/theme", "theme", "1.0.0"),
    }),
  pnpm: () =>
    installation(
      {
        ...shop(`${STORE}/shop@1.0.0_theme@1.0.0/node_modules/shop`),
        ...money(`${STORE}/@acme+money@1.0.0/node_modules/@acme/money`),
        ...plain(`${STORE}/tax@1.0.0/node_modules/tax`, "tax", "1.0.0"),
        ...plain(`${STORE}/tax@2.0.0/node_modules/tax`, "tax", "2.0.0"),
        ...plain(`${STORE}/theme@1.0.0/node_modules/theme`, "theme", "1.0.0"),
      },
      {
        "node_modules/shop": ".pnpm/shop@1.0.0_theme@1.0.0/node_modules/shop",
        "node_modules/@acme/money": "../.pnpm/@acme+money@1.0.0/node_modules/@acme/money",
        [`${STORE}/shop@1.0.0_theme@1.0.0/node_modules/tax`]: "../../tax@1.0.0/node_modules/tax",
        [`${STORE}/shop@1.0.0_theme@1.0.0/node_modules/theme`]: "../../theme@1.0.0/node_modules/theme",
        [`${STORE}/shop@1.0.0_theme@1.0.0/node_modules/@acme/money`]:
          "../../../@acme+money@1.0.0/node_modules/@acme/money",
        [`${STORE}/@acme+money@1.0.0/node_modules/tax`]: "../../tax@2.0.0/node_modules/tax",
        [`${STORE}/@acme+money@1.0.0/node_modules/shop`]: "../../shop@1.0.0_theme@1.0.0/node_modules/shop",
      },
    ),
  linked: () =>
    installation(
      {
        ...shop("packages/shop"),
        ...money("packages/money"),
        ...plain("node_modules/tax", "tax", "1.0.0"),
        ...plain("packages/money/node_modules/tax", "tax", "2.0.0"),
        ...plain("node_modules/theme", "theme", "1.0.0"),
      },
      { "node_modules/shop": "../packages/shop", "node_modules/@acme/money": "../../packages/money" },
    ),
};

const lending = (from, names = ["shop"]) => ({ packages: { names, from } });

// After `of`, a scanner that only sees tokens takes the slash for a division, and each bracket for an opening one.
test("a package's names are found whatever its brackets look like", async () => {
  const code = `exports.name = "found"; for (const _ of /[${"(".repeat(100_000)}]/.flags);`;
  const from = installation(packageAt("node_modules/shop", { name: "shop" }, { "index.js": code }));
  expect(await returned(open(lending(from)), `import { name } from "shop"; return name;`)).toBe("found");
});

describe.each(Object.keys(LAYOUTS))("in the %s layout", (layout) => {
  test("a package and its dependencies load as in Node", async () => {
    const from = LAYOUTS[layout]();
    const source = `import shop, { tax } from "shop"; import * as money from "@acme/money";
      console.log(JSON.stringify([shop, tax, money.shop() === shop]));`;
    const inNode = execFileSync(process.execPath, ["--input-type=module"], { cwd: from, input: source });
    const { stdout, stderr } = await run(open(lending(from, ["shop", "@acme/money"])), source);
    expect(stdout + stderr).toBe(String(inNode));
    expect(stdout).toMatch(/tax 1.0.0.*tax 2.0.0.*två/);
  });

  test("a dependency has no name in guest code, and no path tells of the host", async () => {
    const workspace = open(lending(LAYOUTS[layout]()));
    const { error } = await run(workspace, `require("shop"); require("tax");`);
    expect(error.message).toMatch(/^Cannot find module 'tax'.*Installed packages: shop\./);
    expect(await returned(workspace, `return require.resolve("shop");`)).toBe(
      "/.packages/shop@1.0.0/node_modules/shop/index.js",
    );
  });
});

test("the workspace's own package comes first, and a source module gets the lent one", async () => {
  const workspace = await openWith(
    { "/workspace/node_modules/tax/index.js": `module.exports = "own";` },
    { ...lending(LAYOUTS.npm(), ["tax"]), modules: { rates: `export { default } from "tax";` } },
  );
  const source = `import own from "tax"; import lent from "rates"; return [own, lent];`;
  expect(await returned(workspace, source)).toEqual(["own", "tax 1.0.0"]);
});

test("a file that changes on the host is read anew", async () => {
  const from = LAYOUTS.npm();
  const workspace = open(lending(from, ["tax"]));
  const tax = () => returned(workspace, `return require("tax");`);
  expect([await tax(), await tax()]).toEqual(["tax 1.0.0", "tax 1.0.0"]);
  writeFileSync(join(from, "node_modules/tax/index.js"), `module.exports = "changed";`);
  expect(await tax()).toBe("changed");
});

test("node:fs reads a package as Node does", async () => {
  const from = LAYOUTS.npm();
  const source = `const fs = require("fs"), home = require("path").dirname(require.resolve("shop"));
    const file = home + "/data/motto.txt", fd = fs.openSync(file), part = Buffer.alloc(4);
    const code = (work) => { try { work(); } catch (error) { return error.code; } };
    fs.readSync(fd, part);
    fs.cpSync(home + "/data", "copy", { recursive: true });
    console.log(String(part), fs.readFileSync(fd, "utf8"), fs.fstatSync(fd).size, fs.statSync(home).isDirectory());
    console.log(fs.readdirSync(home, { recursive: true }).sort(), fs.readFileSync("copy/motto.txt", "utf8"));
    console.log([home, file + "/a", home + "/a"].map((path) => code(() => fs.readFileSync(path))));
    console.log(code(() => fs.readdirSync(file)), code(() => fs.readlinkSync(file)), fs.lstatSync(file).isFile());
    fs.createReadStream(file, { start: 4 }).pipe(process.stdout);`;
  const { stdout, stderr } = await run(await openWith({ "/workspace/a": "" }, lending(from)), source);
  expect(stdout + stderr).toBe(String(execFileSync(process.execPath, { cwd: from, input: source })));
});

test("a native addon is named, with what is on offer", async () => {
  const from = installation(packageAt("node_modules/fast", { main: "fast.node" }, { "fast.node": "" }));
  const { error } = await run(open(lending(from, ["fast"])), `require("fast");`);
  expect(error.message).toMatch(/"fast".*is a native addon.*Installed packages: fast\./);
});

test("the description lists the packages, which are found from a file's URL too", () => {
  const from = pathToFileURL(join(LAYOUTS.npm(), "node_modules/shop/index.js"));
  expect(backendOf(lending(from, ["shop", "tax"])).description).toContain("by name: `shop`, `tax`.");
});

test.each([
  [{ packages: ["not-installed"] }, /"not-installed", which is not installed/],
  [{ packages: ["../tests"] }, /not a package's name/],
  [{ packages: ["zod@4"] }, /no version or path/],
  [{ packages: "zod" }, /must be an array of names/],
  [{ packages: { from: "." } }, /packages.names must be/],
  [{ packages: { names: ["zod"], from: "/no/such/place" } }, /cannot start from \/no\/such\/place/],
  [{ packages: ["zod"], profile: "workers" }, /needs the "node" profile/],
])("the constructor refuses %j", (options, message) => {
  expect(() => backendOf(options)).toThrow(message);
});

test("--package lends from the current directory", async () => {
  const from = LAYOUTS.pnpm();
  writeFileSync(join(from, "a.js"), `console.log(require("shop").tax);`);
  expect(await workcell(from, "run", "a.js", "--package", "shop")).toEqual(succeeded("tax 1.0.0\n"));
  expect(await workcell(from, "mcp", "--package", "tax")).toEqual(refused(2, /--package names "tax"/));
});
