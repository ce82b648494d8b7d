// Random bytes, for both the module and the global.

import { op } from "../../core/index.js";

/** Small requests share one system call. */
const POOL_BYTES = 1024;
const PIECE_BYTES = 1 << 20;
const HEX_DIGITS = "0123456789abcdef";

let pool = new Uint8Array(0);
let used = 0;

export function fillRandom<Bytes extends Uint8Array>(target: Bytes): Bytes {
  const { length } = target;
  if (length > POOL_BYTES / 8) {
    for (let start = 0; start < length; start += PIECE_BYTES) {
      target.set(op<Uint8Array>("crypto.random", Math.min(PIECE_BYTES, length - start)), start);
    }
    return target;
  }
  if (used + length > pool.length) {
    pool = op("crypto.random", POOL_BYTES);
    used = 0;
  }
  for (let index = 0; index < length; index++) target[index] = pool[used++] as number;
  return target;
}

/** Marks 16 bytes with a version and the variant, and writes them out. */
export function formatUuid(bytes: Uint8Array, version: number): string {
  bytes[6] = ((bytes[6] as number) & 0x0f) | (version << 4);
  bytes[8] = ((bytes[8] as number) & 0x3f) | 0x80;
  let text = "";
  for (let index = 0; index < 16; index++) {
    const byte = bytes[index] as number;
    if (index === 4 || index === 6 || index === 8 || index === 10) text += "-";
    text += `${HEX_DIGITS[byte >> 4]}${HEX_DIGITS[byte & 15]}`;
  }
  return text;
}

export const randomUuid = () => formatUuid(fillRandom(new Uint8Array(16)), 4);
