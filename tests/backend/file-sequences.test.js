// Random sequences of `node:fs` calls.
const { seededPicker } = require("../support/files.js");
const { openWith, returned } = require("../support/guest.js");
const { onLinux } = require("../support/linux.js");
const { printedInBoth } = require("../support/real-files.js");

const SEEDS = Array.from({ length: 8 }, (_, seed) => seed + 1);

/** Makes each call, and gives a line for its outcome. It runs as text, in Node and in the guest. */
function perform(fs, createHash, calls) {
  const fds = [];
  const bytes = (length, seed) => Buffer.alloc(length, `${seed} is the step, `);
  const digest = (data) => `${data.length}:${createHash("md5").update(data).digest("hex")}`;
  const view = (stats) => [stats.mode, stats.isDirectory() ? 0 : [stats.size, stats.nlink]];
  const fd = (index) => fds[index % fds.length] ?? 999;
  const tree = (path) =>
    fs.readdirSync(path, { withFileTypes: true }).map((entry) => {
      const child = `${path}/${entry.name}`;
      if (entry.isSymbolicLink()) return [entry.name, fs.readlinkSync(child)];
      return [entry.name, entry.isFile() ? digest(fs.readFileSync(child)) : tree(child)];
    });
  const special = {
    tree: () => tree("."),
    readFile: (path) => digest(fs.readFileSync(path)),
    writeFile: (path, length, flag, step) => fs.writeFileSync(path, bytes(length, step), { flag }),
    stat: (path) => view(fs.statSync(path)),
    lstat: (path) => view(fs.lstatSync(path)),
    realpath: (path) => fs.realpathSync.native(path),
    mkdirp: (path) => fs.mkdirSync(path, { recursive: true }) !== undefined,
    // libuv deletes the destination when the source turns out to be a directory.
    copyFile: (from, to, mode) => fs.statSync(from).isFile() && fs.copyFileSync(from, to, mode),
    // Node's majors differ in what this does at a path with no plain name.
    rm: (path) => fs.lstatSync(path) && fs.rmSync(path, { recursive: true }),
    open: (path, flags) => fds.push(fs.openSync(path, flags)),
    close: (index) => fs.closeSync(fds.splice(index % fds.length, 1)[0] ?? 999),
    fstat: (index) => (fs.fstatSync(fd(index)).isFile() ? view(fs.fstatSync(fd(index))) : "directory"),
    ftruncate: (index, length) => fs.ftruncateSync(fd(index), length),
    write: (index, length, at, step) => fs.writeSync(fd(index), bytes(length, step), 0, length, at),
    read(index, length, at) {
      const buffer = Buffer.alloc(length);
      return digest(buffer.subarray(0, fs.readSync(fd(index), buffer, 0, length, at)));
    },
  };
  return calls.map(([name, ...args], step) => {
    let outcome;
    try {
      outcome = special[name] ? special[name](...args, step) : fs[`${name}Sync`](...args);
    } catch (error) {
      outcome = error.code ?? error.message;
    }
    return `${step} ${name} ${JSON.stringify(args)}: ${JSON.stringify(outcome)}`;
  });
}

const programOf = (calls) => `import fs from "node:fs"; import { createHash } from "node:crypto";
  const lines = (${perform})(fs, createHash, ${JSON.stringify(calls)});`;

/** `names` gives a plain path, `path` one that may have dots and a last slash, and `target` a link's. */
function randomCalls(pick, count, { names, path, target }) {
  const length = () => pick([1, 7, 1899, 1902, 20_000, 300_000]);
  const at = () => pick([null, null, 0, 5, 1900, 16_380, 262_140, 600_000]);
  const index = () => pick([0, 1, 2, 3, 4]);
  // With a last slash, Linux refuses to create before it looks, so its code hides any other.
  const creatable = () => path().replace(/\/$/, "");
  const makers = [
    () => ["writeFile", creatable(), length(), pick(["w", "w", "a", "wx", "r+", "ax"])],
    () => ["open", creatable(), pick(["r", "r+", "r+", "w", "w+", "w+", "a", "a+", "wx+"])],
    () => ["write", index(), length(), at()],
    () => ["write", index(), length(), at()],
    () => ["read", index(), length(), at()],
    () => ["ftruncate", index(), pick([0, length()])],
    () => [pick(["close", "fstat"]), index()],
    () => [pick(["mkdir", "mkdir", "rmdir"]), path()],
    () => [pick(["mkdirp", "mkdirp", "rm"]), names()],
    () => [pick(["readFile", "readdir", "readlink", "realpath", "stat", "lstat", "exists"]), path()],
    () => ["unlink", path()],
    () => ["symlink", target(), path()],
    () => ["rename", path(), path()],
    () => ["copyFile", path(), creatable(), pick([0, 0, 1])],
    () => ["truncate", path(), length()],
    () => ["chmod", path(), pick([0o700, 0o755])],
  ];
  return Array.from({ length: count }, (_, step) => (step % 50 === 49 ? ["tree"] : pick(makers)()));
}

const namesFrom = (pick, names, lengths) => () =>
  Array.from({ length: pick(lengths) }, () => pick(names)).join("/");

describe.each(SEEDS)("seed %i", (seed) => {
  onLinux("it is the judge")(
    "a workspace gives the results and error codes of a real directory",
    async () => {
      const pick = seededPicker(seed);
      const names = namesFrom(pick, ["a", "b", "c", "d"], [1, 1, 1, 2, 2, 3]);
      // No target has "..", and so no path that goes down before it goes up can leave the directory.
      const path = () =>
        pick([names, names, names, names, () => `${names()}/../${names()}`])() +
        pick(["", "", "", "", "", "", "/", "/."]);
      const calls = randomCalls(pick, 600, { names, path, target: names });
      const { ours, theirs } = await printedInBoth(`${programOf(calls)} console.log(lines.join("\\n"));`);
      const [actual, expected] = [ours.split("\n"), theirs.split("\n")];
      expect(expected).toHaveLength(calls.length + 1);
      // After the first difference the trees differ too.
      const first = expected.findIndex((line, index) => line !== actual[index]);
      expect(actual[first]).toBe(expected[first]);
    },
  );

  test("no sequence sees or changes anything outside the root", async () => {
    const pick = seededPicker(seed);
    const outside = {
      "/home/secret/a": "hidden",
      "/home/hidden": "hidden",
      "/tmp/a": "hidden",
      "/home/work2/a": "hidden",
    };
    const workspace = await openWith(
      {
        ...outside,
        "/home/work/a/out": { link: "../../secret" },
        "/home/work/up": { link: ".." },
        "/home/work/out": { link: "/home/secret/a" },
        "/home/work/tmp": { link: "/tmp" },
      },
      { root: "/home/work" },
    );
    const describeOutside = async () => {
      const paths = (await workspace.fs.find("/"))
        .map(({ path }) => path)
        .filter((path) => !/^\/home\/work(\/|$)/.test(path));
      return Promise.all(["/", ...paths].map(async (path) => [path, await workspace.fs.lstat(path)]));
    };
    const before = await describeOutside();
    const names = namesFrom(
      pick,
      ["a", "a", "b", "..", "..", "out", "up", "tmp", "secret", "work", "work2"],
      [1, 1, 2, 2, 3, 4],
    );
    const path = () => pick(["", "", "", "/", "/home/", "/tmp/"]) + names();
    const calls = randomCalls(pick, 1500, { names: path, path, target: path });
    const lines = await returned(workspace, `${programOf(calls)} export default lines;`);

    expect(await describeOutside()).toEqual(before);
    for (const file of Object.keys(outside)) expect(await workspace.fs.readFile(file, "utf8")).toBe("hidden");
    // Nothing that the guest writes has the name or the length of what is hidden.
    expect(lines.filter((line) => /hidden|"6:|\[6,1\]/.test(line))).toEqual([]);
    expect(lines.filter((line) => / writeFile .*: undefined/.test(line)).length).toBeGreaterThan(3);
  });
});
