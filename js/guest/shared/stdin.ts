// The run's standard input. `process.stdin` and `node:fs` read it from one position.

import { op, request } from "../core/index.js";
import { Hold } from "./hold.js";

/** What a pipe holds. Less is never asked of the gate. */
export const STDIN_CHUNK_BYTES = 1 << 16;
const MAX_READ_BYTES = 2 ** 31;

const reads = new Hold("work");
let unread: Uint8Array = new Uint8Array(0);
let readiness: Promise<void> | undefined;

function take(maxBytes: number, mayWait: boolean): Uint8Array | undefined {
  if (unread.length === 0 && maxBytes > 0) {
    const wanted = Math.min(Math.max(maxBytes, STDIN_CHUNK_BYTES), MAX_READ_BYTES);
    const bytes = op<Uint8Array | undefined>("request", 0, "stdin.read", wanted, mayWait);
    if (!bytes || bytes.length <= maxBytes) return bytes;
    unread = bytes;
  }
  const bytes = unread.slice(0, maxBytes);
  unread = unread.subarray(bytes.length);
  return bytes;
}

/** `undefined` if it would have to wait. */
export const tryStdin = (maxBytes: number) => take(maxBytes, false);

/** Takes nothing and holds nothing, so a reader that gives up meanwhile loses no bytes and keeps no run alive. */
export async function stdinReady(): Promise<void> {
  if (unread.length > 0) return;
  readiness ??= request<void>("stdin.wait").finally(() => {
    readiness = undefined;
  });
  await readiness;
}

/** At most `maxBytes`, and nothing only at the end. */
export function readStdinSync(maxBytes: number): Uint8Array {
  return take(maxBytes, true) as Uint8Array;
}

export async function readStdin(maxBytes: number): Promise<Uint8Array> {
  for (;;) {
    await reads.during(stdinReady());
    const bytes = tryStdin(maxBytes);
    if (bytes) return bytes;
  }
}
