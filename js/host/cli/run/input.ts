// What a run takes from outside: its entry and its argument.

import { createReadStream } from "node:fs";
import type { WorkerJavaScriptBackendOptions } from "../../backends/javascript/types.js";
import { UsageError } from "../../base/command-line.js";
import { codeOf, messageOf } from "../../base/errors.js";
import { causeOf } from "../terminal.js";

const MIB = 1024 * 1024;

/** The backend's defaults suit a server with many runs. Here there is one, and no flag to raise these. */
export const LIMITS = {
  maxSourceBytes: 16 * MIB,
  maxResultBytes: 16 * MIB,
  maxStdinBytes: 32 * MIB,
  maxStdioBytes: 32 * MIB,
  maxCapabilityBytes: 32 * MIB,
  maxCapabilityRequestBytes: 1024 * MIB,
  maxCapabilityResponseBytes: 1024 * MIB,
  maxCapabilityCalls: 1_000_000,
  maxDirectoryEntries: 100_000,
  maxModules: 1024,
} satisfies WorkerJavaScriptBackendOptions;

export interface Entry {
  /** What stacks and messages call it. */
  name: string;
  source: string;
  language: "ts" | undefined;
}

export async function readEntry(operand: string): Promise<Entry> {
  const name = operand === "-" ? "<stdin>" : operand;
  const stream = operand === "-" ? process.stdin : createReadStream(operand);
  const bytes = await readAll(name, stream, LIMITS.maxSourceBytes).catch((error: unknown) => {
    if (!codeOf(error)) throw error;
    throw new UsageError(`Cannot read ${name}: ${causeOf(error)}. Name a module's file, or "-" for stdin.`);
  });
  return { name, source: decode(name, bytes), language: /\.m?ts$/i.test(name) ? "ts" : undefined };
}

function decode(name: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function parseInput(json: string | undefined): unknown {
  try {
    return json === undefined ? undefined : JSON.parse(json);
  } catch (error) {
    throw new UsageError(`--input is not JSON (${messageOf(error)}). Quote it, as in --input '{"n":1}'.`);
  }
}

export async function readAll(
  name: string,
  stream: AsyncIterable<Buffer>,
  maxBytes: number,
): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > maxBytes) throw new Error(`${name} is over the limit of ${maxBytes / MIB} MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
