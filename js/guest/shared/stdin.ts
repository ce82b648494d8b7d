// The run's standard input. `process.stdin` and `node:fs` read it from one position.

import { op } from "../core/index.js";

let unread: Uint8Array | undefined;

/** At most `maxBytes`, and nothing only at the end. */
export function readStdinSync(maxBytes: number): Uint8Array {
  unread ??= op<Uint8Array>("run.stdin");
  const bytes = unread.slice(0, maxBytes);
  unread = unread.subarray(bytes.length);
  return bytes;
}

export async function readStdin(maxBytes: number): Promise<Uint8Array> {
  return readStdinSync(maxBytes);
}
