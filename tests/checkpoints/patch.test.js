// Stock git judges each patch: applied to the old files, it has to give the new ones, and back.
const { execFileSync } = require("node:child_process");
const host = require("node:fs");
const { dirname, join } = require("node:path");
const { Workspace } = require("workcell");
const { newDirectory } = require("../support/directories.js");
const { addEntries, patternedBytes, seededPicker } = require("../support/files.js");

/** An entry is content, `{ link }`, or `{ program }` for content that can be executed. */
async function fill(fs, entries) {
  await fs.rm("/p", { recursive: true, force: true });
  for (const [name, entry] of Object.entries(entries)) {
    await addEntries(fs, { [`/p/${name}`]: entry.program ?? entry });
    if (entry.program !== undefined) await fs.chmod(`/p/${name}`, 0o755);
  }
}

async function patchOf(before, after) {
  const { fs, checkpoints } = new Workspace();
  await fill(fs, before);
  const { id } = await checkpoints.create();
  await fill(fs, after);
  await fs.writeFile("/outside", "is left out");
  return checkpoints.patch(id, undefined, { root: "/p" });
}

function onHost(entries) {
  const directory = newDirectory();
  for (const [name, entry] of Object.entries(entries)) {
    const path = join(directory, name);
    host.mkdirSync(dirname(path), { recursive: true });
    if (typeof entry.link === "string") host.symlinkSync(entry.link, path);
    else
      host.writeFileSync(path, entry.program ?? entry, { mode: entry.program === undefined ? 0o644 : 0o755 });
  }
  return directory;
}

function read(path) {
  const stat = host.lstatSync(path);
  if (stat.isSymbolicLink()) return `link to ${host.readlinkSync(path)}`;
  if (stat.isFile()) return `${stat.mode & 0o100} ${host.readFileSync(path, "latin1")}`;
  return Object.fromEntries(host.readdirSync(path).map((name) => [name, read(join(path, name))]));
}

async function check(before, after) {
  const [patch, cwd] = [await patchOf(before, after), onHost(before)];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CEILING_DIRECTORIES: dirname(cwd) };
  execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd, env, input: patch });
  expect(read(cwd)).toEqual(read(onHost(after)));
  return patch;
}

const ODD = [
  "x y",
  " lead",
  "trail ",
  'q"uote',
  "back\\slash",
  "tab\tbed",
  "new\nline",
  "é漢😀",
  "-x",
  "a b/b c",
];
const named = (names, entry) => Object.fromEntries(names.map((name) => [name, entry(name)]));

test.each([
  [
    "line endings",
    { a: "1\r\n2\r\n3\r\n", b: "1\n2\n", c: "1\r2\r" },
    { a: "1\r\nx\r\n3\r\n", b: "1\r\n2\r\n", c: "1\r3\r" },
  ],
  ["final newlines", { a: "1\n2", b: "1\n2\n", c: "1\n2" }, { a: "1\n2\n", b: "1\n2", c: "0\n2" }],
  ["byte order marks", { a: "\uFEFF1\n", b: "1\n" }, { a: "\uFEFF2\n", b: "\uFEFF1\n" }],
  ["empty files", { a: "", b: "", c: "1\n" }, { b: "1\n", c: "", d: "" }],
  ["modes", { a: "1\n", b: { program: "1\n" } }, { a: { program: "1\n" }, b: "2\n", c: { program: "3\n" } }],
  ["links", { a: { link: "x" }, b: { link: "y" } }, { a: { link: "z" }, c: { link: "y" } }],
  [
    "kinds",
    { a: "1\n", b: { link: "a" }, c: "2\n", "d/e": "3\n" },
    { a: { link: "x" }, b: "4\n", "c/f": "2\n", d: "5\n" },
  ],
  [
    "binary files",
    { a: patternedBytes(70_001), b: "\0", c: "text\n" },
    { a: patternedBytes(53), c: "\0\0", d: patternedBytes(999) },
  ],
  ["text that is not UTF-8", { a: Buffer.from("café\n", "latin1") }, { a: Buffer.from("cafés\n", "latin1") }],
  [
    "text that looks like a patch",
    { a: "-- a\n@@ -1 +1 @@\n" },
    { a: "++ b\n\\ No newline at end of file\n" },
  ],
  ["odd names that are edited", named(ODD, () => "1\n"), named(ODD, () => "2\n")],
  ["odd names with new modes", named(ODD, () => ""), named(ODD, () => ({ program: "" }))],
  [
    "odd names that move",
    named(ODD, String),
    named(
      ODD.map((name) => `to/${name}`),
      (name) => name.slice(3),
    ),
  ],
])("git applies %s, either way", async (_, before, after) => {
  await check(before, after);
  await check(after, before);
});

test("a moved file is a rename", async () => {
  const patch = await check(
    { "d/a": "same\n", "d/b": "same\n" },
    { "e/a": "same\n", "e/b": { program: "same\n" } },
  );
  expect(patch.match(/^rename .*/gm)).toEqual([
    "rename from d/a",
    "rename to e/a",
    "rename from d/b",
    "rename to e/b",
  ]);
});

test("git applies random edits", async () => {
  const pick = seededPicker(1);
  const line = () => pick(["a\n", "b\n", "c\r\n", "\n", "}\n", "d"]);
  const names = Array.from({ length: 200 }, (_, index) => `f${index}`);
  const lines = named(names, () => Array.from({ length: pick([1, 5, 40]) }, line));
  const edit = (old) => pick([old, old, old, old, old, old, "", line(), old + line()]);
  await check(
    named(names, (name) => lines[name].join("")),
    named(names, (name) => lines[name].map(edit).join("")),
  );
});

test("a small edit to a long file is a small patch", async () => {
  const text = Array.from({ length: 50_000 }, (_, index) => `line ${index}\n`).join("");
  expect((await check({ a: text }, { a: `top\n${text}bottom\n` })).length).toBeLessThan(400);
});

test("what git would refuse is left out, and two checkpoints can be compared", async () => {
  const { fs, checkpoints } = new Workspace();
  const first = await checkpoints.create();
  await addEntries(fs, { "/r/.git/HEAD": "x", "/r/empty": null, "/r/a": "1\n" });
  const second = await checkpoints.create();
  await fs.writeFile("/r/a", "2\n");
  expect(await checkpoints.patch(first.id, second.id)).toBe(
    "diff --git a/r/a b/r/a\nnew file mode 100644\nindex 0000000..d00491f\n--- /dev/null\n+++ b/r/a\n@@ -0,0 +1 @@\n+1\n",
  );
});
