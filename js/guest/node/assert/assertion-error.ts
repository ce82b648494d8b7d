import { define, load } from "../../core/index.js";
import { isError } from "../../shared/types.js";
import { validateObject } from "../../shared/validate.js";

export interface Failure {
  actual?: unknown;
  expected?: unknown;
  operator?: string;
  message?: unknown;
  /** The stack starts at this function's caller. */
  stackStartFn?: unknown;
  /** "full" keeps the lines that a long message would skip. */
  diff?: string;
}

const messages = () => load<typeof import("./messages.js")>("node/assert/messages");
const printing = () => load<typeof import("../../shared/inspect.js")>("shared/inspect");

export const inspect = (value: unknown, options?: object) => printing().inspect(value, options);

export class AssertionError extends Error {
  generatedMessage: boolean;
  code = "ERR_ASSERTION";
  actual: unknown;
  expected: unknown;
  operator: string | undefined;

  constructor(options: Failure) {
    validateObject(options, "options");
    const { message } = options;
    super(message === undefined || message === null ? messages().describe(options) : String(message));
    this.generatedMessage = !message;
    this.actual = options.actual;
    this.expected = options.expected;
    this.operator = options.operator;
    define(this, "name", `AssertionError [${this.code}]`, false);
    Error.captureStackTrace(this, options.stackStartFn);
    // Reading the stack fixes its heading, which has the code in it.
    void this.stack;
    this.name = "AssertionError";
  }

  override toString(): string {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  /** The message shows the two values already. */
  [Symbol.for("nodejs.util.inspect.custom")](
    _depth: number,
    options: object,
    inspect: (value: unknown, options: object) => string,
  ): string {
    return inspect(this, { ...options, customInspect: false, depth: 0 });
  }
}

/**
 * Throws for a failed assertion. `given` is what the caller passed after the values: an error to throw,
 * a function that makes the message, or a format and its arguments. `fallback` describes the failure otherwise.
 */
export function fail(failure: Failure, given: unknown[], fallback?: () => string | undefined): never {
  const [first] = given;
  if (isError(first)) throw first;
  let message = first;
  if (typeof first === "function") message = first(failure.actual, failure.expected);
  else if (typeof first === "string" && given.length > 1) message = printing().format(...given);
  const error = new AssertionError({ ...failure, message: message ?? fallback?.() });
  error.generatedMessage = !message;
  throw error;
}
