// Checks a guest's input, whatever the kind of schema.

import { flightOf } from "../context.js";
import type { HostCallContext } from "../types.js";
import { type Issue, invalidArguments } from "./issues.js";
import type { Signature } from "./signature.js";
import { harmlessLength, withinTimeLimit } from "./time-limit.js";

/** As Standard Schema has it. */
export interface Verdict {
  readonly value?: unknown;
  readonly issues?: readonly Issue[] | undefined;
}

export interface Parser {
  /** Does what is slow whatever the input, such as compiling. `name` is the function's. */
  prepare(isLarge: boolean, name: string): (input: unknown) => Verdict | PromiseLike<Verdict>;
  /** JSON that shows the schema's keywords, or nothing if some are hidden. */
  outline(): unknown;
  /** Whether it stops at the first issue of a large input. */
  readonly stopsEarly?: boolean;
}

/** Gives the parsed value. */
export type InputCheck = (name: string, input: unknown, context: HostCallContext) => Promise<unknown>;

/** In characters of JSON. */
const LARGE = 65_536;

const TOO_SLOW: Verdict = {
  issues: [{ message: "expected input that can be checked in time (a string may be far from its pattern)" }],
};

export function inputCheck(parser: Parser, signature: Signature): InputCheck {
  let harmless: number | undefined;
  return async (name, input, context) => {
    harmless ??= Math.min(harmlessLength(parser.outline()), parser.stopsEarly ? Infinity : LARGE);
    const { length } = flightOf(context)?.notice.args ?? JSON.stringify(input);
    const parse = parser.prepare(length > LARGE, name);
    const checking = length <= harmless ? parse(input) : withinTimeLimit(() => parse(input), length, context);
    const { value, issues } = (await checking) ?? TOO_SLOW;
    if (issues) throw invalidArguments(name, signature, input, issues);
    return value;
  };
}
