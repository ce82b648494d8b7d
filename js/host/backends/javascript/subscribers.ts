import { codedError } from "../../base/errors.js";
import type { EventLog } from "../../workspace/runs/event-log.js";
import type { EventFeed } from "../../workspace/runs/feed.js";

/** Below this many runs with open handles, none is checked for having been deleted. */
const MIN_SWEEP_SIZE = 64;

/** Counts each run's open handles, whether the run is live or replayed. */
export class Subscribers {
  readonly #counts = new Map<string, { count: number }>();
  readonly #max: number;
  readonly #isLive: (id: string) => boolean;
  readonly #hasRecord: (id: string) => Promise<boolean>;
  #sweepSize = MIN_SWEEP_SIZE;
  #sweeping: Promise<void> | undefined;

  constructor(max: number, isLive: (id: string) => boolean, hasRecord: (id: string) => Promise<boolean>) {
    this.#max = max;
    this.#isLive = isLive;
    this.#hasRecord = hasRecord;
  }

  /** If the run has too many handles, the feed fails when it is read. */
  subscribe(log: EventLog, after?: number | "tail"): EventFeed {
    const { id, whenEnded } = log;
    const entry = this.#counts.get(id) ?? { count: 0 };
    if (entry.count >= this.#max) {
      const message = `The run "${id}" already has ${this.#max} open handles. The maxExecutionSubscribers option raises this limit.`;
      const error = codedError("EEXEC_BUSY", message);
      return { next: () => Promise.reject(error), cancel() {}, endAtWait() {}, whenEnded };
    }
    entry.count++;
    this.#counts.set(id, entry);
    if (this.#counts.size >= this.#sweepSize) this.#sweeping = this.#sweep();
    return log.subscribe(after, () => {
      if (--entry.count === 0 && this.#counts.get(id) === entry) this.#counts.delete(id);
    });
  }

  /** For an id that now means another run, or none. */
  forget(id: string): void {
    this.#counts.delete(id);
  }

  /** Resolves once nothing more will be asked of the store. */
  async close(): Promise<void> {
    await this.#sweeping;
    this.#sweepSize = Number.POSITIVE_INFINITY;
  }

  /** A handle that nobody reads never leaves, so its count is dropped once its run's record has gone. */
  async #sweep(): Promise<void> {
    this.#sweepSize = Number.POSITIVE_INFINITY;
    const finished = [...this.#counts].filter(([id]) => !this.#isLive(id));
    const checks = finished.map(async ([id, entry]) => {
      if (!(await this.#hasRecord(id)) && this.#counts.get(id) === entry) this.#counts.delete(id);
    });
    // A count that could not be checked stays until the next sweep.
    await Promise.allSettled(checks);
    this.#sweepSize = Math.max(MIN_SWEEP_SIZE, 2 * this.#counts.size);
  }
}
