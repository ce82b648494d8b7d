// A call that waits, as a model is shown it and repeats it.

import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { isObject } from "../../base/validate.js";
import type { JsonValue, PendingCall } from "../../workspace/runs/types.js";
import { jsonBytes, startThatFits } from "../fit.js";
import { formatSize } from "./output.js";

/** A call that a run waits for. `name` and `input` are `null` if it waits for something other than approval. */
export interface WaitingCall {
  /** The run's. */
  id: string;
  callId: string;
  name: string | null;
  input: JsonValue;
}

/** A model has to write the input out again, without a slip. */
const INPUT_BYTES = 4096;
/** Holds the note that ends a cut value. */
const NOTE_BYTES = 128;

/** Any other payload is the application's own, and may not be meant for a model. */
export function waitingCallOf({ id, callId, payload }: PendingCall): WaitingCall {
  const { type, name, input = null } = (isObject(payload) ? payload : {}) as Record<string, JsonValue>;
  return type === "approval" && typeof name === "string"
    ? { id, callId, name, input }
    : { id, callId, name: null, input: null };
}

/** `call`, with an input that a model can repeat. */
export function abridged(call: WaitingCall): WaitingCall {
  return { ...call, input: abridge(call.input, INPUT_BYTES) };
}

/** Whether `given` has the name and input of `stored`, whole or as a model was shown them. */
export function isSameCall(given: WaitingCall, stored: WaitingCall): boolean {
  if (given.name !== stored.name) return false;
  const readings = [JSON.stringify(given.input ?? null)];
  // Some models send an object as JSON text.
  if (typeof given.input === "string" && typeof stored.input !== "string") readings.push(given.input);
  const forms = [stored.input, abridged(stored).input];
  return readings.some((json) => forms.some((form) => isJsonOf(json, form)));
}

function isJsonOf(json: string, value: JsonValue): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(json), JSON.parse(JSON.stringify(value)));
  } catch {
    return false;
  }
}

/** Cuts the longest parts, so that a long field cannot push a short one out of a person's sight. */
function abridge(value: JsonValue, room: number): JsonValue {
  if (jsonBytes(value) <= room) return value;
  const keys = typeof value === "object" && value !== null ? Object.keys(value) : [];
  const parts = keys.map((key) => {
    const part = (value as Record<string, JsonValue>)[key] as JsonValue;
    return { key, part, size: jsonBytes(part) };
  });
  let left = room - jsonBytes(keys);
  const least = parts.reduce((sum, { size }) => sum + Math.min(size, NOTE_BYTES), 0);
  if (parts.length === 0 || least > left) return cut(value, room);
  for (const [index, entry] of parts.toSorted((one, other) => one.size - other.size).entries()) {
    entry.part = abridge(entry.part, Math.max(Math.floor(left / (parts.length - index)), NOTE_BYTES));
    left -= jsonBytes(entry.part);
  }
  if (Array.isArray(value)) return parts.map(({ part }) => part);
  return Object.fromEntries(parts.map(({ key, part }) => [key, part]));
}

/** The digest ties an approval of the start to all of the value. */
function cut(value: JsonValue, room: number): string {
  const whole = typeof value === "string" ? value : JSON.stringify(value);
  const digest = createHash("sha256").update(whole).digest("hex");
  const note = `[cut from ${formatSize(Buffer.byteLength(whole))}, SHA-256 ${digest}]`;
  return `${startThatFits(whole, room - NOTE_BYTES)}... ${note}`;
}
