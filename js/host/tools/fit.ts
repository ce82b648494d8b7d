// Keeps a result to what a model can hold. Sizes are those of JSON, where a control character takes six bytes.

import { startWithin } from "../base/bytes.js";
import { messageOf } from "../base/errors.js";
import type { ToolFailure } from "./definition.js";

/** For the bulk of one result. Common clients refuse over 25,000 tokens. */
export const RESULT_BYTES = 64 * 1024;

const ECHO_BYTES = 4096;

export const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value));

/** The start of `text`, within `maxBytes` as it is and `maxJsonBytes` once escaped. */
export function startThatFits(text: string, maxBytes: number, maxJsonBytes = maxBytes): string {
  let kept = startWithin(text, maxBytes);
  for (;;) {
    const size = jsonBytes(kept) - '""'.length;
    if (size <= maxJsonBytes) return kept;
    kept = startWithin(kept, Math.floor((Buffer.byteLength(kept) * maxJsonBytes) / size));
  }
}

/** The first of `items` that fit in `maxBytes` together, and at least one, so that paging goes on. */
export function firstThatFit<Item>(items: Iterable<Item>, maxBytes: number): Item[] {
  const kept: Item[] = [];
  let room = maxBytes;
  for (const item of items) {
    room -= jsonBytes(item) + 1;
    if (room < 0 && kept.length > 0) break;
    kept.push(item);
  }
  return kept;
}

/** Text that repeats a model's input, which can have any length. */
export function echo(text: string): string {
  const kept = startThatFits(text, ECHO_BYTES);
  return kept.length < text.length ? `${kept}... (truncated)` : text;
}

export const failureOf = (error: unknown): ToolFailure => ({ error: echo(messageOf(error)) });
