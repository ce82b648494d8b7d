import type { BackendEvent, Envelope } from "./backend-types.js";

/** A run's events without a web stream, which costs more to build than a short run does. */
export interface EventFeed {
  /** The next batch, or `undefined` at the end. Rejects on failure. One call is pending at most. */
  next(): Promise<readonly BackendEvent[] | undefined>;
  /** Unsubscribes. A pending `next` must still settle. */
  cancel(): void;
  /** Calls `listener` once the run has ended, even if the feed is unread or cancelled. Lets go of a `signal` early. */
  whenEnded?(listener: () => void): void;
  /** Has the feed end when the run is put aside to wait, with an exit event that has `waiting`. */
  endAtWait?: (() => void) | undefined;
  /** For a feed that starts at the tail, the `seq` before its first event. */
  readonly startsAfter?: number | undefined;
}

// A key and not a WeakMap, which the collector pays for on every run.
const FEED = Symbol("feed");

interface Source {
  feed: EventFeed;
  stream?: ReadableStream<BackendEvent>;
}

type FeedEnvelope = Envelope & { [FEED]?: Source };

// An own, enumerable accessor, so that a backend that wraps ours can spread the envelope.
const LAZY_EVENTS: PropertyDescriptor & ThisType<Required<FeedEnvelope>> = {
  enumerable: true,
  configurable: true,
  get() {
    this[FEED].stream ??= streamOf(this[FEED].feed);
    return this[FEED].stream;
  },
  set(stream: ReadableStream<BackendEvent>) {
    this[FEED].stream = stream;
  },
};

/** An envelope whose `events` stream is built only if someone asks for it. */
export function envelopeOf(id: string, feed: EventFeed): Envelope {
  const envelope = { id } as FeedEnvelope;
  envelope[FEED] = { feed };
  return Object.defineProperty(envelope, "events", LAZY_EVENTS);
}

/** The feed that `envelope` was made from, or else one that reads its `events`. */
export function feedOf(envelope: Envelope): EventFeed {
  const source = (envelope as FeedEnvelope)[FEED];
  if (source && !source.stream) return source.feed;
  const reader = envelope.events.getReader();
  return {
    next: () => reader.read().then(({ done, value }) => (done ? undefined : [value])),
    // A stream that has failed refuses to be cancelled, and has no subscriber left to remove.
    cancel: () => void reader.cancel().catch(() => {}),
  };
}

/** A stream that takes nothing from `feed` before it is read. */
function streamOf(feed: EventFeed): ReadableStream<BackendEvent> {
  let cancelled = false;
  return new ReadableStream<BackendEvent>(
    {
      async pull(controller) {
        let batch = await feed.next();
        while (batch?.length === 0 && !cancelled) batch = await feed.next();
        if (cancelled) return;
        if (!batch) return controller.close();
        for (const event of batch) controller.enqueue(event);
      },
      cancel() {
        cancelled = true;
        feed.cancel();
      },
    },
    { highWaterMark: 0 },
  );
}
