import { randomUUID } from "node:crypto";
import { codedError } from "../../base/errors.js";
import { WORKSPACE_ROOT } from "../../base/paths.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";
import type { CommandInput, Envelope } from "../../workspace/runs/backend-types.js";
import type { KillSignal } from "../../workspace/runs/types.js";
import { storageOf } from "../../workspace/storage.js";
import { CommandRun } from "./command-run.js";
import { buildLayout } from "./layout.js";
import { Mirror } from "./mirror.js";
import { commandOf, type Settings } from "./options.js";
import { PrivateDirectory } from "./private-directory.js";
import { findBubblewrap } from "./programs.js";
import { Sandbox } from "./sandbox.js";

const MAX_RETAINED_RUNS = 100;
const MAX_RETAINED_BYTES = 64 * 1024 * 1024;

interface Parts {
  fs: WorkspaceFs;
  settings: Settings;
  directory: PrivateDirectory;
  sandbox: Sandbox;
  mirror: Mirror;
}

/** The commands of one workspace, which share one copy of its files. */
export class Connection {
  readonly #parts: Parts;
  /** Finished runs are in the order in which they finished. */
  readonly #runs = new Map<string, CommandRun>();
  readonly #unsettled = new Set<CommandRun>();
  #closing: Promise<void> | undefined;

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  static async open(fs: WorkspaceFs, settings: Settings): Promise<Connection> {
    const storagePath = storageOf(fs).path;
    const bwrap = findBubblewrap();
    const directory = new PrivateDirectory();
    try {
      const layout = buildLayout(directory.path, settings, storagePath);
      const sandbox = await Sandbox.open(bwrap, directory, layout, settings);
      await directory.sweep();
      const { root, reserved } = layout;
      const mirror = new Mirror(fs, { directory: root, ignore: settings.ignore, reserved });
      return new Connection({ fs, settings, directory, sandbox, mirror });
    } catch (error) {
      await directory.remove();
      throw error;
    }
  }

  async exec(input: CommandInput): Promise<Envelope> {
    const { settings, sandbox, mirror } = this.#parts;
    const command = commandOf(input, settings);
    const { id = randomUUID() } = input;
    this.#checkOpen();
    if (this.#runs.has(id)) {
      this.#checkFinished(id);
      throw codedError("EEXEC_EXISTS", `A finished run already has the id "${id}". disposeExec frees it.`);
    }
    const run = new CommandRun(id, command, input.sync === "defer", {
      push: () => this.#push(command.cwd),
      start: () => {
        this.#checkOpen();
        return sandbox.start(command);
      },
      pull: () => mirror.pull(),
      checkDisk: () => sandbox.disk.check(),
    });
    this.#runs.set(id, run);
    this.#unsettled.add(run);
    run.started.then(
      ({ outcome }) => outcome.then(() => this.#retain(id, run)),
      () => this.#runs.delete(id),
    );
    run.settled.then(() => this.#unsettled.delete(run));
    return await run.envelope();
  }

  async getExec({ id, after }: { id: string; after?: number | "tail" }): Promise<Envelope> {
    return await this.#find(id).envelope(after);
  }

  async killExec({ id, signal = "SIGTERM" }: { id: string; signal?: KillSignal }): Promise<void> {
    this.#find(id).kill(signal);
  }

  async disposeExec({ id }: { id: string }): Promise<void> {
    this.#checkFinished(id);
    this.#runs.delete(id);
  }

  isBusy(): boolean {
    return this.#unsettled.size > 0;
  }

  /** Kills the commands, copies back what they had written, and removes the copy. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    for (const run of this.#unsettled) run.kill("SIGKILL");
    await Promise.all(Array.from(this.#unsettled, (run) => run.settled));
    this.#runs.clear();
    try {
      await this.#parts.mirror.remove();
    } finally {
      await this.#parts.directory.remove();
    }
  }

  async #push(cwd: string): Promise<{ pushed: number }> {
    const { fs, mirror } = this.#parts;
    // If something is in the way, the command fails and says that it has no cwd.
    if (cwd === WORKSPACE_ROOT) await fs.mkdir(cwd, { recursive: true }).catch(() => {});
    return await mirror.push();
  }

  /** Makes `run` the newest finished one, and forgets the oldest beyond the bounds. */
  #retain(id: string, run: CommandRun): void {
    if (this.#runs.get(id) !== run) return;
    this.#runs.delete(id);
    this.#runs.set(id, run);
    let [count, bytes] = [0, 0];
    for (const [each, { log }] of [...this.#runs].reverse()) {
      if (!log.hasEnded) continue;
      bytes += log.bytes;
      if (++count > MAX_RETAINED_RUNS || bytes > MAX_RETAINED_BYTES) this.#runs.delete(each);
    }
  }

  #find(id: string): CommandRun {
    const run = this.#runs.get(id);
    if (!run) throw codedError("ENOENT", `No run has the id "${id}".`);
    return run;
  }

  #checkFinished(id: string): void {
    if (!this.#find(id).log.hasEnded) throw codedError("EEXEC_BUSY", `The run "${id}" is still running.`);
  }

  #checkOpen(): void {
    if (this.#closing) throw codedError("ECLOSED", "The workspace was closed before the command started.");
  }
}
