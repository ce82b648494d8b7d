// The callback form of a task.

import { load } from "../../core/index.js";
import { validateFunction } from "../../shared/validate.js";
import type { Operation } from "./operations.js";
import { run, type Task } from "./tasks.js";

/** Outside the promise's reaction, so that what a callback throws is an uncaught exception. */
function callSoon(callback: (...values: unknown[]) => unknown, values: unknown[]): void {
  load<typeof import("../../shared/ticks.js")>("shared/ticks").nextTick(callback, ...values);
}

/** A wrong argument throws at once. Any other failure is for the callback. */
function start(task: Task<unknown>): Promise<unknown> {
  try {
    return run(task, task.next());
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) throw error;
    return Promise.reject(error);
  }
}

const alone = (result: unknown) => (result === undefined ? [] : [result]);

/** `valuesOf` gives what the callback gets after the `null`. */
export function callbackForm(
  operation: Operation,
  valuesOf: (result: never, args: unknown[]) => unknown[] = alone,
) {
  return (...args: unknown[]): void => {
    const last = args.findLastIndex((argument) => typeof argument === "function");
    const callback = args[last];
    validateFunction(callback, "cb");
    args.length = last;
    start(operation(...args)).then(
      (result) => callSoon(callback, [null, ...valuesOf(result as never, args)]),
      (error) => callSoon(callback, [error]),
    );
  };
}
