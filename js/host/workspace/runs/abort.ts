import type { RunControl } from "./backend-types.js";

// One listener serves all the runs of a signal, since Node warns of a leak from the eleventh.
const watchers = new WeakMap<AbortSignal, Set<() => void>>();

function notify(this: AbortSignal): void {
  for (const watcher of [...(watchers.get(this) ?? [])]) watcher();
}

/** Calls `watcher` when `signal` aborts. Returns the function that stops watching. */
export function watch(signal: AbortSignal, watcher: () => void): () => void {
  const all = watchers.get(signal) ?? new Set();
  watchers.set(signal, all);
  if (all.size === 0) signal.addEventListener("abort", notify);
  all.add(watcher);
  return () => {
    if (all.delete(watcher) && all.size === 0) signal.removeEventListener("abort", notify);
  };
}

/** Settles as `promise` does, unless `signal` aborts first. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const unwatch = watch(signal, () => {
      unwatch();
      reject(signal.reason);
    });
    if (signal.aborted) reject(signal.reason);
    promise.finally(unwatch).then(resolve, reject);
  });
}

/** The runs of one connection that a signal can cancel. */
export class AbortLinks {
  readonly #control: RunControl;
  readonly #unlinks = new Map<string, () => void>();

  constructor(control: RunControl) {
    this.#control = control;
  }

  /** Cancels the run when `signal` aborts. Returns the function to call once the run has ended. */
  link(id: string, signal: AbortSignal): () => void {
    const kill = async () => {
      unlink();
      try {
        await this.#control.killExec({ id });
      } catch {
        // The run is gone already, and an abort has no caller to tell.
      }
    };
    const unwatch = watch(signal, kill);
    const unlink = () => {
      unwatch();
      if (this.#unlinks.get(id) === unlink) this.#unlinks.delete(id);
    };
    this.#unlinks.set(id, unlink);
    if (signal.aborted) void kill();
    return unlink;
  }

  /** Call when `id` is free or names a new run, which the signal of an earlier one must not cancel. */
  forget(id: string): void {
    this.#unlinks.get(id)?.();
  }

  clear(): void {
    for (const unlink of this.#unlinks.values()) unlink();
  }
}
