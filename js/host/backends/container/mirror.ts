import { addon } from "../../native/addon.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";
import type { SkippedChange } from "../../workspace/runs/types.js";
import { type Storage, storageOf } from "../../workspace/storage.js";

export interface MirrorOptions {
  /** An existing host directory that stands for the workspace's `/`. Commands must not see its parent. */
  directory: string;
  /** Paths that stay on the command's side. */
  ignore: readonly string[];
  /** Top-level names that belong to the sandbox, and never move either way. */
  reserved: readonly string[];
}

export interface Pulled {
  applied: number;
  skipped: SkippedChange[];
  /** Says what could not come back. */
  error?: string;
}

/** Options and outcomes cross as JSON, so that no object changes realm. */
interface NativeMirror {
  push(): Promise<string>;
  pull(now: number): Promise<string>;
  remove(): Promise<string>;
}

/** Keeps a host directory and a workspace in step. Its calls take turns. */
export class Mirror {
  readonly #storage: Storage;
  readonly #native: NativeMirror;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(fs: WorkspaceFs, options: MirrorOptions) {
    this.#storage = storageOf(fs);
    this.#native = new (addon().Mirror)(this.#storage.native, JSON.stringify(options)) as NativeMirror;
  }

  /** Copies the workspace's changes to the directory. */
  push(): Promise<{ pushed: number }> {
    return this.#inTurn(async () => {
      await this.#earlierFileCalls();
      return await this.#native.push();
    });
  }

  /** Copies the directory's changes to the workspace. A failure is reported in `error`, never thrown. */
  pull(): Promise<Pulled> {
    return this.#inTurn<Pulled>(async () => {
      await this.#earlierFileCalls();
      return await this.#native.pull(Math.floor((this.#storage.now ?? Date.now)()));
    }).catch((error: Error) => ({ applied: 0, skipped: [], error: error.message }));
  }

  /** Deletes the directory with all that it holds. */
  async remove(): Promise<void> {
    await this.#inTurn(() => this.#native.remove());
  }

  /** File calls take effect in order, so one more waits for them all. */
  #earlierFileCalls(): Promise<unknown> {
    return this.#storage.fs.stat("/");
  }

  async #inTurn<Value>(action: () => Promise<string>): Promise<Value> {
    const turn = this.#lastTurn.then(action, action);
    this.#lastTurn = turn;
    const outcome: { Ok: Value } | { Err: string } = JSON.parse(await turn);
    if ("Err" in outcome) throw new Error(outcome.Err);
    return outcome.Ok;
  }
}
