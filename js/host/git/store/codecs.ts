// SHA-1 and zlib, straight from the isolate's ops. Loading `node:crypto` and `node:zlib` would cost most of a short call.

import { op } from "runtime:internal";
import { asBuffer } from "../../base/bytes.js";
import { codeOf } from "../../base/errors.js";

/** The most that one op of zlib takes or gives. */
const STEP = 1 << 16;
/** An op copies its input, and cannot be interrupted. */
const PIECE = 1 << 20;
const [NO_FLUSH, FINISH] = [0, 4];

type Part = string | Uint8Array;

function* piecesOf(bytes: Uint8Array): Iterable<Uint8Array> {
  for (let at = 0; at < bytes.length; at += PIECE) yield bytes.subarray(at, at + PIECE);
}

export class Sha1 {
  readonly #state = op<number>("crypto.digestOpen", "sha1");

  update(part: Part): void {
    for (const piece of typeof part === "string" ? [part] : piecesOf(part)) {
      op("crypto.digestUpdate", this.#state, [piece]);
    }
  }

  digest(): Buffer {
    return asBuffer(op("crypto.digestFinish", this.#state, 20));
  }
}

export function sha1(...parts: Part[]): Buffer {
  if (parts.every(({ length }) => length <= PIECE))
    return asBuffer(op("crypto.digest", "sha1", undefined, parts, 20));
  const hash = new Sha1();
  for (const part of parts) hash.update(part);
  return hash.digest();
}

export function crc32(bytes: Uint8Array): number {
  let crc = 0;
  for (const piece of piecesOf(bytes)) crc = op("zlib.crc32", crc, piece);
  return crc;
}

/** Stops at the stream's end, or after `most` bytes of output. `read` is how much input that took. */
function convert(mode: string, settings: number[], input: Uint8Array, most: number) {
  const codec = op<number>("zlib.open", mode, settings);
  const pieces: Uint8Array[] = [];
  let [read, written] = [0, 0];
  try {
    while (written < most) {
      const [end, room] = [Math.min(read + STEP, input.length), Math.min(most - written, STEP)];
      const isLast = end === input.length;
      const step = op<[Uint8Array, number]>(
        "zlib.step",
        codec,
        input.subarray(read, end),
        isLast ? FINISH : NO_FLUSH,
        room,
      );
      pieces.push(step[0]);
      written += step[0].length;
      read += step[1];
      if (step[0].length < room && (isLast || read < end)) break;
    }
  } finally {
    op("resource.close", codec);
  }
  return { bytes: pieces.length === 1 ? asBuffer(pieces[0] as Uint8Array) : Buffer.concat(pieces), read };
}

export function deflate(bytes: Uint8Array): Buffer {
  // Setting up zlib's full tables takes longer than compressing a small file.
  const [windowBits, memoryLevel] = bytes.length < 4096 ? [12, 5] : [15, 8];
  return convert("Deflate", [windowBits, 1, memoryLevel, 0], bytes, bytes.length + (bytes.length >> 2) + 128)
    .bytes;
}

/** Inflates the start of `input`, to at most `most` bytes. Gives `undefined` if it needs more input. */
export function inflate(input: Uint8Array, most: number): { bytes: Buffer; read: number } | undefined {
  try {
    return convert("Inflate", [0], input, most);
  } catch (error) {
    if (codeOf(error) === "Z_BUF_ERROR") return undefined;
    throw error;
  }
}
