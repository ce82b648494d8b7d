// What the addon throws belongs to Node's main realm. The application gets an error made in its own.

import { messageOf } from "../base/errors.js";
import type { Failure } from "./generated.js";

const CLASSES: Record<string, ErrorConstructor | undefined> = { RangeError, SyntaxError, TypeError };

export function errorFrom({ name, message, code, path, paths }: Failure): Error {
  const error = new (CLASSES[name] ?? Error)(message);
  // Not enumerable, like the name of any other error.
  if (error.name !== name) {
    Object.defineProperty(error, "name", { value: name, writable: true, configurable: true });
  }
  const hasPath = Boolean(path) || name === "WorkspaceFsError";
  return Object.assign(error, code && { code }, hasPath && { path }, paths && { paths: [...paths] });
}

/** Wraps a synchronous call of the addon. */
export function attempt<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (thrown) {
    throw errorFrom(failureOf(thrown));
  }
}

/** Wraps a promise of the addon. */
export async function awaited<Result>(work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (thrown) {
    throw errorFrom(failureOf(thrown));
  }
}

/** An error of napi's own carries none. */
export function failureOf(thrown: unknown): Failure {
  return (thrown as { failure?: Failure }).failure ?? { name: "Error", message: messageOf(thrown) };
}
