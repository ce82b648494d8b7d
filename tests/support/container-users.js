// Runs an application with a container backend in a process of its own, as root and as an ordinary user.
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { text } = require("node:stream/consumers");
const { describeWithContainer } = require("./container");
const { peakRssMb } = require("./peak-memory");

const PACKAGE = join(__dirname, "../..");
const ORDINARY = { uid: 54321, gid: 54321 };
const IS_ROOT = process.getuid?.() === 0;

/** Runs in the application. A scenario is sent as text, so it can use only its two arguments and Node's globals. */
async function application(scenario, input, peakRssMb) {
  const { Workspace } = require("workcell");
  const { ContainerBackend } = require("workcell/backends/container");
  const open = (options, workspaceOptions) => {
    const workspace = new Workspace({ backends: [new ContainerBackend(options)], ...workspaceOptions });
    const start = (command, more) => workspace.runtime.exec(command, { encoding: "utf8", ...more });
    const sh = async (command, more) => (await start(command, more)).result();
    /** Starts `command`, and waits for its first output. */
    const ready = async (command, more) => {
      const { id } = await start(command, more);
      for await (const _ of await workspace.runtime.getExec(id)) break;
      return workspace.runtime.getExec(id, { encoding: "utf8" });
    };
    return { workspace, start, sh, ready };
  };
  const fs = require("node:fs");
  const failure = (promise) => promise.then(null, ({ code, message }) => ({ code, message }));
  const commandLines = () => require("node:child_process").execSync("cat /proc/[0-9]*/cmdline 2>&-; true");
  const tools = { ...open(), open, fs, failure, commandLines, peakRssMb };
  console.log(JSON.stringify((await scenario(tools, input)) ?? null));
}

class User {
  #ids;
  #base;
  #package = PACKAGE;
  node = process.execPath;

  constructor(ids) {
    this.#ids = ids;
    this.isRoot = IS_ROOT && !ids;
  }

  /** The package and Node may lie where the other user cannot go, such as /root. */
  setUp() {
    this.#base = fs.mkdtempSync(join(tmpdir(), "workcell-user-"));
    fs.chmodSync(this.#base, 0o755);
    if (!this.#ids) return;
    this.#package = join(this.#base, "package");
    for (const name of ["package.json", "dist", "prebuilds"]) {
      fs.cpSync(join(PACKAGE, name), join(this.#package, name), { recursive: true, dereference: true });
    }
    if (spawnSync(this.node, ["--version"], { ...this.#ids, cwd: "/" }).status === 0) return;
    this.node = join(this.#base, "node");
    fs.copyFileSync(process.execPath, this.node);
  }

  tearDown() {
    fs.rmSync(this.#base, { recursive: true, force: true });
  }

  /** A new directory that the user owns. */
  directory() {
    const path = fs.realpathSync(fs.mkdtempSync(join(this.#base, "dir-")));
    if (this.#ids) fs.chownSync(path, this.#ids.uid, this.#ids.gid);
    return path;
  }

  start(scenario, input, { env, node = this.node, launcher = [], descriptors = [] } = {}) {
    const script = `(${application})(${scenario}, JSON.parse(require("node:fs").readFileSync(0, "utf8")).input, ${peakRssMb})`;
    const [program, ...args] = [...launcher, node, "--eval", "eval(process.env.APPLICATION)"];
    const child = spawn(program, args, {
      ...this.#ids,
      cwd: this.#package,
      env: {
        PATH: process.env.PATH,
        HOME: this.directory(),
        TMPDIR: this.directory(),
        ...env,
        APPLICATION: script,
      },
      stdio: ["pipe", "pipe", "pipe", ...descriptors],
    });
    child.stdin.end(JSON.stringify({ input }));
    return child;
  }

  /** What `scenario` returns, once its application has exited by itself. */
  async run(scenario, input, options) {
    const child = this.start(scenario, input, options);
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "exit"),
    ]);
    if (code !== 0 || stdout === "") throw new Error(`The application exited with ${code}:\n${stderr}`);
    return JSON.parse(stdout);
  }
}

/** Calls `body` with each user that this process can be. */
function describeForEachUser(title, body) {
  const users = IS_ROOT ? [new User(), new User(ORDINARY)] : [new User()];
  describeWithContainer(title, () => {
    for (const user of users) {
      describe(user.isRoot ? "as root" : "as an ordinary user", () => {
        beforeAll(() => user.setUp());
        afterAll(() => user.tearDown());
        body(user);
      });
    }
  });
}

module.exports = { describeForEachUser };
