// Runs a program of workcell's own in an isolate, for work that must be off Node's thread and under limits.

import { addon } from "../../native/addon.js";
import { attempt, errorFrom } from "../../native/failure.js";
import type { WorkerJavaScriptBackend as NativeBackend, ViewScope } from "../../native/generated.js";
import { actingTree } from "../../workspace/acting.js";
import { AbortLinks } from "../../workspace/runs/abort.js";
import { feedOf } from "../../workspace/runs/feed.js";
import type { ExitEvent, JsonValue } from "../../workspace/runs/types.js";
import type { Storage } from "../../workspace/storage.js";
import { Connection } from "./connection.js";
import { bind } from "./host-calls.js";
import { attachToNode, helperCommand } from "./isolation.js";
import { type Settings, settingsOf } from "./options.js";
import type { HostModule, WorkerJavaScriptBackendOptions } from "./types.js";

const ENTRY = 'import run from "program"; export default run;';
const HOST = "ws:host";

export interface InternalCall {
  storage: Storage;
  /** With write access, its changes are kept all at once, and only if it exits with 0. */
  scope: ViewScope;
  input: JsonValue;
  /** What the program imports from `ws:host`. */
  host: HostModule;
  signal: AbortSignal | undefined;
}

export class InternalProgram {
  readonly #settings: Settings;
  readonly #native: NativeBackend;

  /** `text` is an ES module with a default export. Of `host`, only the names count. */
  constructor(text: string, host: HostModule, options: WorkerJavaScriptBackendOptions) {
    const native = addon();
    this.#settings = settingsOf({ ...options, callLog: false, modules: { program: text, [HOST]: host } });
    this.#native = attempt(() => new native.WorkerJavaScriptBackend(this.#settings));
  }

  /** Rejects if the program was stopped, or threw. */
  async run({ storage, scope, input, host, signal }: InternalCall): Promise<ExitEvent> {
    const settings = this.#settings;
    if (!settings.usesHelpers) attachToNode();
    const tree = actingTree(storage)?.native() ?? storage.native;
    const helper = helperCommand(settings.profile);
    const native = attempt(() =>
      this.#native.connectInternal(storage.native, tree, scope, helper, settings.usesHelpers),
    );
    const modules = new Map([[HOST, bind(host)]]);
    const connection = new Connection({ connection: native, modules, settings, storage });
    const envelope = await connection.exec({
      source: ENTRY,
      language: "js",
      input,
      ...(scope.access === "read" ? { permissions: ["read"] } : { commit: "on-success" }),
    });
    const unlink = signal && new AbortLinks(connection).link(envelope.id, signal);
    const feed = feedOf(envelope);
    let exit: ExitEvent | undefined;
    while (!exit) exit = (await feed.next())?.find((event) => event.name === "exit");
    feed.cancel();
    unlink?.();
    if (exit.code !== 0) signal?.throwIfAborted();
    if (exit.error) throw errorFrom(exit.error);
    return exit;
  }
}
