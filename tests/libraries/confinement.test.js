// A guest reads the lent packages' own files, and nothing else of the host's.
const { execFileSync } = require("node:child_process");
const { readFileSync, renameSync, symlinkSync } = require("node:fs");
const { join } = require("node:path");
const { openWith, returned } = require("../support/guest.js");
const { installation, packageAt } = require("../support/installations.js");

const HOME = "/.packages/lent@1.0.0/node_modules/lent";
const PRIVATE = `module.exports = "private";`;

function application(manifest = {}) {
  return installation(
    {
      "private.js": PRIVATE,
      ...packageAt("node_modules/other", {}, { "index.js": PRIVATE }),
      ...packageAt("node_modules/lent", manifest, {
        "lib/own.js": `module.exports = "own";`,
        ".env": PRIVATE,
      }),
      ...packageAt("node_modules/lent/node_modules/undeclared", {}, { "index.js": PRIVATE }),
    },
    {
      "node_modules/lent/file.js": "../../private.js",
      "node_modules/lent/absolute.js": "/private.js",
      "node_modules/lent/directory": "../..",
      "node_modules/lent/sibling": "../other",
      "node_modules/lent/hidden.js": ".env",
      "node_modules/lent/loop": "loop",
      "node_modules/lent/alias.js": "lib/own.js",
    },
  );
}

const openOn = (from, options) =>
  openWith({ "/workspace/a": "a" }, { packages: { names: ["lent"], from }, ...options });

/** What `work(item, fs)` gives for each item, or the code of its error. */
function outcomes(workspace, items, work) {
  const source = `const fs = require("fs"), found = [];
    for (const item of ${JSON.stringify(items)}) {
      try { found.push((${work})(item, fs)); } catch (error) { found.push(error.code); }
    }
    return found;`;
  return returned(workspace, source);
}

const listing = async (workspace) =>
  (await outcomes(workspace, [HOME], (path, fs) => fs.readdirSync(path, { recursive: true }).sort()))[0];

test.each(["/workspace", "/"])("no path or link leads out of a package, with the root %s", async (root) => {
  const from = application();
  const workspace = await openOn(from, { root });
  const ways = [
    ...[
      "../../private.js",
      "../other/index.js",
      `${"../".repeat(9)}${from}/private.js`,
      "lib/../../other/index.js",
    ],
    ...["file.js", "absolute.js", "directory/private.js", "sibling/index.js", "sibling/../other/index.js"],
    ...["hidden.js", ".env", "node_modules/undeclared/index.js"],
  ].map((path) => `${HOME}/${path}`);
  const paths = [`${HOME}/alias.js`, ...ways];
  const all = (first, code) => [first, ...ways.map(() => code)];
  expect(await outcomes(workspace, paths, (path) => require(path))).toEqual(all("own", "MODULE_NOT_FOUND"));
  for (const work of [
    (path, fs) => !!fs.readFileSync(path),
    (path, fs) => !!fs.openSync(path),
    (path, fs) => !!fs.lstatSync(path),
    (path, fs) => !!fs.readlinkSync(path),
    (path, fs) => !!fs.realpathSync(path),
    (path, fs) => !fs.copyFileSync(path, "/workspace/copy"),
  ]) {
    expect(await outcomes(workspace, paths, work)).toEqual(all(true, "ENOENT"));
  }
  expect(await listing(workspace)).toEqual(["alias.js", "lib", "lib/own.js", "package.json"]);
});

test.each([
  [{ main: "../../private.js" }, "MODULE_NOT_FOUND"],
  [{ main: "../other" }, "MODULE_NOT_FOUND"],
  [{ main: "file.js" }, "MODULE_NOT_FOUND"],
  [{ exports: "../../private.js" }, "ERR_INVALID_PACKAGE_TARGET"],
  [{ exports: "./../other/index.js" }, "ERR_INVALID_PACKAGE_TARGET"],
  [{ exports: "./sibling/index.js" }, "MODULE_NOT_FOUND"],
  [{ exports: "./alias.js" }, "own"],
])("a manifest with %j gives %s", async (manifest, outcome) => {
  const workspace = await openOn(application(manifest));
  expect(await outcomes(workspace, ["lent"], (name) => require(name))).toEqual([outcome]);
});

test("a dependency whose name is a path lends nothing", async () => {
  const workspace = await openOn(application({ dependencies: { "../node_modules/other": "1", "..": "1" } }));
  expect(await outcomes(workspace, ["/.packages"], (path, fs) => fs.readdirSync(path))).toEqual([
    ["lent@1.0.0", "node_modules"],
  ]);
});

test("a FIFO and a link to a device are not there", async () => {
  const from = application();
  execFileSync("mkfifo", [join(from, "node_modules/lent/pipe")]);
  symlinkSync("/dev/zero", join(from, "node_modules/lent/device"));
  const read = (path, fs) => fs.readFileSync(path).length;
  expect(await outcomes(await openOn(from), [`${HOME}/pipe`, `${HOME}/device`], read)).toEqual([
    "ENOENT",
    "ENOENT",
  ]);
});

test("a package that has since become a link is not followed", async () => {
  const from = application();
  const workspace = await openOn(from);
  const read = () =>
    outcomes(workspace, [`${HOME}/package.json`, `${HOME}/index.js`], (path, fs) => !!fs.readFileSync(path));
  expect(await read()).toEqual([true, "ENOENT"]);
  renameSync(join(from, "node_modules/lent"), join(from, "moved"));
  symlinkSync("other", join(from, "node_modules/lent"));
  expect(await read()).not.toContain(true);
});

test.each(["/workspace", "/"])("nothing in a package can be changed, with the root %s", async (root) => {
  const from = application();
  const file = `${HOME}/lib/own.js`;
  const calls = [
    ["writeFileSync", file, "x"],
    ["appendFileSync", file, "x"],
    ["openSync", file, "r+"],
    ["unlinkSync", file],
    ["chmodSync", file, 0],
    ["mkdirSync", `${HOME}/new`],
    ["renameSync", file, "/workspace/b"],
    ["renameSync", "/workspace/a", file],
    ["copyFileSync", "/workspace/a", file],
    ["symlinkSync", "/workspace/a", `${HOME}/new`],
  ];
  const call = ([name, ...args], fs) => fs[name](...args);
  expect(await outcomes(await openOn(from, { root }), calls, call)).toEqual(calls.map(() => "EROFS"));
  expect(readFileSync(join(from, "node_modules/lent/lib/own.js"), "utf8")).toContain("own");
});

describe("a linked package", () => {
  const FILES = [
    ".env",
    ".git/config",
    "dist/a.js",
    "dist/a.map",
    "keys.json",
    "notes.md",
    "node_modules/tool/package.json",
  ];
  const openLinked = (manifest, settings) => {
    const files = { ...Object.fromEntries(FILES.map((path) => [path, "{}"])), ...settings };
    const lent = packageAt("work", { main: "dist/a.js", devDependencies: { tool: "1" }, ...manifest }, files);
    return openOn(installation(lent, { "node_modules/lent": "../work" }));
  };

  test.each([
    ["no hidden file or devDependency", {}, {}, ["dist/a.map", "keys.json", "notes.md"]],
    ["what files lists", { files: ["dist", "!dist/*.map", "*.md"] }, {}, ["notes.md"]],
    [
      "its built code, and nothing else that git ignores",
      {},
      { ".gitignore": "dist/\r\nkeys.json\r\n" },
      ["dist/a.map", "notes.md"],
    ],
    ["nothing that .npmignore lists", {}, { ".npmignore": "*.map\n/keys.json" }, ["notes.md"]],
  ])("lends %s", async (_, manifest, settings, others) => {
    const workspace = await openLinked(manifest, settings);
    const lent = ["dist", "dist/a.js", ...others, "package.json"];
    expect(await listing(workspace)).toEqual(lent);
    const paths = FILES.map((path) => `${HOME}/${path}`);
    expect(await outcomes(workspace, paths, (path, fs) => fs.existsSync(path))).toEqual(
      FILES.map((path) => lent.includes(path)),
    );
  });

  test("lends nothing that its repository or one of its directories ignores", async () => {
    const files = {
      "dist/a.js": "",
      "dist/b.js": "",
      "a.pem": "",
      "keys.json": "",
      "lib/local.js": "",
      "lib/c.js": "",
    };
    const manifest = { exports: { ".": "./dist/a.js", "./package.json": "./package.json" } };
    const from = installation(
      {
        ".git/HEAD": "",
        ".gitignore": "dist\n*.json\npackages/*/*.pem",
        ...packageAt("packages/lent", manifest, { ...files, "lib/.gitignore": "local.js" }),
      },
      { "node_modules/lent": "../packages/lent" },
    );
    expect(await listing(await openOn(from))).toEqual([
      "dist",
      "dist/a.js",
      "dist/b.js",
      "lib",
      "lib/c.js",
      "package.json",
    ]);
  });
});
