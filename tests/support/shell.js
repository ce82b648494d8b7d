// Runs scripts in the shell, and judges them by real bash with the GNU tools.
const { execFile, spawnSync } = require("node:child_process");
const disk = require("node:fs");
const { dirname, join } = require("node:path");
const { Workspace } = require("workcell");
const { WorkerShellBackend } = require("workcell/backends/worker-shell");
const { newDirectory } = require("./directories.js");
const { bytesOf } = require("./files.js");

const ROOT = "/workspace";
const ENV = { LC_ALL: "C", TZ: "UTC" };
const PATH = "/usr/bin:/bin";
const opened = [];

afterAll(() => Promise.all(opened.map((workspace) => workspace.close())));

/** A workspace whose default backend is a shell. Its `backends` option names any others. */
function openShell(options, { backends = [], ...rest } = {}) {
  opened.push(new Workspace({ backends: [new WorkerShellBackend(options), ...backends], ...rest }));
  return opened.at(-1);
}

/** The result of a script, with its output as text. */
async function script(workspace, source, options) {
  return (await workspace.runtime.exec(source, { encoding: "utf8", output: false, ...options })).result();
}

/** A value is a file's content, `{ content, mode }`, `{ link }`, or `null` for a directory. */
async function fill(fs, root, files) {
  for (const [name, entry] of Object.entries(files)) {
    const path = join(root, name);
    await fs.mkdir(entry === null ? path : dirname(path), { recursive: true });
    if (typeof entry?.link === "string") await fs.symlink(entry.link, path);
    else if (entry !== null) await fs.writeFile(path, entry.content ?? entry, { mode: entry.mode ?? 0o644 });
  }
}

async function treeOf(fs, directory, read, prefix = "", tree = {}) {
  for (const entry of await fs.readdir(directory)) {
    const name = entry.name ?? entry;
    const [path, key] = [join(directory, name), prefix + name];
    const stat = await fs.lstat(path);
    const is = (kind) => (typeof stat[kind] === "function" ? stat[kind]() : stat[kind]);
    const mode = (stat.mode & 0o777).toString(8);
    if (is("isSymbolicLink")) tree[key] = `-> ${await fs.readlink(path)}`;
    else if (is("isFile")) tree[key] = `${mode} ${(await read(path)).toString("latin1")}`;
    else {
      tree[`${key}/`] = mode;
      await treeOf(fs, path, read, `${key}/`, tree);
    }
  }
  return tree;
}

async function inBash(source, files, stdin) {
  const cwd = join(newDirectory(), "workspace");
  disk.mkdirSync(cwd);
  await fill(disk.promises, cwd, files);
  const options = { cwd, env: { ...ENV, PATH, HOME: cwd }, encoding: "latin1", maxBuffer: 2 ** 28 };
  const outcome = await new Promise((resolve) => {
    const child = execFile("bash", ["--norc", "-c", `umask 022; ${source}`], options, (_, stdout, stderr) =>
      resolve({ exitCode: child.exitCode, stdout: stdout.replaceAll(cwd, ROOT), stderr }),
    );
    child.stdin.on("error", () => {}).end(stdin);
  });
  return { ...outcome, files: await treeOf(disk.promises, cwd, disk.promises.readFile) };
}

async function inShell(source, files, stdin, options, rest) {
  const workspace = new Workspace({ backends: [new WorkerShellBackend(options)], ...rest });
  try {
    const { fs } = workspace;
    await fs.mkdir(ROOT);
    await fill(fs, ROOT, files);
    const { exitCode, ...output } = await script(workspace, source, { env: ENV, stdin, encoding: undefined });
    const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) =>
      Buffer.from(bytes).toString("latin1"),
    );
    return { exitCode, stdout, stderr, files: await treeOf(fs, ROOT, (path) => bytesOf(fs.readFile(path))) };
  } finally {
    await workspace.close();
  }
}

/** Both must give the same stdout, exit code and files, and both or neither must write to stderr. */
async function expectLikeBash(source, { files = {}, stdin, options, workspace } = {}) {
  const [ours, real] = await Promise.all([
    inShell(source, files, stdin, options, workspace),
    inBash(source, files, stdin),
  ]);
  const isAlike = Boolean(ours.stderr) === Boolean(real.stderr);
  expect(ours).toEqual({ ...real, stderr: isAlike ? ours.stderr : real.stderr });
}

const hasGnu = spawnSync("ls", ["--version"], { env: { PATH }, encoding: "utf8" }).stdout?.includes("GNU");
const hasTool = (tool) => PATH.split(":").some((directory) => disk.existsSync(join(directory, tool)));

/** `test`, unless this machine lacks the GNU tools or one of these. `WORKCELL_REQUIRE_GNU` forbids skipping. */
function testWith(...tools) {
  return process.env.WORKCELL_REQUIRE_GNU || (hasGnu && tools.every(hasTool)) ? test : test.skip;
}

/** Declares a test for each script. `needs` names the programs that it judges by, besides coreutils. */
function likeBash(scripts, { needs = [], ...setting } = {}) {
  for (const source of scripts) testWith(...needs)(source, () => expectLikeBash(source, setting));
}

/** Declares a test for each pair of a script and the name that its error must show. */
function refusesByName(cases) {
  test.each(cases)("%s is refused by name", async (source, name) => {
    const { exitCode, stdout, stderr } = await script(openShell(), source);
    expect({ hasFailed: exitCode > 0, stdout, stderr }).toEqual({
      hasFailed: true,
      stdout: "",
      stderr: expect.stringContaining(name),
    });
  });
}

module.exports = { ROOT, expectLikeBash, fill, likeBash, openShell, refusesByName, script, testWith };
