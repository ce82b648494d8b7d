// Timers live on the guest's heap, so they count against its memory. Rust knows only the next due time.

import { apply, defineProperty, fail, intrinsic, load, op, table } from "../core/index.js";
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

function schedule(entry: Entry): void {
  unschedule(entry);
  entry.due = op<number>("loop.now") + entry.delay;
  entry.order = ++lastOrder;
  place(entry, size++);
  announce();
}

function clear(entry: Entry | undefined): void {
  if (!entry) return;
  entry.isCleared = true;
  delete byId[entry.id];
  unschedule(entry);
  announce();
}

let entryOf: (handle: unknown) => Entry | undefined;

/** A run ends when its value settles, so `ref` and `unref` change nothing but what `hasRef` says. */
class Handle {
  readonly #entry: Entry;
  #hasRef = true;

  static {
    entryOf = (handle) => {
      if (typeof handle === "number" || typeof handle === "string") return byId[handle];
      return typeof handle === "object" && handle !== null && #entry in handle ? handle.#entry : undefined;
    };
  }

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
      due: 0,
      order: 0,
      index: -1,
      id: 0,
    };
    schedule(this.#entry);
  }

  ref(): this {
    this.#hasRef = true;
    return this;
  }

  unref(): this {
    this.#hasRef = false;
    return this;
  }

  hasRef(): boolean {
    return this.#hasRef;
  }

  [Symbol.dispose](): void {
    clear(this.#entry);
  }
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

/** Runs the first timer. The event loop calls this when it is due, and runs microtasks before the next. */
export function runDueTimer(): void {
  announced = undefined;
  if (size === 0) return;
  const entry = at(0);
  if (entry.repeats) schedule(entry);
  else {
    unschedule(entry);
    delete byId[entry.id];
    announce();
  }
  setContinuation(entry.continuation);
  try {
    apply(entry.callback, entry.handle, entry.args);
  } finally {
    setContinuation(undefined);
  }
}
