import type { BackendEvent } from "../../workspace/runs/backend-types.js";
import type { EventFeed } from "../../workspace/runs/feed.js";
import type { ExitEvent } from "../../workspace/runs/types.js";

const MAX_BYTES = 16 * 1024 * 1024;
/** Roughly what an event costs besides its data, so that tiny ones are bounded too. */
const EVENT_BYTES = 256;
const GAP_NOTE = "[earlier output was dropped: a command keeps only its last 16 MiB for late readers]\n";

function sizeOf(event: BackendEvent): number {
  return EVENT_BYTES + (event.name === "exit" ? 0 : event.value.length);
}

/**
 * A command's latest events. A handle that is being read misses none, since the command is held back for it.
 * One that nobody reads holds nothing back.
 */
export class OutputLog {
  /** How much memory the events take. */
  bytes = 0;
  hasEnded = false;
  readonly #id: string;
  readonly #events = new Map<number, BackendEvent>();
  /** For each handle that is being read, the last `seq` that it was given. */
  readonly #readers = new Set<{ seq: number }>();
  #droppedSeq = 0;
  #lastSeq = 0;
  readonly #onEvent: (() => void)[] = [];
  readonly #onRoom: (() => void)[] = [];
  readonly #onEnd: (() => void)[] = [];

  constructor(id: string) {
    this.#id = id;
  }

  /** Gives a promise if the log is full, which resolves when it has room. */
  write(name: "stdout" | "stderr", value: Uint8Array): Promise<void> | undefined {
    this.#add({ id: this.#id, seq: ++this.#lastSeq, name, value });
    return this.bytes > MAX_BYTES ? new Promise((resolve) => this.#onRoom.push(resolve)) : undefined;
  }

  end(fields: Pick<ExitEvent, "code" | "error">): void {
    this.hasEnded = true;
    this.#add({ id: this.#id, seq: ++this.#lastSeq, name: "exit", ...fields });
    notify(this.#onEnd);
  }

  subscribe(after: number | "tail" = 0): EventFeed {
    const reader = { seq: after === "tail" ? this.#lastSeq : after };
    let isOpen = true;
    const cancel = () => {
      isOpen = false;
      this.#readers.delete(reader);
      this.#trim();
      notify(this.#onEvent);
    };
    const next = async () => {
      if (isOpen) this.#readers.add(reader);
      while (isOpen && !this.hasEnded && reader.seq >= this.#lastSeq) {
        await new Promise<void>((resolve) => this.#onEvent.push(resolve));
      }
      if (!isOpen || reader.seq >= this.#lastSeq) return void cancel();
      const event = this.#eventAfter(reader.seq);
      reader.seq = event.seq;
      this.#trim();
      return [event];
    };
    const whenEnded = (listener: () => void) =>
      void (this.hasEnded ? listener() : this.#onEnd.push(listener));
    return { next, cancel, whenEnded };
  }

  /** A copy, so that no reader sees another's changes. */
  #eventAfter(seq: number): BackendEvent {
    const event = this.#events.get(seq + 1);
    if (!event) {
      return {
        id: this.#id,
        seq: this.#droppedSeq,
        name: "stderr",
        value: new TextEncoder().encode(GAP_NOTE),
      };
    }
    return event.name === "exit" ? { ...event } : { ...event, value: new Uint8Array(event.value) };
  }

  #add(event: BackendEvent): void {
    this.#events.set(event.seq, event);
    this.bytes += sizeOf(event);
    this.#trim();
    notify(this.#onEvent);
  }

  #trim(): void {
    while (this.bytes > MAX_BYTES) {
      for (const { seq } of this.#readers) if (seq <= this.#droppedSeq) return;
      this.bytes -= sizeOf(this.#events.get(++this.#droppedSeq) as BackendEvent);
      this.#events.delete(this.#droppedSeq);
    }
    notify(this.#onRoom);
  }
}

function notify(listeners: (() => void)[]): void {
  for (const listener of listeners.splice(0)) listener();
}
