import { define, load } from "../../core/index.js";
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
