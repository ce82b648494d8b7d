// Runs the same steps in stock git and in `workspace.git.cli`, and compares what they did.
//
//   table("echo 1 > a; save first", {
//     "a name": [{ a: "2\n" }, "commit -am 'a message'", quiet("gc"), refused("add -p", "-p")],
//     "with more set-up": [sh("git branch topic"), run("hash-object --stdin", { stdin: "x" })],
//   });
//   const twins = await openTwins(script); await twins.play(...steps); await twins.fsck();
//
// The set-up is a bash script, run once in a new repository on `main`, in which `save <subject>` commits everything.
// It may make siblings, such as `../linked`. Both sides have the same paths, identity and dates, and so the same oids.
// A step is a command line (words with quotes, or an array), or edits: `{ path: content | null | { link } | { mode } }`.
// After a command, its exit status and stdout must agree, and so must all that `stateOf` in git-state.js lists.
const { execFile } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { Workspace } = require("workcell");
const { createGitClient } = require("workcell/git");
const { newDirectory } = require("./directories.js");
const { GIT_ENV } = require("./git-server.js");
const { readDisk, readWorkspace, stateOf, writeDisk, writeWorkspace } = require("./git-state.js");

const DATE = "1700000000 +0100";
const SHARED_ENV = {
  ...Object.fromEntries(Object.entries(GIT_ENV).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name))),
  GIT_AUTHOR_DATE: DATE,
  GIT_COMMITTER_DATE: DATE,
};
const STOCK_ENV = { ...GIT_ENV, ...SHARED_ENV, LC_ALL: "C.UTF-8", TZ: "UTC", GIT_EDITOR: "true" };
const COMMAND = Symbol("command");
const SCRIPT = Symbol("script");

/**
 * A command with options: `stdin`; `cwd`, from the top; more `env`; `stdout`, false or a function that picks what to
 * compare; `stderr`, true to compare it; `status: "zero"` to compare only success; `also`, more files of `.git` to
 * compare, such as `["config", "ORIG_HEAD", "logs/HEAD"]`; `mayRefuse(result)`, which tells a refusal that is allowed;
 * `failsCleanly(result)`, which tells a failure that must change nothing here, though stock git may stop half way.
 */
const run = (line, options) => ({ [COMMAND]: line, ...options });
/** A command whose stdout is not compared. */
const quiet = (line, options) => run(line, { stdout: false, ...options });
/** A command that must fail here, with `words` in stderr, and change nothing. Stock git does not run it. */
const refused = (line, words = "", options = {}) => run(line, { refusal: words, ...options });
/** As the first step of a case in a table, more set-up. */
const sh = (script) => ({ [SCRIPT]: script });

function wordsOf(line) {
  if (Array.isArray(line)) return line;
  const words = line.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
}

function execute(program, args, { cwd, env, stdin = "" }) {
  return new Promise((done) => {
    const options = { cwd, env: { ...STOCK_ENV, ...env }, maxBuffer: 2 ** 28 };
    const finish = (error, stdout, stderr) => done({ exitCode: error ? error.code : 0, stdout, stderr });
    const child = execFile(program, args, options, finish);
    // The program may end without reading.
    child.stdin.on("error", () => {}).end(stdin);
  });
}

const prepared = new Map();
const opened = [];

afterEach(() => Promise.all(opened.splice(0).map((twins) => twins.workspace.close())));

async function restore(root, tree) {
  for (const name of fs.readdirSync(root)) fs.rmSync(path.join(root, name), { recursive: true });
  writeDisk(root, tree);
  // Some commands take a file with another inode for a changed one.
  await execute("git", ["update-index", "-q", "--unmerged", "--refresh"], { cwd: path.join(root, "repo") });
}

/** The directory in which `script` ran, as the script left it. */
async function prepare(script) {
  const known = prepared.get(script);
  if (known && !opened.some((twins) => twins.root === known.root)) {
    await restore(known.root, known.tree);
    return known;
  }
  const root = newDirectory();
  const start = `save() { git add -A; git commit -qm "$1"; }; git init -q -b main --template= repo; cd repo`;
  const { exitCode, stdout, stderr } = await execute("bash", ["-ec", `${start}\n${script}`], { cwd: root });
  if (exitCode !== 0) throw new Error(`The set-up failed: ${stderr}${stdout}`);
  prepared.set(script, { root, tree: readDisk(root) });
  return prepared.get(script);
}

class Twins {
  constructor(root, workspace) {
    this.root = root;
    /** The top of the repository, on the disk and in the workspace. */
    this.dir = path.join(root, "repo");
    this.workspace = workspace;
  }

  /** Runs a command only here. */
  ours(line, { cwd = ".", env, stdin } = {}) {
    const input = {
      argv: wordsOf(line),
      cwd: path.resolve(this.dir, cwd),
      env: { ...SHARED_ENV, ...env },
      stdin,
    };
    return this.workspace.git.cli(input);
  }

  /** Runs a command only in stock git. */
  stock(line, { cwd = ".", env, stdin } = {}) {
    return execute("git", wordsOf(line), { cwd: path.resolve(this.dir, cwd), env, stdin });
  }

  /** Gives our result of the last step, with `isRefused` set if stock git did not run it. */
  async play(...steps) {
    let result;
    for (const step of steps) {
      if (typeof step === "string" || Array.isArray(step)) result = await this.#compare(step, {});
      else result = await (step[COMMAND] ? this.#compare(step[COMMAND], step) : this.#edit(step));
    }
    return result;
  }

  /** Has stock git check that our repository holds every object that it names, and that they are sound. */
  async fsck() {
    const copy = newDirectory();
    writeDisk(copy, await readWorkspace(this.workspace, this.root));
    const check = (root) => execute("git", ["fsck", "--no-dangling"], { cwd: path.join(root, "repo") });
    const ours = await check(copy);
    // A set-up may damage the repository on purpose.
    if (ours.exitCode !== 0) expect(ours).toEqual(await check(this.root));
    fs.rmSync(copy, { recursive: true });
  }

  async #state(also) {
    return stateOf(await readWorkspace(this.workspace, this.root, ["**/.git/objects"]), also);
  }

  async #compare(line, options) {
    const { stdout = (text) => text, stderr, status, also = [], refusal, mayRefuse, failsCleanly } = options;
    const guarded = [...also, "config", "ORIG_HEAD", "logs/HEAD"];
    const before = (refusal !== undefined || mayRefuse) && (await this.#state(guarded));
    const ours = await this.ours(line, options);
    if (refusal !== undefined || (ours.exitCode !== 0 && mayRefuse?.(ours))) {
      const outcome = {
        line,
        failed: ours.exitCode !== 0,
        stderr: ours.stderr,
        state: await this.#state(guarded),
      };
      expect(outcome).toEqual({
        line,
        failed: true,
        stderr: expect.stringContaining(refusal ?? ""),
        state: before,
      });
      return { ...ours, isRefused: true };
    }
    const saved = ours.exitCode !== 0 && failsCleanly?.(ours) && readDisk(this.root);
    const stock = await this.stock(line, options);
    if (saved) await restore(this.root, saved);
    const view = (result, state) => ({
      exitCode: status === "zero" ? Math.sign(result.exitCode) : result.exitCode,
      stdout: stdout ? stdout(result.stdout) : undefined,
      stderr: stderr ? result.stderr : undefined,
      state,
    });
    const views = [view(ours, await this.#state(also)), view(stock, stateOf(readDisk(this.root), also))];
    try {
      expect(views[0]).toEqual(views[1]);
    } catch (error) {
      const said = `git ${line}\nstderr here: ${ours.stderr}\nstderr of stock git (expected): ${stock.stderr}`;
      throw new Error(`${said}\n${error.message}`);
    }
    return ours;
  }

  async #edit(edits) {
    const files = this.workspace.fs;
    for (const [name, content] of Object.entries(edits)) {
      const file = path.join(this.dir, name);
      if (content?.mode) {
        fs.chmodSync(file, content.mode);
        await files.chmod(file, content.mode);
        continue;
      }
      const present = fs.lstatSync(file, { throwIfNoEntry: false });
      if (present && (content === null || typeof content.link === "string" || !present.isFile())) {
        fs.rmSync(file, { recursive: true });
        await files.rm(file, { recursive: true });
      }
      if (content === null) continue;
      fs.mkdirSync(path.dirname(file), { recursive: true });
      await files.mkdir(path.dirname(file), { recursive: true });
      // A string has a method named `link`.
      if (typeof content.link === "string") {
        fs.symlinkSync(content.link, file);
        await files.symlink(content.link, file);
      } else {
        fs.writeFileSync(file, content);
        await files.writeFile(file, content);
      }
    }
  }
}

/** The twins last until the test ends. `options` are the workspace's. */
async function openTwins(script = "", options = {}) {
  const { root, tree } = await prepare(script);
  const twins = new Twins(root, new Workspace({ git: createGitClient(), ...options }));
  opened.push(twins);
  await writeWorkspace(twins.workspace, root, tree);
  return twins;
}

/** Declares a test for each of `{ name: steps }`. A list of steps declares a test for each step. */
function table(script, cases) {
  const nameOf = (step) => String(step[COMMAND] ?? step);
  const rows = Array.isArray(cases) ? cases.map((step) => [nameOf(step), [step]]) : Object.entries(cases);
  for (const [name, steps] of rows) {
    test(name, async () => {
      const more = steps[0][SCRIPT];
      const twins = await openTwins(more === undefined ? script : `${script}\n${more}`);
      await twins.play(...steps.slice(more === undefined ? 0 : 1));
      await twins.fsck();
    });
  }
}

module.exports = { openTwins, quiet, refused, run, sh, table };
