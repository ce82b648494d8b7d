const { readdirSync, readFileSync } = require("node:fs");
const { join } = require("node:path");

const ROOT = join(__dirname, "../..");
const UNITS = join(ROOT, "native/runtime/generated");

test("the licence of every package in the guest's units ships with workcell", () => {
  // The bundler heads each inlined file with its path.
  const bundled = readdirSync(UNITS, { recursive: true })
    .filter((file) => file.endsWith(".js"))
    .flatMap((file) => [
      ...readFileSync(join(UNITS, file), "utf8").matchAll(/^\/\/ (.*node_modules\/(?:@[^/]+\/)?[^/]+)/gm),
    ])
    .map((match) => match[1]);
  expect(bundled).toEqual(
    expect.arrayContaining(["node_modules/readable-stream", "node_modules/web-streams-polyfill"]),
  );

  const notices = readFileSync(join(ROOT, "THIRD-PARTY-NOTICES"), "utf8");
  for (const directory of new Set(bundled)) {
    const licence = readdirSync(join(ROOT, directory)).find((file) => /^licen[cs]e/i.test(file));
    expect(notices).toContain(readFileSync(join(ROOT, directory, licence), "utf8").trim());
  }
  expect(require("workcell/package.json").files).toContain("THIRD-PARTY-NOTICES");
});

test("the crates that the addon links are there with their licences, and those that only build it are not", () => {
  const notices = readFileSync(join(ROOT, "THIRD-PARTY-NOTICES"), "utf8");
  const crates = notices.match(/^\S+(?= \S+ \(Rust crate, )/gm);
  expect(crates).toEqual(expect.arrayContaining(["rusqlite", "napi", "oxc_parser", "ring", "encoding_rs"]));
  expect(crates.filter((name) => /^(cc|syn|workcell-.*)$/.test(name))).toEqual([]);
  expect(notices).toMatch(/Copyright.*rusqlite developers/);
});

test("every npm package that is bundled or installed with workcell has only licences that deny.toml allows", () => {
  const read = (file) => readFileSync(join(ROOT, file), "utf8");
  const allowed = /^allow = \[(.*?)\]/ms.exec(read("deny.toml"))[1].match(/(?<=")[\w.-]+(?=")/g);
  const bundled = [...read("THIRD-PARTY-NOTICES").matchAll(/^(\S+) \d\S* \((?!Rust crate)(.*)\)$/gm)];
  const installed = Object.entries(JSON.parse(read("package-lock.json")).packages).filter(
    ([, { dev }]) => !dev,
  );
  const licences = new Map([
    ...bundled.map(([, name, licence]) => [name, licence]),
    ...installed.map(([path, { license }]) => [path, String(license)]),
  ]);
  expect([...licences.keys()]).toEqual(expect.arrayContaining(["unenv", "node_modules/aws4fetch"]));

  // Both sides of an OR must be allowed too, which is stricter than SPDX.
  const isAllowed = (licence) =>
    licence
      .replace(/[()]/g, "")
      .split(/ AND | OR /)
      .every((id) => allowed.includes(id));
  expect([...licences].filter(([, licence]) => !isAllowed(licence))).toEqual([]);
});
