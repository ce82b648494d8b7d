import { setImmediate as nextTurn } from "node:timers/promises";
import type { BackendEvent } from "./backend-types.js";
import type { EventFeed } from "./feed.js";
import type { ExitEvent, PendingCall } from "./types.js";

/** Gives those of its events that come after a `seq`. They are made anew, so that no reader sees another's changes. */
export type Batch = (after: number) => BackendEvent[];

const MAX_BYTES = 16 * 1024 * 1024;
/** Roughly what an event costs besides its data, so that tiny ones are bounded too. */
const EVENT_BYTES = 256;
const GAP_NOTE = "[earlier output was dropped: a command keeps only its last 16 MiB for late readers]\n";

/** What a reader takes of a log before it lets the event loop turn. */
export const TURN_COST = 256 * 1024;

export function costOf(bytes: number): number {
  return EVENT_BYTES + bytes;
}

/**
 * A run's events, for any number of handles. A backend either appends batches that it has numbered and bounded,
 * or uses `write` and `end`, and then only the latest events are kept. A handle that is being read misses none,
 * since the writer is held back for it. One that nobody reads holds nothing back.
 */
export class EventLog {
  readonly id: string;
  /** How much memory the written events take. */
  bytes = 0;
  hasEnded = false;
  /** Called when someone begins to wait for an event, or for the end. */
  onAwaited: (() => void) | undefined;
  /** Gives the calls that the run has been put aside for, which are none while it is at work. */
  waitingCalls: (() => Promise<PendingCall[]>) | undefined;
  /** Whether a feed has been told to end at a wait. */
  isWatchedForWaits = false;
  #timesPutAside = 0;
  /** By position, from `#dropped` to below `#length`. A written event's `seq` is one more than its position. */
  readonly #entries = new Map<number, { batch: Batch; bytes: number }>();
  #dropped = 0;
  #failure: Error | undefined;
  #length = 0;
  /** Where each handle that is being read goes on. */
  readonly #readers = new Set<{ position: number }>();
  readonly #onEvent: (() => void)[] = [];
  readonly #onRoom: (() => void)[] = [];
  readonly #onEnd: (() => void)[] = [];

  constructor(id: string) {
    this.id = id;
  }

  /** Whether it has listeners, which nothing else may refer to. */
  get isAwaited(): boolean {
    return this.#onEvent.length + this.#onEnd.length > 0;
  }

  append(batch: Batch, isLast: boolean, bytes = 0): void {
    this.#entries.set(this.#length++, { batch, bytes });
    this.bytes += bytes;
    this.hasEnded ||= isLast;
    this.#trim();
    notify(this.#onEvent);
    if (isLast) notify(this.#onEnd);
  }

  /** Gives a promise if the log is full, which resolves when it has room. */
  write(name: "stdout" | "stderr", value: Uint8Array): Promise<void> | undefined {
    const event = { id: this.id, seq: this.#length + 1, name, value };
    this.append(batchOf(event), false, costOf(value.length));
    return this.bytes > MAX_BYTES ? new Promise((resolve) => this.#onRoom.push(resolve)) : undefined;
  }

  end(fields: Pick<ExitEvent, "code" | "error" | "changes" | "omittedChanges">): void {
    const bytes = (fields.changes ?? []).reduce((sum, { path }) => sum + costOf(path.length), EVENT_BYTES);
    this.append(batchOf({ id: this.id, seq: this.#length + 1, name: "exit", ...fields }), true, bytes);
  }

  /** Ends the log with no exit event. A reader gets the error after what is in it. */
  fail(error: Error): void {
    this.#failure = error;
    this.append(() => [], true);
  }

  /** Has the feeds that end at a wait look at `waitingCalls` again. */
  notePutAside(): void {
    this.#timesPutAside++;
    if (this.isWatchedForWaits) notify(this.#onEvent);
  }

  readonly whenEnded = (listener: () => void): void => {
    if (this.hasEnded) listener();
    else this.#listen(this.#onEnd, listener);
  };

  /** `onLeave` is called once, when the feed is cancelled or has been read to its end. */
  subscribe(after: number | "tail" = 0, onLeave?: () => void): EventFeed {
    const reader = { position: after === "tail" ? this.#length : 0 };
    let isOpen = true;
    let spent = 0;
    let endsAtWait = false;
    let lookedAt = -1;
    const cancel = () => {
      if (!isOpen) return;
      isOpen = false;
      onLeave?.();
      this.#readers.delete(reader);
      this.#trim();
      notify(this.#onEvent);
    };
    const next = async () => {
      if (isOpen) this.#readers.add(reader);
      while (isOpen) {
        if (spent >= TURN_COST) {
          spent = 0;
          await nextTurn();
        } else if (reader.position < this.#length) {
          const events = this.#take(reader)(after === "tail" ? 0 : after);
          for (const event of events) spent += costOf(event.name === "exit" ? 0 : event.value.length);
          if (events.length > 0) return events;
        } else if (endsAtWait && this.waitingCalls && lookedAt < this.#timesPutAside) {
          lookedAt = this.#timesPutAside;
          const waiting = await this.waitingCalls();
          if (waiting.length === 0) continue;
          if (reader.position < this.#length) {
            lookedAt = -1;
            continue;
          }
          cancel();
          return [{ id: this.id, seq: Number.POSITIVE_INFINITY, name: "exit", code: -1, waiting } as const];
        } else if (this.hasEnded) {
          cancel();
          if (this.#failure) throw this.#failure;
        } else await new Promise<void>((resolve) => this.#listen(this.#onEvent, resolve));
      }
      return undefined;
    };
    const endAtWait = () => {
      endsAtWait = this.isWatchedForWaits = true;
    };
    const startsAfter = after === "tail" ? this.#lastSeq() : undefined;
    return { next, cancel, endAtWait, whenEnded: this.whenEnded, startsAfter };
  }

  #lastSeq(): number {
    for (let position = this.#length - 1; position >= this.#dropped; position--) {
      const last = this.#entries.get(position)?.batch(0).at(-1);
      if (last) return last.seq;
    }
    return this.#dropped;
  }

  #listen(listeners: (() => void)[], listener: () => void): void {
    listeners.push(listener);
    this.onAwaited?.();
  }

  /** The reader's next batch, or a note in place of all that it has missed. */
  #take(reader: { position: number }): Batch {
    const seq = this.#dropped;
    const batch =
      this.#entries.get(reader.position)?.batch ??
      batchOf({ id: this.id, seq, name: "stderr", value: Buffer.from(GAP_NOTE) });
    reader.position = Math.max(reader.position + 1, seq);
    this.#trim();
    return batch;
  }

  #trim(): void {
    while (this.bytes > MAX_BYTES) {
      for (const { position } of this.#readers) if (position <= this.#dropped) return;
      this.bytes -= this.#entries.get(this.#dropped)?.bytes ?? 0;
      this.#entries.delete(this.#dropped++);
    }
    notify(this.#onRoom);
  }
}

function batchOf(event: BackendEvent): Batch {
  return (after) => {
    if (event.seq <= after) return [];
    if (event.name !== "exit") return [{ ...event, value: new Uint8Array(event.value) }];
    return [{ ...event, ...(event.changes && { changes: event.changes.map((change) => ({ ...change })) }) }];
  };
}

function notify(listeners: (() => void)[]): void {
  if (listeners.length > 0) for (const listener of listeners.splice(0)) listener();
}
