// Starting and stopping a worker through the gate, for the global `Worker` and for `node:worker_threads`.

import { define, type OpArgument, op, request } from "../../core/index.js";
import * as endpoint from "./endpoint.js";

/** What ended a worker, as the gate reports it. */
type Failure = [name: string, message: string, code: string | undefined, stack: string | undefined];

const CLASSES = [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

let liveWorkers = 0;

function rebuild([name, message, code, stack]: Failure): Error {
  const error = new (CLASSES.find((Class) => Class.name === name) ?? Error)(message);
  if (error.name !== name) define(error, "name", name, false);
  if (code !== undefined) define(error, "code", code);
  define(error, "stack", stack ?? `${name}: ${message}`, false);
  return error;
}

/** Resolves once the worker has ended, with its exit code or with why it failed. `farPort` becomes its own. */
export async function launch(options: OpArgument[], farPort: number): Promise<number | Error> {
  endpoint.release(farPort);
  op("memory.reclaim");
  op("loop.workers", ++liveWorkers);
  try {
    const ending = (await request<Failure | number | undefined>("worker.start", options, farPort)) ?? 0;
    return typeof ending === "number" ? ending : rebuild(ending);
  } catch (refusal) {
    return refusal as Error;
  } finally {
    op("loop.workers", --liveWorkers);
  }
}

/** Refused only when the run is ending. */
export function stop(farPort: number): Promise<unknown> {
  return request("worker.stop", farPort).catch(() => {});
}
