import { codedError } from "../../base/errors.js";
import type { Envelope } from "./backend-types.js";
import { type EventFeed, feedOf } from "./feed.js";
import type { Run } from "./output.js";
import { RunOutput, STREAM_NAMES, type StreamName } from "./output.js";
import { collectResult, type HandleResult } from "./result.js";
import type { ExecEvent, ExecHandle, ExitEvent, JsonValue, KillSignal, OutputEvent } from "./types.js";

type Controller = ReadableStreamDefaultController<HandleEvent>;

// With no room in its queue, a stream pulls only when it is read.
const ON_DEMAND = { highWaterMark: 0 };

let runOf: (handle: object) => Run | undefined;
let subscriptionOf: (handle: object) => Subscription | undefined;

/** See `EventFeed`. Call it before reading. False for a handle that cannot tell when its run waits. */
export function endAtWait(handle: object): boolean {
  const feed = subscriptionOf(handle)?.feed;
  feed?.endAtWait?.();
  return feed?.endAtWait !== undefined;
}

/** Whether the result of `handle` is held to output limits, which a workspace can turn off. */
export function cutsOutput(handle: object): boolean {
  return runOf(handle)?.cut !== undefined;
}

/** For passing a run's events on, in place of reading its handle. */
export function partsOf(handle: object) {
  const { feed, sync } = subscriptionOf(handle) as Subscription;
  return { feed, sync, limits: runOf(handle)?.cut?.limits };
}

export class Handle
  extends ReadableStream<HandleEvent>
  implements ExecHandle<JsonValue, string | Uint8Array>
{
  readonly id: string;
  readonly backend: string;
  readonly #run: Run;
  readonly #subscription: Subscription;

  /** `resumed` says that `envelope` may lack the run's first events. */
  constructor(run: Run, envelope: Envelope, resumed: boolean) {
    const subscription = new Subscription(run, envelope, resumed);
    super(subscription, ON_DEMAND);
    this.id = run.id;
    this.backend = run.backend;
    this.#run = run;
    this.#subscription = subscription;
  }

  // A static method would be within an application's reach, through `handle.constructor`.
  static {
    runOf = (handle) => (#run in handle ? handle.#run : undefined);
    subscriptionOf = (handle) => (#run in handle ? handle.#subscription : undefined);
  }

  // Fields, so that both work when they are taken off the handle.
  readonly result = (): Promise<HandleResult> => this.#subscription.result();
  readonly kill = (signal?: KillSignal): Promise<void> => this.#run.kill(signal);

  [Symbol.dispose](): void {
    this.#subscription.dispose();
  }
}

/** The source of a handle's stream. It gives the feed to the stream or to `result()`, whichever asks first. */
class Subscription {
  readonly #run: Run;
  readonly #feed: EventFeed;
  readonly #sync: Envelope["sync"];
  readonly #resumed: boolean;
  #controller: Controller | undefined;
  #reader: EventReader | undefined;
  #result: Promise<HandleResult> | undefined;
  #detached = false;

  constructor(run: Run, envelope: Envelope, resumed: boolean) {
    this.#run = run;
    this.#feed = feedOf(envelope);
    this.#sync = envelope.sync;
    this.#resumed = resumed;
    // Only `result()` waits for the outcome, and nobody has to call it.
    this.#sync?.outcome.catch(() => {});
    if (run.onEnd) this.#feed.whenEnded?.(run.onEnd);
  }

  get feed(): EventFeed {
    return this.#feed;
  }

  get sync(): Envelope["sync"] {
    return this.#sync;
  }

  start(controller: Controller): void {
    this.#controller = controller;
  }

  async pull(controller: Controller): Promise<void> {
    if (this.#result) throw this.#takenError("was already consumed by result()");
    this.#reader ??= new EventReader(this.#run, this.#feed, !this.#resumed);
    try {
      const events = await this.#reader.next();
      if (this.#detached) return;
      if (!events) return this.dispose();
      for (const event of events) controller.enqueue(event);
    } catch (error) {
      if (this.#detached) return;
      this.cancel();
      throw error;
    }
  }

  cancel(): void {
    // A `result()` under way keeps the feed, so that `using` a handle does not spoil the promise it gave.
    if (this.#detached || this.#result) return;
    this.#detached = true;
    this.#reader?.abandon();
    this.#feed.cancel();
  }

  dispose(): void {
    if (this.#detached || this.#result) return;
    this.cancel();
    this.#controller?.close();
  }

  result(): Promise<HandleResult> {
    if (this.#reader) throw this.#takenError("is already streaming");
    this.#result ??=
      this.#detached || this.#resumed ? this.#replay() : collectResult(this.#run, this.#feed, this.#sync);
    return this.#result;
  }

  async #replay(): Promise<HandleResult> {
    // First, so that the replay can take this subscriber's place.
    this.cancel();
    const envelope = await this.#run.replay();
    envelope.sync?.outcome.catch(() => {});
    return collectResult(this.#run, feedOf(envelope), this.#sync ?? envelope.sync);
  }

  #takenError(state: string): Error {
    const message = `The handle of run "${this.#run.id}" ${state}. Get another one from runtime.getExec().`;
    return codedError("ERR_INVALID_STATE", message);
  }
}

type HandleEvent = ExecEvent<JsonValue, string | Uint8Array>;

/** Turns a backend's events into a handle's: decodes output, and saves it if it is long. */
class EventReader {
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
