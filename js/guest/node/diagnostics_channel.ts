import { apply } from "../core/index.js";
import { runInScope, scopeOf } from "../shared/scope.js";
import { errors, validateFunction } from "../shared/validate.js";
import {
  type Callback,
  Channel,
  channel,
  channels,
  type Name,
  type Subscriber,
} from "./diagnostics_channel/channel.js";

type Context = { result?: unknown; error?: unknown };
type Source = string | Record<string, Channel>;

/** A channel for each event in an operation's life. */
class ChannelGroup {
  declare readonly start: Channel;
  declare readonly end: Channel;
  readonly #channels = new Map<string, Channel>();

  constructor(source: Source, events: string[]) {
    if (typeof source !== "string" && (typeof source !== "object" || source === null)) {
      throw errors().invalidArgType("nameOrChannels", ["string", "object", "TracingChannel"], source);
    }
    for (const event of events) {
      const value = typeof source === "string" ? channel(`tracing:${source}:${event}`) : source[event];
      if (!(value instanceof Channel))
        throw errors().invalidArgType(`nameOrChannels.${event}`, "Channel", value);
      this.#channels.set(event, value);
      Object.defineProperty(this, event, { value });
    }
  }

  get hasSubscribers(): boolean {
    return [...this.#channels.values()].some((member) => member.hasSubscribers);
  }

  subscribe(handlers: Record<string, Subscriber | undefined>): void {
    for (const [event, member] of this.#channels) if (handlers[event]) member.subscribe(handlers[event]);
  }

  unsubscribe(handlers: Record<string, Subscriber | undefined>): boolean {
    return [...this.#channels]
      .map(([event, member]) => !handlers[event] || member.unsubscribe(handlers[event]))
      .every(Boolean);
  }
}

/** Publishes to `start` now and to `end` on disposal, with the stores of `start` in force for both. */
function spanOf(start: Channel, end: Channel, context: unknown) {
  const stores = start.withStoreScope(context);
  return scopeOf(() => {
    end.publish(context);
    stores.dispose();
  });
}

class BoundedChannel extends ChannelGroup {
  constructor(source: Source) {
    super(source, ["start", "end"]);
  }

  withScope(context: object = {}) {
    return spanOf(this.start, this.end, context);
  }

  run(context: object | undefined, fn: Callback, thisArg?: unknown, ...args: unknown[]): unknown {
    return runInScope(this.withScope(context), fn, thisArg, args);
  }
}

class TracingChannel extends ChannelGroup {
  declare readonly asyncStart: Channel;
  declare readonly asyncEnd: Channel;
  declare readonly error: Channel;

  constructor(source: Source) {
    super(source, ["start", "end", "asyncStart", "asyncEnd", "error"]);
  }

  #report(context: Context, error: unknown): void {
    context.error = error;
    this.error.publish(context);
  }

  #trace(context: Context, act: () => unknown): unknown {
    const span = spanOf(this.start, this.end, context);
    try {
      return act();
    } catch (error) {
      this.#report(context, error);
      throw error;
    } finally {
      span.dispose();
    }
  }

  traceSync(fn: Callback, context: Context = {}, thisArg?: unknown, ...args: unknown[]): unknown {
    if (!this.hasSubscribers) return apply(fn, thisArg, args);
    return this.#trace(context, () => {
      context.result = apply(fn, thisArg, args);
      return context.result;
    });
  }

  tracePromise(fn: Callback, context: Context = {}, thisArg?: unknown, ...args: unknown[]): unknown {
    if (!this.hasSubscribers) return apply(fn, thisArg, args);
    const settle = () => spanOf(this.asyncStart, this.asyncEnd, context).dispose();
    return this.#trace(context, () =>
      Promise.resolve(apply(fn, thisArg, args)).then(
        (result) => {
          context.result = result;
          settle();
          return result;
        },
        (error) => {
          this.#report(context, error);
          settle();
          throw error;
        },
      ),
    );
  }

  traceCallback(fn: Callback, position = -1, context: Context = {}, thisArg?: unknown, ...args: unknown[]) {
    if (!this.hasSubscribers) return apply(fn, thisArg, args);
    const callback = args.at(position);
    validateFunction(callback, "callback");
    const tracer = this;
    args.splice(position, 1, function (this: unknown, ...results: unknown[]) {
      if (results[0]) tracer.#report(context, results[0]);
      else context.result = results[1];
      return runInScope(spanOf(tracer.asyncStart, tracer.asyncEnd, context), callback, this, results);
    });
    return this.#trace(context, () => apply(fn, thisArg, args));
  }
}

export default {
  Channel,
  BoundedChannel,
  channel,
  hasSubscribers: (name: Name) => channels.get(name)?.hasSubscribers ?? false,
  subscribe: (name: Name, subscription: Subscriber) => channel(name).subscribe(subscription),
  unsubscribe: (name: Name, subscription: Subscriber) => channel(name).unsubscribe(subscription),
  boundedChannel: (source: Source) => new BoundedChannel(source),
  tracingChannel: (source: Source) => new TracingChannel(source),
};
