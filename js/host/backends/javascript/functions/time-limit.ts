// Keeps the checking of a guest's input from holding Node's thread.
//
// A linear engine would not do: it refuses lookarounds, and cannot reach the patterns inside a schema library.
// Only `vm` can stop any of them. It starts a thread to do so, which is spared for input that cannot be slow.

import { setTimeout as sleep } from "node:timers/promises";
import type { Context, Script } from "node:vm";
import { hasCode } from "../../../base/errors.js";
import { flightOf } from "../context.js";
import type { HostCallContext } from "../types.js";

/** Of CPU time, for a check of short input. */
const ALLOWED_MS = 25;
const CHARACTERS_PER_MS = 8192;
/** `vm` counts wall time, so a check that got too little of a busy machine is tried again for longer. */
const STRETCHES = [1, 3, 12, 48];
/** Backtracking steps that take a few milliseconds at worst. */
const HARMLESS_STEPS = 1e7;
const REFERENCE = /^\$(ref|dynamicRef|recursiveRef)$/;
const QUICK_FORMAT = /^(date|time|date-time|uuid|int32|int64|float|double)$/;

/**
 * The length of input up to which checking it is surely quick. `outline` is JSON that shows the schema's keywords, if
 * they are known.
 */
export function harmlessLength(outline: unknown): number {
  if (outline === undefined) return 0;
  let length = Number.POSITIVE_INFINITY;
  JSON.stringify(outline, (key, value) => {
    const isText = typeof value === "string";
    if (isText && (REFERENCE.test(key) || (key === "format" && !QUICK_FORMAT.test(value)))) length = 0;
    const patterns =
      key === "patternProperties" ? Object.keys(value ?? {}) : key === "pattern" && isText ? [value] : [];
    for (const pattern of patterns) length = Math.min(length, harmlessFor(pattern));
    return value;
  });
  return length;
}

/** Without a repeated group, the ways to match are at most the product of each part's choices, at each start. */
function harmlessFor(pattern: string): number {
  const bare = pattern.replace(/\\[^1-9k]|\[(?:\\.|[^\]\\])*\]/gs, "x").replaceAll("(?:", "(");
  if (/\)[*+{]|\\/.test(bare)) return 0;
  const loops = bare.match(/[*+]|\{\d+,/g)?.length ?? 0;
  const forks = bare.match(/[?|]/g)?.length ?? 0;
  return (HARMLESS_STEPS / 2 ** forks / pattern.length) ** (1 / (loops + 1));
}

let stopper: { script: Script; scope: Context } | undefined;

function stoppable<Result>(work: () => Result, timeout: number): Result {
  const vm: typeof import("node:vm") = require("node:vm");
  stopper ??= { script: new vm.Script("work()"), scope: vm.createContext() };
  const { script, scope } = stopper;
  scope.work = work;
  try {
    return script.runInContext(scope, { timeout });
  } finally {
    scope.work = undefined;
  }
}

/** When each run may next have input checked. Else its calls, made together, would add up to one long stall. */
const turns = new WeakMap<object, number>();

/** What `work` gives, or `undefined` if it takes too long for input of that `length`. */
export async function withinTimeLimit<Result>(
  work: () => Result,
  length: number,
  context: HostCallContext,
): Promise<Awaited<Result> | undefined> {
  const run = flightOf(context)?.run ?? context;
  const delay = () => (turns.get(run) ?? 0) - performance.now();
  const allowed = ALLOWED_MS + length / CHARACTERS_PER_MS;
  for (const [at, stretch] of STRETCHES.entries()) {
    while (delay() > 0) {
      await sleep(delay());
      context.signal.throwIfAborted();
    }
    const [start, usage] = [performance.now(), process.cpuUsage()];
    try {
      return stoppable(work, Math.ceil(allowed * stretch)) as Awaited<Result>;
    } catch (error) {
      if (!hasCode(error, "ERR_SCRIPT_EXECUTION_TIMEOUT")) throw error;
      // Other threads, such as the collector's, count too, so the first try proves nothing.
      if (at > 0 && process.cpuUsage(usage).user / 1000 >= allowed) break;
    } finally {
      const end = performance.now();
      if (end - start > 2) turns.set(run, end + (end - start));
    }
  }
  return undefined;
}
