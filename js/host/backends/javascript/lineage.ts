// Knows for which run the application is at work, so that a run which it starts then does not wait for that one.

import { AsyncLocalStorage } from "node:async_hooks";
import { codedError } from "../../base/errors.js";

const MAX_LIVE_ANCESTORS = 32;

const current = new AsyncLocalStorage<Lineage>();
let servedRuns = 0;

/** A run's place among those that were started for one another. */
export class Lineage {
  readonly depth: number;
  #parent: Lineage | undefined;
  #isServed = false;
  #hasEnded = false;

  /** For a run that is being started now. One that resumes is nobody's child. */
  constructor(isResuming = false) {
    const parent = isResuming ? undefined : current.getStore();
    this.#parent = parent && !parent.#hasEnded ? parent : undefined;
    this.depth = this.#parent ? this.#parent.depth + 1 : 0;
    let ancestors = 0;
    for (let run = this.#parent; run; run = run.#parent) ancestors++;
    if (ancestors > MAX_LIVE_ANCESTORS) {
      throw codedError("ERR_NESTING_LIMIT", `Runs can be nested only ${MAX_LIVE_ANCESTORS} deep.`);
    }
  }

  /** Runs that `work` starts, now or later, are this one's children. */
  serve(work: () => void): void {
    if (!this.#isServed) servedRuns++;
    this.#isServed = true;
    current.run(this, work);
  }

  end(): void {
    this.#hasEnded = true;
    this.#parent = undefined;
    // Before Node 24, a storage that is in use slows every promise of the application.
    if (this.#isServed && --servedRuns === 0) current.disable();
  }
}
