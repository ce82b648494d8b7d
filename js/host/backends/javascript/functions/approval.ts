// Makes a call wait until a person has approved it.

import { types } from "node:util";
import { asBuffer, isBytes } from "../../../base/bytes.js";
import { codedError } from "../../../base/errors.js";
import { isObject } from "../../../base/validate.js";
import { failIfRepeat, flightOf } from "../context.js";
import type { HostCallContext } from "../types.js";

export type NeedsApproval<Input> =
  boolean | ((input: Input, context: HostCallContext) => boolean | PromiseLike<boolean>) | undefined;

/** Gives the input to execute with, once that is allowed. */
export async function approvedInput<Input>(
  name: string,
  input: Input,
  needsApproval: NeedsApproval<Input>,
  context: HostCallContext,
): Promise<Input> {
  const flight = flightOf(context);
  const isNested = flight?.hasReachedTyped;
  if (flight) flight.hasReachedTyped = true;
  const asked = isNested ? undefined : flight?.answered?.payload;
  const wasAsked = isApproval(asked, name);
  if (
    !wasAsked &&
    !(typeof needsApproval === "function" ? await needsApproval(input, context) : needsApproval)
  ) {
    return input;
  }
  if (isNested || (asked !== undefined && !wasAsked)) {
    const why = isNested ? "it has been through another typed function" : "it has waited for something else";
    throw codedError("ERR_INVALID_STATE", `This call of ${name} cannot ask for approval, since ${why}.`);
  }
  if (flight && !flight.notice.journaled) {
    throw codedError(
      "ENOTSUP",
      `${name} needs approval, which only a run with onInterrupt: "replay" can wait for.`,
    );
  }
  const payload = wasAsked ? asked : { type: "approval", name, input: shown(input) };
  const { approved, reason } = Object(await context.interrupt(payload));
  if (approved !== true) {
    const why = typeof reason === "string" && reason !== "" ? `: ${reason}` : ".";
    throw codedError("ERR_NOT_APPROVED", `${name} was not approved${why}`);
  }
  failIfRepeat(context);
  return asShown(name, input, payload.input) as Input;
}

function isApproval(payload: unknown, name: string): payload is { input: unknown } {
  const fields = Object(payload);
  return fields.type === "approval" && fields.name === name && "input" in fields;
}

/** Parsed input may hold what JSON cannot. */
function shown(input: unknown): unknown {
  function replace(this: Record<string, unknown>, key: string, item: unknown): unknown {
    const given = this[key];
    if (isBytes(given)) return asBuffer(given).toString("base64");
    if (types.isMap(item) || types.isSet(item)) return [...item];
    return typeof item === "bigint" ? String(item) : item;
  }
  return JSON.parse(JSON.stringify(input, replace) ?? "null");
}

/** The input is parsed again after the wait, when a default such as a new id or the time comes out differently. */
function asShown(name: string, parsed: unknown, seen: unknown): unknown {
  if (JSON.stringify(shown(parsed)) === JSON.stringify(seen)) return parsed;
  if (types.isDate(parsed) && typeof seen === "string") return new Date(seen);
  if (Array.isArray(parsed) && Array.isArray(seen))
    return seen.map((item, at) => asShown(name, parsed[at], item));
  if (isPlain(parsed) && isObject(seen)) {
    const now = new Map(Object.entries(parsed));
    return Object.fromEntries(
      Object.entries(seen).map(([key, item]) => [key, asShown(name, now.get(key), item)]),
    );
  }
  if (typeof parsed === "bigint" || (isObject(parsed) && !isPlain(parsed))) {
    throw codedError("ERR_NOT_APPROVED", `The input of ${name} no longer parses to what was approved.`);
  }
  return seen;
}

/** Whatever its realm. */
function isPlain(value: unknown): value is object {
  return isObject(value) && Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;
}
