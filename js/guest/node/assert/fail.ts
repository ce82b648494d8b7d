import { isError } from "../../shared/types.js";
import { AssertionError, type Failure } from "./assertion-error.js";
import { format } from "./lazy-inspect.js";

/**
 * Throws for a failed assertion. `given` is what the caller passed after the values: an error to throw,
 * a function that makes the message, or a format and its arguments. `fallback` describes the failure otherwise.
 */
export function fail(failure: Failure, given: unknown[], fallback?: () => string): never {
  const [first] = given;
  if (isError(first)) throw first;
  let message = first;
  if (typeof first === "function") message = first(failure.actual, failure.expected);
  else if (typeof first === "string" && given.length > 1) message = format(...given);
  const error = new AssertionError({ ...failure, message: message ?? fallback?.() });
  error.generatedMessage = !message;
  throw error;
}
