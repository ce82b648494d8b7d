import type { CommandBackend, CommandHandle, CommandHost } from "../../workspace/runs/backend-types.js";
import { Connection } from "./connection.js";
import type { ContainerBackendOptions } from "./options.js";
import { type Settings, settingsOf } from "./options.js";

export type { ContainerLimits } from "./limits.js";
export type { ContainerBackendOptions, ContainerEgress } from "./options.js";

/** Runs each shell command in a bubblewrap sandbox, over a copy of the workspace's files. Linux only. */
export class ContainerBackend implements CommandBackend {
  readonly type = "container";
  readonly callable = false;
  /** The `id` option. */
  readonly id: string;
  /** Tells a model what this backend runs, and whether it has network. */
  readonly description: string;
  readonly #settings: Settings;

  /** Throws for an unknown or invalid option, naming it. */
  constructor(options: ContainerBackendOptions = {}) {
    this.#settings = settingsOf(options);
    this.id = this.#settings.id;
    this.description = [
      "Runs a shell command with `sh -c` in a Linux sandbox, in /workspace by default.",
      "The workspace's files are at their usual paths, and changes to them are kept.",
      "System directories are read-only. /tmp, $HOME and background processes last for one command.",
      this.#settings.hasNetwork ? "Commands have full network access." : "Commands have no network access.",
    ].join("\n");
  }

  /** Called by the workspace, on the first use of this backend. Rejects if bubblewrap is missing or refused. */
  async connect(host: CommandHost): Promise<CommandHandle> {
    const connection = await Connection.open(host.fs, this.#settings);
    return { rpc: { shell: connection }, sync: "none", close: () => connection.close() };
  }
}
