import { type ChildProcess, spawn } from "node:child_process";
import { chmodSync, closeSync, existsSync, mkdirSync, openSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import { basename, join } from "node:path";
import { hasCode, messageOf } from "../../base/errors.js";
import { shellQuote } from "../../base/shell.js";
import { DiskGauge } from "./disk-gauge.js";
import { account, HOME, HOSTNAME } from "./etc.js";
import type { Layout } from "./layout.js";
import { type Limits, resourceLimits, tmpfsSize } from "./limits.js";
import { type Command, MAX_STRING_BYTES, type Settings } from "./options.js";
import type { PrivateDirectory } from "./private-directory.js";
import { inheritableDescriptors } from "./processes.js";
import { outputOf, SYSTEM_PATH, unavailable } from "./programs.js";
import { SandboxProcess } from "./sandbox-process.js";
import { openPipe, type PipePaths, Stdio } from "./stdio.js";
import { watchSandbox } from "./watch.js";

const [INFO_FD, SCRIPT_FD] = [4, 5];
const SCRIPT_PATH = "/run/init";
const PROBE = { source: "true", cwd: "/", env: {}, stdin: new Uint8Array(), timeoutMs: 30_000 };

/** Starts commands under bubblewrap, each in new namespaces over the same layout. */
export class Sandbox {
  readonly disk: DiskGauge;
  readonly #limits: Limits;
  readonly #argv: string[];
  readonly #layout: Layout;
  readonly #directory: PrivateDirectory;
  readonly #stdio: Stdio;
  readonly #inheritable = inheritableDescriptors().filter((fd) => fd > SCRIPT_FD);

  private constructor(
    argv: string[],
    layout: Layout,
    directory: PrivateDirectory,
    limits: Limits,
    disk: DiskGauge,
  ) {
    this.disk = disk;
    this.#limits = limits;
    this.#argv = argv;
    this.#layout = layout;
    this.#directory = directory;
    this.#stdio = new Stdio(directory.path);
  }

  /** Resolves once a first command has run. */
  static async open(bwrap: string, directory: PrivateDirectory, layout: Layout, settings: Settings) {
    const { hasNetwork, limits } = settings;
    try {
      const help = await outputOf(bwrap, ["--help"]);
      const devices = await guardDevices(directory.path);
      const { uid, gid } = account();
      const argv = [
        ...devices.launcher,
        ...[bwrap, "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--hostname", HOSTNAME],
        ...["--uid", `${uid}`, "--gid", `${gid}`],
        ...(help.includes("--disable-userns") ? ["--disable-userns"] : []),
        ...(hasNetwork ? ["--share-net"] : []),
        ...["--new-session", "--die-with-parent", "--as-pid-1", "--clearenv", "--info-fd", `${INFO_FD}`],
        ...layout.mounts(help.includes("--size") ? tmpfsSize(limits) : []),
        ...devices.mounts,
        // It is in memory too, and takes no size.
        ...["--remount-ro", "/dev"],
        ...["--file", `${SCRIPT_FD}`, SCRIPT_PATH, "--chdir", "/run", "/bin/sh", SCRIPT_PATH],
      ];
      const disk = new DiskGauge(bwrap, layout.root, limits.maxDiskBytes);
      await disk.check();
      const sandbox = new Sandbox(argv, layout, directory, limits, disk);
      const probe = await sandbox.start(PROBE);
      probe.read(() => undefined);
      const code = await probe.ended;
      if (code !== 0) throw new Error(`\`true\` exited with ${code}.`);
      return sandbox;
    } catch (error) {
      if (hasCode(error, "ENOSPC", "EDQUOT")) throw error;
      throw unavailable(
        `${messageOf(error)}\nContainerBackend needs bubblewrap 0.5 or later (\`apt install bubblewrap\`), a /bin/sh, and the right to make user namespaces. Docker's default profiles, AppArmor and the sysctl user.max_user_namespaces can each withhold that right: allow it there.`,
      );
    }
  }

  /** Resolves when the command is running, and rejects if its sandbox could not be made. */
  async start(command: Command): Promise<SandboxProcess> {
    // An earlier command can have locked it, and then nothing could start.
    chmodSync(this.#layout.root, 0o755);
    // The workspace may have deleted files since.
    if (this.disk.isFull) await this.disk.check();
    const pipes = await this.#stdio.takePipes();
    const started = new SandboxProcess(...this.#spawn(command, pipes), this.#directory.users);
    started.ended.then(() => this.#stdio.returnPipes(pipes));
    const init = await started.untilRunning();
    const watching = new AbortController();
    started.ended.then(() => watching.abort());
    watchSandbox(init, this.#limits, this.disk, watching.signal, (excess) => started.killFor(excess));
    return started;
  }

  #spawn(command: Command, pipes: PipePaths): [ChildProcess, stdout: Socket, stderr: Socket] {
    const lent: number[] = [];
    const lend = (fd: number) => lent[lent.push(fd) - 1] as number;
    const readers: Socket[] = [];
    try {
      const stdin = lend(this.#stdio.openFileWith(command.stdin));
      const script = lend(
        this.#stdio.openFileWith(
          initScript(command, this.#layout.searchPath, this.#limits, this.disk.isFull),
        ),
      );
      const writers = pipes.map((path) => {
        const { reader, writer } = openPipe(path);
        readers.push(reader);
        return lend(writer);
      });
      const stdio: (number | "pipe" | "ignore")[] = [stdin, ...writers, "pipe", "pipe", script];
      // Node cannot close a descriptor in a child, but it can put a harmless one in its place.
      for (const fd of this.#inheritable) {
        while (stdio.length <= fd) stdio.push("ignore");
        stdio[fd] = stdin;
      }
      const [program, ...args] = this.#argv as [string, ...string[]];
      const child = spawn(program, args, { cwd: "/", env: {}, stdio, detached: true });
      return [child, ...(readers as [Socket, Socket])];
    } catch (error) {
      for (const reader of readers) reader.destroy();
      throw error;
    } finally {
      for (const fd of lent) closeSync(fd);
    }
  }
}

// Bubblewrap's /dev has the host's own device nodes. Root owns them, and needs no capability to change their modes.

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);
const REMOUNT = 'mount -o remount,bind,ro /dev && exec "$@"';
const WITH_READ_ONLY_DEV = [
  ...["/usr/bin/env", `PATH=${SYSTEM_PATH}`, "unshare", "--map-root-user", "--mount"],
  ...["/bin/sh", "-c", REMOUNT, "sh"],
];

/** What keeps commands from changing the host's devices: words that go before bubblewrap, or more mounts. */
async function guardDevices(directory: string): Promise<{ launcher: string[]; mounts: string[] }> {
  if (statSync("/dev/null").uid !== process.geteuid?.()) return { launcher: [], mounts: [] };
  const copies = join(directory, "dev");
  const devices = DEVICES.filter((path) => existsSync(path));
  mkdirSync(copies);
  try {
    await outputOf("cp", ["-a", ...devices, copies]);
    closeSync(openSync(join(copies, "null"), "w"));
    const mounts = devices.flatMap((path) => ["--dev-bind", join(copies, basename(path)), path]);
    return { launcher: [], mounts };
  } catch {
    // The temporary directory takes no devices. This way works there too, but adds programs to every start.
    return { launcher: WITH_READ_ONLY_DEV, mounts: [] };
  }
}

/** On this descriptor the script says `started`, and then `ended <code>` if it outlives the command. */
const REPORT_FD = 3;

/**
 * The script of a sandbox's first process. The kernel ends all the others before that one's exit is seen.
 * The command's variables travel in it, so that they reach neither bubblewrap nor a list of processes.
 */
function initScript(
  { source, cwd, env }: Command,
  searchPath: string,
  limits: Limits,
  isFull: boolean,
): string {
  const variables = Object.entries({ PATH: searchPath, HOME, LANG: "C.UTF-8", ...env });
  const fitsArgument = Buffer.byteLength(source) <= MAX_STRING_BYTES;
  const noCwd = `The cwd ${cwd} does not exist, or is not a directory that the command can enter.`;
  // Its own stderr is dropped, where it would report a signal. After one, the rest of the tree gets time to end.
  return `{
exec 4>&2 2>/dev/null
${resourceLimits(limits)}
trap signalled=1 TERM INT HUP
(
  echo started >&${REPORT_FD}
  exec 2>&4 4>&- ${REPORT_FD}>&-
  cd ${shellQuote(cwd)} 2>/dev/null || { printf '%s\\n' ${shellQuote(noCwd)} >&2; exit 1; }
  unset OLDPWD
  ${fitsArgument ? "" : `printf %s ${shellQuote(source)} >/run/command`}
  ${isFull ? "ulimit -f 0" : ""}
  export ${variables.map(([name, value]) => `${name}=${shellQuote(value)}`).join(" ")}
  exec /bin/sh -c -- ${shellQuote(fitsArgument ? source : ". /run/command")} sh
)
code=$?
if [ "$signalled" ]; then
  echo "ended $code" >&${REPORT_FD}
  PATH=${shellQuote(searchPath)}
  while kill -s 0 -- -1 && sleep 0.02; do :; done
fi
exit $code
}
`;
}
