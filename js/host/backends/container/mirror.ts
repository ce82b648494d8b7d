import { addon } from "../../native/addon.js";
import { attempt, awaited } from "../../native/failure.js";
import type { MirrorOptions, Mirror as NativeMirror } from "../../native/generated.js";
import { actingTree } from "../../workspace/acting.js";
import type { Change } from "../../workspace/checkpoints/types.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";
import type { SkippedChange } from "../../workspace/runs/types.js";
import { type Storage, storageOf } from "../../workspace/storage.js";

export interface Pulled {
  applied: number;
  skipped: SkippedChange[];
  /** Says what could not come back. */
  error?: string;
  /** `EDQUOT` or `ENOSPC`, if that is among the reasons. */
  noRoom?: string;
  changes?: Change[];
  omittedChanges?: number;
}

/** Keeps a host directory and a workspace in step. Its calls take turns. */
export class Mirror {
  readonly #storage: Storage;
  readonly #native: NativeMirror;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(fs: WorkspaceFs, options: MirrorOptions) {
    this.#storage = storageOf(fs);
    this.#native = attempt(() => new (addon().Mirror)(this.#storage.native, options));
  }

  /** Copies the workspace's changes to the directory. */
  push(): Promise<{ pushed: number }> {
    return this.#inTurn(async () => {
      await this.#earlierFileCalls();
      return { pushed: await awaited(this.#native.push()) };
    });
  }

  /** Copies the directory's changes to the workspace. A failure is reported in `error`, never thrown. */
  pull(): Promise<Pulled> {
    return this.#inTurn<Pulled>(async () => {
      await this.#earlierFileCalls();
      // What a command changes for a run counts among that run's changes too.
      const tree = actingTree(this.#storage)?.native() ?? this.#storage.native;
      const pulled = await this.#native.pull(tree, Math.floor((this.#storage.now ?? Date.now)()));
      // Copies, which belong to this realm.
      const skipped = Array.from(pulled.skipped, (change) => ({ ...change, reason: "read-only" as const }));
      return { ...pulled, skipped, changes: JSON.parse(pulled.changes) };
    }).catch((error: Error) => ({ applied: 0, skipped: [], error: error.message }));
  }

  /** Deletes the directory with all that it holds. */
  remove(): Promise<void> {
    return this.#inTurn(() => awaited(this.#native.remove()));
  }

  /** File calls take effect in order, so one more waits for them all. */
  #earlierFileCalls(): Promise<unknown> {
    return this.#storage.ownFs().stat("/");
  }

  #inTurn<Value>(action: () => Promise<Value>): Promise<Value> {
    const turn = this.#lastTurn.then(action, action);
    this.#lastTurn = turn;
    return turn;
  }
}
