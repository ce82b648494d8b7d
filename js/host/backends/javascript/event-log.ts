// A run's events, and the handles that are subscribed to them.

import { codedError } from "../../base/errors.js";
import type { Events } from "../../native/generated.js";
import type { BackendEvent } from "../../workspace/runs/backend-types.js";
import type { EventFeed } from "../../workspace/runs/feed.js";

/** Unpacked anew for each subscriber, so that none sees another's changes. */
function unpack(id: string, { output, bytes, exit }: Events, after: number, events: BackendEvent[]): void {
  let offset = 0;
  for (const { seq, isStderr, length } of output) {
    const value = new Uint8Array(bytes?.subarray(offset, offset + length) ?? []);
    offset += length;
    if (seq > after) events.push({ id, seq, name: isStderr ? "stderr" : "stdout", value });
  }
  if (exit && exit.seq > after) events.push({ id, seq: exit.seq, name: "exit", ...JSON.parse(exit.fields) });
}

/** Below this many runs with open handles, none is checked for having been deleted. */
const MIN_SWEEP_SIZE = 64;

/** Counts each run's open handles, whether the run is live or replayed. */
export class Subscribers {
  readonly #counts = new Map<string, { count: number }>();
  readonly #max: number;
  readonly #exists: (id: string) => Promise<boolean>;
  #sweepSize = MIN_SWEEP_SIZE;
  #sweeping: Promise<void> | undefined;

  constructor(max: number, exists: (id: string) => Promise<boolean>) {
    this.#max = max;
    this.#exists = exists;
  }

  /** Gives the function that leaves again, or an error if the run has too many. */
  join(id: string): (() => void) | Error {
    const entry = this.#counts.get(id) ?? { count: 0 };
    if (entry.count >= this.#max) {
      const message = `The run "${id}" already has ${this.#max} open handles. The maxExecutionSubscribers option raises this limit.`;
      return codedError("EEXEC_BUSY", message);
    }
    entry.count++;
    this.#counts.set(id, entry);
    if (this.#counts.size >= this.#sweepSize) this.#sweeping = this.#sweep();
    return () => {
      if (--entry.count === 0 && this.#counts.get(id) === entry) this.#counts.delete(id);
    };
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
    const checks = Array.from(this.#counts, async ([id, entry]) => {
      if (!(await this.#exists(id)) && this.#counts.get(id) === entry) this.#counts.delete(id);
    });
    // A count that could not be checked stays until the next sweep.
    await Promise.allSettled(checks);
    this.#sweepSize = Math.max(MIN_SWEEP_SIZE, 2 * this.#counts.size);
  }
}

export class EventLog {
  readonly #id: string;
  readonly #batches: Events[] = [];
  #hasEnded = false;
  #onBatch: (() => void)[] = [];
  #onEnd: (() => void)[] = [];

  constructor(id: string) {
    this.#id = id;
  }

  append(batch: Events, isLast: boolean): void {
    this.#batches.push(batch);
    this.#hasEnded = isLast;
    const listeners = isLast ? [...this.#onBatch, ...this.#onEnd] : this.#onBatch;
    this.#onBatch = [];
    if (isLast) this.#onEnd = [];
    for (const listener of listeners) listener();
  }

  whenEnded(listener: () => void): void {
    if (this.#hasEnded) listener();
    else this.#onEnd.push(listener);
  }

  subscribe(subscribers: Subscribers, after: number | "tail" = 0): EventFeed {
    const joined = subscribers.join(this.#id);
    const whenEnded = (listener: () => void) => this.whenEnded(listener);
    if (typeof joined !== "function") return { next: () => Promise.reject(joined), cancel() {}, whenEnded };

    let position = after === "tail" ? this.#batches.length : 0;
    let isOpen = true;
    let wake: (() => void) | undefined;
    const cancel = () => {
      if (isOpen) joined();
      isOpen = false;
      wake?.();
    };
    const next = async () => {
      if (isOpen && position === this.#batches.length && !this.#hasEnded) {
        await new Promise<void>((resolve) => {
          wake = resolve;
          this.#onBatch.push(resolve);
        });
        // Resolving a promise again is reported to Node, which is slow.
        wake = undefined;
      }
      if (!isOpen || position === this.#batches.length) return void cancel();
      const events: BackendEvent[] = [];
      unpack(this.#id, this.#batches[position++] as Events, after === "tail" ? 0 : after, events);
      return events;
    };
    return { next, cancel, whenEnded };
  }
}
