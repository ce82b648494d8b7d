// What a run takes from outside: its entry and its argument.

import { createReadStream } from "node:fs";
import { DEFAULT_LIMITS } from "../../backends/javascript/options.js";
import { UsageError } from "../../base/command-line.js";
import { causeOf, codeOf, messageOf } from "../../base/errors.js";

export interface Entry {
  /** What stacks and messages call it. */
  name: string;
  source: string;
  language: "ts" | undefined;
}

export async function readEntry(operand: string): Promise<Entry> {
  const name = operand === "-" ? "<stdin>" : operand;
  const stream = operand === "-" ? process.stdin : createReadStream(operand);
  const bytes = await readAll(name, stream, DEFAULT_LIMITS.maxSourceBytes).catch((error: unknown) => {
    if (!codeOf(error)) throw error;
    throw new UsageError(`Cannot read ${name}: ${causeOf(error)}. Name a program's file, or "-" for stdin.`);
  });
  return { name, source: decode(name, bytes), language: /\.[cm]?ts$/i.test(name) ? "ts" : undefined };
}

function decode(name: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function parseJson(flag: string, json: string | undefined, example: string): unknown {
  try {
    return json === undefined ? undefined : JSON.parse(json);
  } catch (error) {
    throw new UsageError(`${flag} is not JSON (${messageOf(error)}). Quote it, as in ${flag} '${example}'.`);
  }
}

async function readAll(name: string, stream: AsyncIterable<Buffer>, maxBytes: number): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > maxBytes) throw new Error(`${name} is over the limit of ${maxBytes / 2 ** 20} MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
