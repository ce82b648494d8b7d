const { execFileSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const { once } = require("node:events");
const fs = require("node:fs");
const { join } = require("node:path");
const { Workspace } = require("workcell");
const { directoryWith, refused, start, succeeded, workcell } = require("../support/command-line.js");
const { addEntries, patternedBytes, seededPicker } = require("../support/files.js");

const command = (cwd, ...args) => workcell(cwd, "fs", ...args, "--storage", "a.db");

/** A directory whose `a.db` holds these entries. */
async function storageWith(entries, hostFiles) {
  const cwd = directoryWith(hostFiles);
  const workspace = new Workspace({ storage: join(cwd, "a.db") });
  await addEntries(workspace.fs, entries);
  await workspace.close();
  return cwd;
}

function snapshot(path) {
  const stats = fs.lstatSync(path);
  if (stats.isSymbolicLink()) return { link: fs.readlinkSync(path) };
  const { mode } = stats;
  if (stats.isFile()) return { mode, hash: createHash("sha1").update(fs.readFileSync(path)).digest("hex") };
  return { mode, entries: fs.readdirSync(path).map((name) => [name, snapshot(join(path, name))]) };
}

const NAMES = [
  "a",
  ".b",
  "-c",
  "d e",
  "é",
  "ü\u0301",
  "日本",
  "🙂",
  "\ufeffbom",
  "x\ny",
  "\\",
  "*",
  "...",
  "n".repeat(255),
];
const SIZES = [0, 1, 1900, 1901, 262_144, 262_145, 700_000];

function growTree(directory, pick, depth) {
  fs.mkdirSync(directory);
  const count = depth === 0 ? 30 : pick([0, 1, 4]);
  for (const name of new Set(Array.from({ length: count }, () => pick(NAMES)))) {
    const path = join(directory, name);
    const kind = pick(depth < 3 ? ["file", "link", "directory"] : ["file", "link"]);
    if (kind === "directory") growTree(path, pick, depth + 1);
    else if (kind === "link") fs.symlinkSync(pick([...NAMES, ".", "../..", "/missing", "a//b/"]), path);
    else {
      fs.writeFileSync(path, patternedBytes(pick(SIZES)));
      fs.chmodSync(path, pick([0o644, 0o755, 0o400, 0o666]));
    }
  }
  fs.chmodSync(directory, pick([0o755, 0o700, 0o555, 0o1777]));
}

test.concurrent.each([1, 2, 3])(
  "import then export gives back tree %i, the second time too",
  async (seed) => {
    const cwd = directoryWith();
    growTree(join(cwd, "in"), seededPicker(seed * 7919), 0);
    for (let round = 0; round < 2; round++) {
      expect(await command(cwd, "import", "in")).toEqual(succeeded());
      expect(await command(cwd, "export", "out")).toEqual(succeeded());
      expect(snapshot(join(cwd, "out"))).toEqual(snapshot(join(cwd, "in")));
    }
  },
);

describe("import", () => {
  test("reports what it cannot hold, skips the storage, and copies the rest", async () => {
    const cwd = await storageWith({}, { "z.txt": "z" });
    execFileSync("mkfifo", [join(cwd, "pipe")]);
    fs.linkSync(join(cwd, "a.db"), join(cwd, "alias"));
    fs.writeFileSync(Buffer.from(`${cwd}/caf\xe9`, "latin1"), "");
    fs.symlinkSync(Buffer.from([0xff]), join(cwd, "link"));
    const { code, stderr } = await command(cwd, "import", ".");
    expect(code).toBe(1);
    expect(stderr.trimEnd().split("\n").sort()).toEqual([
      expect.stringMatching(/caf.: its name is not UTF-8/),
      expect.stringMatching(/link: its target is not UTF-8/),
      expect.stringMatching(/pipe: it is a pipe/),
    ]);
    expect(await command(cwd, "ls")).toEqual(succeeded("z.txt\n"));
  });

  test("replaces a link in place of writing through it", async () => {
    const entries = { "/kept": "kept", "/workspace/a": { link: "/kept" } };
    const cwd = await storageWith(entries, { "in/a": "new" });
    expect(await command(cwd, "import", "in")).toEqual(succeeded());
    expect(await command(cwd, "cat", "a")).toEqual(succeeded("new"));
    expect(await command(cwd, "cat", "/kept")).toEqual(succeeded("kept"));
  });

  test("and export put a file inside a directory, or else at the path", async () => {
    const cwd = directoryWith({ a: "text" });
    for (const path of ["/x/y/", "/x/b", "/x"]) await command(cwd, "import", "a", path);
    expect(await command(cwd, "ls", "/x", "--recursive")).toEqual(succeeded("a\nb\ny\ny/a\n"));
    for (const target of ["out/y/", "out/c", "out"]) await command(cwd, "export", "/x/b", target);
    expect(fs.readdirSync(join(cwd, "out"), { recursive: true }).sort()).toEqual(["b", "c", "y", "y/b"]);
  });
});

describe("export", () => {
  test("writes through no link that is in the target", async () => {
    const entries = { "/workspace/soft": "new", "/workspace/hard": "new", "/workspace/dir/file": "new" };
    const cwd = await storageWith(entries, { "outside/file": "old", "out/other": "" });
    fs.symlinkSync("../outside/file", join(cwd, "out/soft"));
    fs.linkSync(join(cwd, "outside/file"), join(cwd, "out/hard"));
    fs.symlinkSync("../outside", join(cwd, "out/dir"));
    const before = snapshot(join(cwd, "outside"));
    expect(await command(cwd, "export", "out")).toEqual(refused(1, /is a directory, and .*dir is a link/));
    expect(snapshot(join(cwd, "outside"))).toEqual(before);
    expect(fs.readdirSync(join(cwd, "out"))).toEqual(["dir", "hard", "other", "soft"]);
    for (const name of ["soft", "hard"]) expect(fs.readFileSync(join(cwd, "out", name), "utf8")).toBe("new");
  });

  test("leaves the storage alone, whatever the workspace's files are called", async () => {
    const cwd = await storageWith({ "/workspace/a.db": "x", "/workspace/a.db-journal": "x" });
    const { code, stderr } = await command(cwd, "export", ".");
    expect([code, stderr.match(/belongs to the storage/g).length]).toEqual([1, 2]);
    expect(await command(cwd, "cat", "a.db")).toEqual(succeeded("x"));
  });

  test("makes no set-user-id program, and keeps the mode of a target that exists", async () => {
    const cwd = directoryWith({ "in/a": "", "out/b": "" });
    fs.chmodSync(join(cwd, "in/a"), 0o6755);
    fs.chmodSync(join(cwd, "out"), 0o710);
    await command(cwd, "import", "in");
    await command(cwd, "export", "out");
    expect(["out/a", "out"].map((path) => fs.statSync(join(cwd, path)).mode & 0o7777)).toEqual([
      0o755, 0o710,
    ]);
  });

  test("of a missing path creates nothing", async () => {
    const cwd = await storageWith({});
    expect(await command(cwd, "export", "/missing", "x/y")).toEqual(refused(1, /ENOENT.*\/missing/));
    expect(fs.readdirSync(cwd)).toEqual(["a.db"]);
  });
});

test("ls --long describes entries, and sends no control character to the terminal", async () => {
  const cwd = await storageWith({ "/d/\x1b[2J": "abc", "/d/link": { link: "sub" }, "/d/sub": null });
  const { stdout } = await command(cwd, "ls", "/d", "--long");
  expect(stdout.replace(/ +(\d+) \S+Z/g, " $1")).toBe(
    "- 0644 3 \\x1b[2J\nl 0777 3 link -> sub\nd 0755 0 sub\n",
  );
});

test("ls of a workspace that has no /workspace yet is no failure", async () => {
  expect(await command(await storageWith({}), "ls")).toEqual(refused(0, /no \/workspace yet/));
});

test("cat gives the bytes, and ends quietly when its reader goes", async () => {
  const bytes = patternedBytes(3_000_000);
  const cwd = await storageWith({ "/a": bytes });
  const args = ["fs", "cat", "/a", "--storage", "a.db"];
  const { stdout } = await start(cwd, args, { encoding: "latin1" }).ended;
  expect(Buffer.from(stdout, "latin1").equals(bytes)).toBe(true);

  const { child, ended } = start(cwd, args);
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
});

describe("the storage", () => {
  test.concurrent.each(["ls", "cat a", "export out"])("is not created by %s", async (line) => {
    const cwd = directoryWith();
    expect(await command(cwd, ...line.split(" "))).toEqual(refused(1, /a.db does not exist/));
    expect(fs.readdirSync(cwd)).toEqual([]);
  });

  test.concurrent.each(["", "some text"])("is refused and kept when it holds %j", async (content) => {
    const cwd = directoryWith({ "a.db": content });
    expect(await command(cwd, "ls")).toEqual(refused(1, /not a workspace/));
    expect(fs.readFileSync(join(cwd, "a.db"), "utf8")).toBe(content);
  });

  test("is refused in one line when it is busy, or damaged", async () => {
    const cwd = await storageWith({ "/a": patternedBytes(100_000) });
    const owner = new Workspace({ storage: join(cwd, "a.db") });
    expect(await command(cwd, "ls")).toEqual(refused(1, /EBUSY/));
    await owner.close();
    fs.truncateSync(join(cwd, "a.db"), 50_000);
    expect(await command(cwd, "ls")).toEqual(refused(1, /damaged/));
  });
});
