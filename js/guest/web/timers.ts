// Timers live on the guest's heap, so they count against its memory. Rust knows only the next due time.

import { apply, defineProperty, fail, intrinsic, load, op, table } from "../core/index.js";
import { Hold } from "../shared/hold.js";
import { requireCallback } from "../shared/ticks.js";

type Callback = (...args: never[]) => unknown;

const MAX_DELAY_MS = 2 ** 31 - 1;

const getContinuation = intrinsic("getContinuation");
const setContinuation = intrinsic("setContinuation");

interface Entry {
  handle: object;
  callback: Callback;
  args: unknown[];
  continuation: unknown;
  delay: number;
  repeats: boolean;
  isCleared: boolean;
  /** Whether it has yet to fire. */
  isPending: boolean;
  hasRef: boolean;
  /** The next of the immediates. */
  next: Entry | undefined;
  due: number;
  order: number;
  /** Its place in the heap, or -1. */
  index: number;
  /** Given only once the guest has asked for a number. */
  id: number;
}

/** A binary min-heap by due time, then by the order of scheduling. */
const heap = table<Entry>() as Record<number, Entry>;
const byId = table<Entry>();
let size = 0;
let lastOrder = 0;
let lastId = 0;
let announced: number | undefined;
/** The interval whose callback is running. */
let repeating: Entry | undefined;

let firstImmediate: Entry | undefined;
let lastImmediate: Entry | undefined;

/** Open once for each entry that is pending and referenced. */
const timersHold = new Hold("script");
const reportsHold = new Hold("work");

const precedes = (a: Entry, b: Entry) => a.due < b.due || (a.due === b.due && a.order < b.order);
const at = (index: number) => heap[index] as Entry;

/** Puts `entry` where it belongs, starting from the free place `index`. */
function place(entry: Entry, index: number): void {
  let free = index;
  const fillFrom = (other: number) => {
    heap[free] = at(other);
    at(free).index = free;
    free = other;
  };
  while (free > 0 && precedes(entry, at((free - 1) >> 1))) fillFrom((free - 1) >> 1);
  for (let child = 2 * free + 1; child < size; child = 2 * free + 1) {
    if (child + 1 < size && precedes(at(child + 1), at(child))) child++;
    if (!precedes(at(child), entry)) break;
    fillFrom(child);
  }
  heap[free] = entry;
  entry.index = free;
}

function unschedule(entry: Entry): void {
  if (entry.index === -1) return;
  const moved = at(--size);
  delete heap[size];
  if (moved !== entry) place(moved, entry.index);
  entry.index = -1;
}

function announce(): void {
  const due = size > 0 ? at(0).due : undefined;
  if (due !== announced) op("loop.timer", due);
  announced = due;
}

function setState(entry: Entry, isPending: boolean, hasRef: boolean): void {
  if (isPending && hasRef) timersHold.open();
  if (entry.isPending && entry.hasRef) timersHold.close();
  entry.isPending = isPending;
  entry.hasRef = hasRef;
}

function schedule(entry: Entry, due = op<number>("loop.now") + entry.delay): void {
  unschedule(entry);
  entry.due = due;
  entry.order = ++lastOrder;
  place(entry, size++);
  setState(entry, true, entry.hasRef);
  // Node keeps one list for each delay, which an interval joins again after its callback.
  if (repeating?.delay === entry.delay && repeating !== entry && repeating.isPending)
    schedule(repeating, due);
  announce();
}

function clear(entry: Entry | undefined): void {
  if (!entry) return;
  entry.isCleared = true;
  delete byId[entry.id];
  unschedule(entry);
  setState(entry, false, entry.hasRef);
  announce();
}

let entryOf: (handle: unknown) => Entry | undefined;

class Handle {
  readonly #entry: Entry;

  static {
    entryOf = (handle) => {
      if (typeof handle === "number" || typeof handle === "string") return byId[handle];
      return typeof handle === "object" && handle !== null && #entry in handle ? handle.#entry : undefined;
    };
  }

  /** A delay of 0 makes an immediate. */
  constructor(callback: Callback, args: unknown[], delay: number, repeats: boolean) {
    requireCallback(callback);
    const continuation = getContinuation();
    this.#entry = {
      handle: this,
      callback,
      args,
      continuation,
      delay,
      repeats,
      isCleared: false,
      isPending: false,
      hasRef: true,
      next: undefined,
      due: 0,
      order: 0,
      index: -1,
      id: 0,
    };
    if (delay > 0) schedule(this.#entry);
    else queueImmediate(this.#entry);
  }

  ref(): this {
    setState(this.#entry, this.#entry.isPending, true);
    return this;
  }

  unref(): this {
    setState(this.#entry, this.#entry.isPending, false);
    return this;
  }

  hasRef(): boolean {
    return this.#entry.hasRef;
  }

  [Symbol.dispose](): void {
    clear(this.#entry);
  }
}

function queueImmediate(entry: Entry): void {
  if (lastImmediate) lastImmediate.next = entry;
  else firstImmediate = entry;
  lastImmediate = entry;
  setState(entry, true, true);
  op("loop.immediate");
}

class Immediate extends Handle {}

class Timeout extends Handle {
  refresh(): this {
    const entry = entryOf(this) as Entry;
    if (!entry.isCleared) schedule(entry);
    return this;
  }

  close(): this {
    clear(entryOf(this));
    return this;
  }

  [Symbol.toPrimitive](): number {
    const entry = entryOf(this) as Entry;
    entry.id ||= ++lastId;
    if (entry.index !== -1 || (entry.repeats && !entry.isCleared)) byId[entry.id] = entry;
    return entry.id;
  }
}

/** As in Node, a delay that is missing or out of range is 1 ms. */
function delayOf(given: unknown): number {
  const delay = (given as number) * 1;
  return delay >= 1 && delay <= MAX_DELAY_MS ? delay | 0 : 1;
}

export function setTimeout<Args extends unknown[]>(
  callback: (...args: Args) => unknown,
  delay?: number,
  ...args: Args
): Timeout {
  return new Timeout(callback as never, args, delayOf(delay), false);
}

export function setInterval<Args extends unknown[]>(
  callback: (...args: Args) => unknown,
  delay?: number,
  ...args: Args
): Timeout {
  return new Timeout(callback as never, args, delayOf(delay), true);
}

export function setImmediate<Args extends unknown[]>(
  callback: (...args: Args) => unknown,
  ...args: Args
): Immediate {
  return new Immediate(callback as never, args, 0, false);
}

/** For the outcome of work that Node would do off its thread, which a run waits for as it does for a file. */
export function reportSoon(report: () => unknown): void {
  reportsHold.open();
  setImmediate(() => {
    reportsHold.close();
    report();
  });
}

for (const start of [setTimeout, setImmediate]) {
  const name = start === setTimeout ? "setTimeout" : "setImmediate";
  defineProperty(start, Symbol.for("nodejs.util.promisify.custom"), {
    enumerable: true,
    get: () => load<typeof import("../node/timers/promises.js")>("node/timers/promises").default[name],
  });
}

export function clearTimeout(timer: unknown): void {
  clear(entryOf(timer));
}

export function clearInterval(timer: unknown): void {
  clear(entryOf(timer));
}

export function clearImmediate(immediate: unknown): void {
  clear(entryOf(immediate));
}

export function queueMicrotask(callback: () => unknown): void {
  requireCallback(callback);
  (async () => {
    await undefined;
    try {
      callback();
    } catch (error) {
      fail(error);
    }
  })();
}

function fire(entry: Entry): void {
  setContinuation(entry.continuation);
  try {
    apply(entry.callback, entry.handle, entry.args);
  } catch (error) {
    // Here, so that a listener has the timer's async context.
    fail(error);
  } finally {
    setContinuation(undefined);
  }
}

/** Runs the first timer. The event loop calls this when it is due, and runs microtasks before the next. */
export function runDueTimer(): void {
  announced = undefined;
  if (size === 0) return;
  const entry = at(0);
  if (entry.repeats) {
    schedule(entry);
    repeating = entry;
  } else {
    unschedule(entry);
    delete byId[entry.id];
    setState(entry, false, entry.hasRef);
    announce();
  }
  fire(entry);
  repeating = undefined;
}

/** The event loop calls this once for each immediate that was set, cleared or not. */
export function runImmediate(): void {
  const entry = firstImmediate;
  if (!entry) return;
  firstImmediate = entry.next;
  entry.next = undefined;
  if (!firstImmediate) lastImmediate = undefined;
  if (entry.isCleared) return;
  setState(entry, false, false);
  fire(entry);
}
