import type { EventFeed } from "./feed.js";
import { RunOutput, STREAM_NAMES, type StreamName } from "./output.js";
import type { Run } from "./run.js";
import type { ExecEvent, ExitEvent, JsonValue, OutputEvent } from "./types.js";

export type HandleEvent = ExecEvent<JsonValue, string | Uint8Array>;

/** Turns a backend's events into a handle's: decodes output, and saves it if it is long. */
export class EventReader {
  readonly #run: Run;
  readonly #feed: EventFeed;
  readonly #decoders: Partial<Record<StreamName, InstanceType<typeof TextDecoder>>> = {};
  readonly #output: RunOutput | undefined;
  #lastSeq = 0;
  #exited = false;
  #done = false;

  /** Output is saved only if the feed is `whole`, that is, starts at the run's first event. */
  constructor(run: Run, feed: EventFeed, whole: boolean) {
    this.#run = run;
    this.#feed = feed;
    this.#output = whole && run.cut ? new RunOutput(run) : undefined;
  }

  /** At least one event, or `undefined` at the end. */
  async next(): Promise<HandleEvent[] | undefined> {
    const events: HandleEvent[] = [];
    while (events.length === 0 && !this.#done) {
      const batch = await this.#feed.next();
      for (const event of batch ?? []) {
        if (this.#exited || this.#done) break;
        if (event.name === "exit") await this.#end(events, event);
        else {
          const backlog = this.#output?.add(event);
          events.push(this.#decode(event));
          if (backlog) await backlog;
        }
      }
      if (batch) continue;
      if (!this.#exited && !this.#done) await this.#end(events, undefined);
      this.#done = true;
    }
    return events.length > 0 ? events : undefined;
  }

  /** Stops reading, and drops a save that is under way. */
  abandon(): void {
    this.#done = true;
    this.#output?.abandon();
  }

  #decode(event: OutputEvent): HandleEvent {
    this.#lastSeq = event.seq;
    if (!this.#run.utf8) return event;
    const decoder = this.#decoders[event.name] ?? new TextDecoder("utf-8", { ignoreBOM: true });
    this.#decoders[event.name] = decoder;
    return { ...event, value: decoder.decode(event.value, { stream: true }) };
  }

  async #end(events: HandleEvent[], exit: ExitEvent | undefined): Promise<void> {
    this.#exited = true;
    this.#run.onEnd?.();
    let seq = this.#lastSeq;
    for (const name of STREAM_NAMES) {
      const value = this.#decoders[name]?.decode();
      if (!value) continue;
      // Halfway to the exit event, so that the backend's own numbers stay valid for `resume`.
      seq = (seq + this.#lastSeq + 1) / 2;
      events.push({ id: this.#run.id, seq, name, value });
    }
    const truncated = this.#output?.isCut && (await this.#output.finish());
    if (exit) events.push(truncated ? { ...exit, truncated: { ...exit.truncated, ...truncated } } : exit);
  }
}
