import { unlessAborted } from "../workspace/runs/abort.js";

/** Runs the calls on one repository one after another, in the order they are made. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  /** If `signal` aborts during the wait, `work` never starts. */
  take<Result>(dir: string, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    // A git directory can also be opened by itself, as if it were bare.
    const key = dir.replace(/\/\.git$/, "") || "/";
    const earlier = this.#last.get(key) ?? Promise.resolve();
    const result = unlessAborted(earlier, signal).then(work);
    const forget = () => this.#last.get(key) === settled && this.#last.delete(key);
    const settled: Promise<unknown> = Promise.allSettled([earlier, result]).then(forget);
    this.#last.set(key, settled);
    return result;
  }
}
