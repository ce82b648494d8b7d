// `process.nextTick`. The event loop runs these before microtasks, and again after them.

import { apply, intrinsic, load, op } from "../core/index.js";

interface Tick {
  callback: (...args: never[]) => unknown;
  args: unknown[];
  continuation: unknown;
  next: Tick | undefined;
}

const getContinuation = intrinsic("getContinuation");
const setContinuation = intrinsic("setContinuation");

let first: Tick | undefined;
let last: Tick | undefined;

export function requireCallback(callback: unknown): void {
  if (typeof callback === "function") return;
  throw load<typeof import("./errors.js")>("shared/errors").invalidArgType("callback", "Function", callback);
}

export function nextTick<Args extends unknown[]>(callback: (...args: Args) => unknown, ...args: Args): void {
  requireCallback(callback);
  const tick: Tick = { callback: callback as never, args, continuation: getContinuation(), next: undefined };
  if (last) last.next = tick;
  else {
    first = tick;
    op("loop.ticks");
  }
  last = tick;
}

export function runTicks(): void {
  try {
    for (; first; first = first.next) {
      setContinuation(first.continuation);
      apply(first.callback, undefined, first.args);
    }
  } finally {
    setContinuation(undefined);
    first = first?.next;
    if (first) op("loop.ticks");
    else last = undefined;
  }
}
