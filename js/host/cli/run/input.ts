// What a run takes from outside: its entry, its argument and its standard input.

import { createReadStream } from "node:fs";
import { isatty } from "node:tty";
import { codeOf, messageOf } from "../../errors.js";
import type { WorkspaceFs } from "../../fs/types.js";
import { WORKSPACE_ROOT } from "../../paths.js";
import { causeOf } from "../system-error.js";
import { UsageError } from "../usage-error.js";
import { LIMITS, MIB } from "./limits.js";

export interface Entry {
  /** What stacks and messages call it. */
  name: string;
  source: string;
  language: "ts" | undefined;
}

const STDIN = "stdin";
const PATH_IMPORT = /\b(from|import)[\s(]*["'`][./]/;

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

/**
 * A guest gets all of its stdin at the start, and a silent pipe looks just like a slow one.
 * So we wait for stdin only on behalf of code that names it.
 */
export async function stdinForEntry({ source }: Entry): Promise<Uint8Array | undefined> {
  return source.includes(STDIN) ? await readStdin() : undefined;
}

/** The same, for the workspace's modules that the entry may import. */
export async function stdinForImports({ source }: Entry, fs: WorkspaceFs): Promise<Uint8Array | undefined> {
  if (!PATH_IMPORT.test(source)) return undefined;
  const matches = await fs
    .grep(STDIN, WORKSPACE_ROOT, { include: "**/*.{js,mjs,ts,mts}", limit: 1 })
    .catch((error: unknown) => (codeOf(error) === "ENOENT" ? [] : Promise.reject(error)));
  return matches.length > 0 ? await readStdin() : undefined;
}

async function readStdin(): Promise<Uint8Array> {
  if (isatty(0) || process.stdin.readableEnded) return new Uint8Array(0);
  return await readAll(STDIN, process.stdin, LIMITS.maxStdinBytes);
}

async function readAll(name: string, stream: AsyncIterable<Buffer>, maxBytes: number): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > maxBytes) throw new Error(`${name} is over the limit of ${maxBytes / MIB} MiB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
