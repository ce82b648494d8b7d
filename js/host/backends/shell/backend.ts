import { dirname, join } from "node:path";
import { addon, addonPath } from "../../native/addon.js";
import { attempt, awaited } from "../../native/failure.js";
import type { WorkerJavaScriptBackend as NativeBackend } from "../../native/generated.js";
import type {
  CommandBackend,
  CommandHandle,
  CommandHost,
  Surroundings,
} from "../../workspace/runs/backend-types.js";
import { storageOf } from "../../workspace/storage.js";
import { Connection } from "../javascript/connection.js";
import { bind } from "../javascript/host-calls.js";
import type { NestingControl } from "../javascript/nesting.js";
import { applicationCommand } from "./application-command.js";
import { childProcessModule } from "./child-process.js";
import { describe } from "./description.js";
import { gitCommand } from "./git-command.js";
import { HOSTED_MODULE, type HostedCommand, hostedFunctions } from "./hosted.js";
import { BUILTINS, UTILITIES } from "./names.js";
import { checkNodeBackend, NODE_NAMES, nodeBackendOf, nodeCommand } from "./node.js";
import { type ShellSettings, shellSettingsOf } from "./options.js";
import type { WorkerShellBackendOptions } from "./types.js";

/** Runs each bash script in a new sandboxed process, on the workspace's own files. */
export class WorkerShellBackend implements CommandBackend {
  readonly type = "worker-shell";
  readonly callable = false;
  readonly defersCommits = true;
  /** @internal */
  readonly streamsStdin = true;
  /** The `id` option. */
  readonly id: string;
  /** The `root` option. */
  readonly root: string;
  readonly #settings: ShellSettings;
  readonly #native: NativeBackend;

  /** Throws for an unknown or invalid option, naming it. */
  constructor(options: WorkerShellBackendOptions = {}) {
    const native = addon();
    this.#settings = shellSettingsOf(options);
    this.#native = attempt(() => new native.WorkerJavaScriptBackend(this.#settings.native));
    this.id = this.#settings.run.id;
    this.root = this.#settings.run.root;
  }

  /** Tells a model which commands there are. `runtime.backends()` adds those that the workspace provides. */
  get description(): string {
    return this.describeIn({ backends: [], hasGit: false });
  }

  /** @internal */
  describeIn(surroundings: Surroundings): string {
    return describe(this.#settings, this.#commands(surroundings));
  }

  /** @internal */
  serveChildren(host: CommandHost): object {
    return childProcessModule(host, this.id, this.#commands(host.surroundings));
  }

  /** Called by the workspace, on the first use of this backend. */
  async connect(host: CommandHost): Promise<CommandHandle> {
    checkNodeBackend(this.#settings.javascript, host.surroundings.backends);
    const storage = storageOf(host.fs);
    const program = join(dirname(addonPath()), "workcell-shell");
    const native = attempt(() => this.#native.connectShell(storage.native, program));
    await awaited(native.recover());
    const hosted = new Map(Array.from(this.#hosted(host.surroundings), ([name, make]) => [name, make(host)]));
    const modules = new Map([[HOSTED_MODULE, bind(hostedFunctions(hosted))]]);
    const runs = new Connection({ connection: native, modules, settings: this.#settings.run, storage });
    const setup = {
      home: this.root,
      builtins: BUILTINS,
      utilities: this.#utilities(),
      hosted: [...hosted.keys()],
    };
    const shell: NestingControl = {
      exec: (script) => runs.exec({ ...script, input: setup }),
      execWithin: (parent, script) => runs.execWithin(parent, { ...script, input: setup }),
      getExec: (input) => runs.getExec(input),
      killExec: (input) => runs.killExec(input),
      disposeExec: (input) => runs.disposeExec(input),
      isBusy: () => runs.isBusy(),
    };
    return { rpc: { shell }, sync: "none", close: () => runs.close() };
  }

  #commands(surroundings: Surroundings): string[] {
    return [...this.#utilities(), ...this.#hosted(surroundings).keys()];
  }

  #utilities(): string[] {
    const isOffline = this.#settings.run.egress.mode === "none";
    return UTILITIES.filter((name) => !(name === "curl" && isOffline) && !this.#settings.commands.has(name));
  }

  #hosted(surroundings: Surroundings): Map<string, (host: CommandHost) => HostedCommand> {
    const hosted = new Map<string, (host: CommandHost) => HostedCommand>();
    const { git } = this.#settings;
    if (git && surroundings.hasGit) hosted.set("git", (host) => gitCommand(host, git));

    const javascript = nodeBackendOf(this.#settings.javascript, surroundings.backends);
    if (javascript)
      for (const name of NODE_NAMES) hosted.set(name, (host) => nodeCommand(host, javascript.id));
    for (const [name, command] of this.#settings.commands)
      hosted.set(name, () => applicationCommand(command));
    return hosted;
  }
}
