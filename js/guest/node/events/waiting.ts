// Events as promises and async iterators, from an `EventEmitter` or an `EventTarget`.

import { load } from "../../core/index.js";
import {
  abortErrorOf,
  errors,
  type Signal,
  validateAbortSignal,
  validateFunction,
  validateInteger,
  validateObject,
} from "../../shared/validate.js";
import type { EventEmitter, EventName, Listener } from "./emitter.js";

export type Source = Partial<Pick<EventEmitter, "on" | "once" | "removeListener">> & {
  addEventListener?(name: EventName, listener: Listener, options?: { once: boolean }): void;
  removeEventListener?(name: EventName, listener: Listener): void;
  pause?(): void;
  resume?(): void;
};

export interface OnOptions {
  signal?: Signal;
  close?: EventName[];
  highWaterMark?: number;
  lowWaterMark?: number;
  /** The spellings of Node 20.0, which later versions still take. */
  highWatermark?: number;
  lowWatermark?: number;
}

export function addAbortListener(signal: Signal, listener: () => void): Disposable {
  if (signal === undefined) throw errors().invalidArgType("signal", "AbortSignal", signal);
  validateAbortSignal(signal, "signal");
  validateFunction(listener, "listener");
  if (signal.aborted) load<typeof import("../../web/timers.js")>("web/timers").queueMicrotask(listener);
  else signal.addEventListener("abort", listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

/** An array's own `shift` moves all the other items, once there are many. */
class Queue<Item> {
  #incoming: Item[] = [];
  #outgoing: Item[] = [];

  get length(): number {
    return this.#incoming.length + this.#outgoing.length;
  }

  push(item: Item): void {
    this.#incoming.push(item);
  }

  shift(): Item {
    if (this.#outgoing.length === 0) {
      this.#outgoing = this.#incoming.reverse();
      this.#incoming = [];
    }
    return this.#outgoing.pop() as Item;
  }
}

/** Listeners that are removed together. */
class Subscriptions {
  readonly #removals: (() => void)[] = [];

  add(source: Source, name: EventName, listener: Listener, once = false): void {
    if (typeof source.on === "function") {
      source[once ? "once" : "on"]?.(name, listener);
      this.#removals.push(() => source.removeListener?.(name, listener));
    } else if (typeof source.addEventListener === "function") {
      source.addEventListener(name, listener, { once });
      this.#removals.push(() => source.removeEventListener?.(name, listener));
    } else throw errors().invalidArgType("emitter", "EventEmitter", source);
  }

  /** Hears of an abort, and of "error" from an emitter. On an `EventTarget` that is a name like any other. */
  addFailures(
    source: Source,
    name: EventName,
    signal: Signal | undefined,
    fail: (error: unknown) => void,
  ): void {
    if (name !== "error" && typeof source.on === "function") this.add(source, "error", fail);
    if (signal)
      this.#removals.push(addAbortListener(signal, () => fail(abortErrorOf(signal)))[Symbol.dispose]);
  }

  removeAll(): void {
    for (const remove of this.#removals.splice(0)) remove();
  }
}

function signalOf(options: { signal?: Signal }): Signal | undefined {
  validateObject(options, "options");
  const { signal } = options;
  validateAbortSignal(signal, "options.signal");
  if (signal?.aborted) throw abortErrorOf(signal);
  return signal;
}

export function once(source: Source, name: EventName, options: { signal?: Signal }): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    const signal = signalOf(options);
    const subscriptions = new Subscriptions();
    const onEvent = (...args: unknown[]) => {
      subscriptions.removeAll();
      resolve(args);
    };
    subscriptions.add(source, name, onEvent, true);
    subscriptions.addFailures(source, name, signal, (error) => {
      subscriptions.removeAll();
      reject(error);
    });
  });
}

export function on(source: Source, name: EventName, options: OnOptions): AsyncIterableIterator<unknown[]> {
  return iterate(source, name, options, (...args) => args);
}

/** `toValue` makes what the loop gets from an event's arguments, and `weigh` says what that counts toward the marks. */
export function iterate<Value>(
  source: Source,
  name: EventName,
  options: OnOptions,
  toValue: (...args: unknown[]) => Value,
  weigh: (value: Value) => number = () => 1,
): AsyncIterableIterator<Value> {
  const signal = signalOf(options);
  const high = options.highWaterMark ?? options.highWatermark ?? Number.MAX_SAFE_INTEGER;
  const low = options.lowWaterMark ?? options.lowWatermark ?? 1;
  validateInteger(high, "options.highWaterMark", 1);
  validateInteger(low, "options.lowWaterMark", 1);

  type Step = IteratorResult<Value, undefined>;
  const unread = new Queue<Value>();
  const readers: { resolve(step: Step): void; reject(error: unknown): void }[] = [];
  const subscriptions = new Subscriptions();
  let failure: { error: unknown } | undefined;
  let backlog = 0;
  let isPaused = false;
  let isClosed = false;

  function close(): Promise<Step> {
    subscriptions.removeAll();
    isClosed = true;
    for (const reader of readers.splice(0)) reader.resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  }

  function fail(error: unknown): void {
    if (readers.length > 0) readers.shift()?.reject(error);
    else failure = { error };
    close();
  }

  subscriptions.add(source, name, (...args: unknown[]) => {
    const value = toValue(...args);
    if (readers.length > 0) readers.shift()?.resolve({ value, done: false });
    else {
      unread.push(value);
      backlog += weigh(value);
    }
    if (backlog > high && !isPaused) {
      isPaused = true;
      source.pause?.();
    }
  });
  subscriptions.addFailures(source, name, signal, fail);
  for (const closing of options.close ?? []) subscriptions.add(source, closing, close);

  const iterator = {
    next(): Promise<Step> {
      const step = unread.length > 0 ? { value: unread.shift(), done: false as const } : undefined;
      if (step) backlog -= weigh(step.value);
      if (isPaused && backlog < low) {
        isPaused = false;
        source.resume?.();
      }
      if (step) return Promise.resolve(step);
      if (failure) {
        const { error } = failure;
        failure = undefined;
        return Promise.reject(error);
      }
      return isClosed ? close() : new Promise((resolve, reject) => readers.push({ resolve, reject }));
    },
    return: close,
    throw(error: unknown): Promise<Step> {
      if (!(error instanceof Error))
        throw errors().invalidArgType("EventEmitter.AsyncIterator", "Error", error);
      fail(error);
      return close();
    },
    [Symbol.asyncIterator]: () => iterator,
  };
  return iterator;
}
