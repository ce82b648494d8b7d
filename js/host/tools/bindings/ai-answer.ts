// Turns the output of an AI SDK tool into what a guest gets.

import { randomUUID } from "node:crypto";
import { types } from "node:util";
import type { JsonValue } from "../../workspace/runs/types.js";
import type { ToolAnswer } from "../module.js";

/** What `toModelOutput` returns. */
export interface ModelOutput {
  type: string;
  value?: unknown;
  reason?: string;
}

interface Part {
  type: string;
  text?: string;
  mediaType?: string;
}

/** `shown` is the tool's own account of `output` for a model, if it gives one. */
export function answerOf(output: unknown, shown: ModelOutput | undefined): ToolAnswer {
  // A tool of an MCP server reports failure with `isError`.
  const { error, isError, structuredContent } = Object(output);
  const ownText = typeof error === "string" ? error : typeof output === "string" ? output : undefined;
  return {
    text: shown ? textOf(shown) : (ownText ?? jsonText(output)),
    details: plainData(output),
    ...(structuredContent !== undefined && { structuredContent: plainData(structuredContent) }),
    isError:
      typeof error === "string" || isError === true || /^(error-|execution-denied)/.test(shown?.type ?? ""),
  };
}

function textOf({ type, value, reason = "The call was denied." }: ModelOutput): string {
  if (type === "execution-denied") return reason;
  if (type === "content") return (value as Part[]).map(partText).join("\n");
  return type.endsWith("text") ? String(value) : jsonText(value);
}

function partText({ type, text = "", mediaType }: Part): string {
  if (type === "text") return text;
  return mediaType ? `[${mediaType.startsWith("image") ? "image" : "file"}: ${mediaType}]` : `[${type}]`;
}

const jsonText = (value: unknown) => stringify(value, (bytes) => `[${bytes.length} bytes]`);

/** `value` as JSON would carry it, except that bytes stay bytes. */
function plainData(value: unknown): JsonValue {
  const held = new Map<unknown, Uint8Array>();
  const json = stringify(value, (bytes) => {
    const ticket = randomUUID();
    held.set(ticket, bytes);
    return ticket;
  });
  return JSON.parse(json, held.size > 0 ? (_, item) => held.get(item) ?? item : undefined);
}

function stringify(value: unknown, standIn: (bytes: Uint8Array) => string): string {
  function replace(this: Record<string, unknown>, key: string, item: unknown): unknown {
    // `item` has been through `toJSON`, which a Buffer has.
    const given = this[key];
    if (types.isAnyArrayBuffer(given)) return standIn(new Uint8Array(given));
    if (types.isUint8Array(given) || types.isDataView(given)) {
      return standIn(new Uint8Array(given.buffer, given.byteOffset, given.byteLength));
    }
    return types.isTypedArray(given) ? [...given] : item;
  }
  return JSON.stringify(value, replace) ?? "null";
}
