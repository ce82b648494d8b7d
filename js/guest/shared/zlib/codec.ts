// One compressor or decompressor in Rust, driven a step at a time.

import { define, load, op } from "../../core/index.js";
import { view } from "../bytes.js";
import { errors } from "../validate.js";
import type { Settings } from "./options.js";

/** The most that the op takes or gives at once. */
const STEP_BYTES = 1 << 16;

export const NO_FLUSH = 0;
export const NOTHING = new Uint8Array(0);

/** Gives an error of the codec's own the number that goes with its code. */
function withErrno(error: Error & { code?: string }): Error {
  const { constants } = load<typeof import("./constants.js")>("shared/zlib/constants");
  const errno = constants[`${error.code}`.replace(/^ERR__/, "BROTLI_DECODER_")];
  if (errno !== undefined) define(error, "errno", errno);
  return error;
}

export class Codec {
  readonly #settings: Settings;
  #id: number;
  /** How much input it has taken. */
  bytesRead = 0;
  /** Whether the compressed stream ended before the input did. */
  hasLeftover = false;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#id = this.#open();
  }

  /** Yields new arrays of at most `pieceSize` bytes, and does no more work than has been asked for. */
  *convert(input: Uint8Array, flush: number, pieceSize = STEP_BYTES): Generator<Uint8Array, void> {
    const room = Math.min(pieceSize, STEP_BYTES);
    for (let offset = 0; !this.hasLeftover; ) {
      const end = Math.min(offset + STEP_BYTES, input.length);
      const isLast = end === input.length;
      const [output, read] = this.#step(view(input, offset, end), isLast ? flush : NO_FLUSH, room);
      const isDrained = output.length < room;
      offset += read;
      this.bytesRead += read;
      this.hasLeftover = isDrained && offset < end;
      if (output.length > 0) yield output;
      if (this.hasLeftover && this.#settings.rejectsGarbage) {
        const message = "Trailing junk found after the end of the compressed stream";
        throw errors().codedError(TypeError, "ERR_TRAILING_JUNK_AFTER_STREAM_END", message);
      }
      if (isDrained && isLast) return;
    }
  }

  /** Converts until `output` is full or `input` is used up. Gives how much of each it took. */
  convertInto(input: Uint8Array, flush: number, output: Uint8Array): [read: number, written: number] {
    let [offset, written] = [0, 0];
    while (written < output.length) {
      const end = Math.min(offset + STEP_BYTES, input.length);
      const room = Math.min(output.length - written, STEP_BYTES);
      const [piece, read] = this.#step(
        view(input, offset, end),
        end === input.length ? flush : NO_FLUSH,
        room,
      );
      output.set(piece, written);
      offset += read;
      written += piece.length;
      if (piece.length < room && (offset < end || end === input.length)) break;
    }
    this.bytesRead += offset;
    return [offset, written];
  }

  /** Call it before any input, or after a flush. */
  tune(level: number, strategy: number): void {
    op("zlib.tune", this.#id, level, strategy);
  }

  reset(): void {
    this.close();
    this.#id = this.#open();
    this.hasLeftover = false;
  }

  close(): void {
    op("resource.close", this.#id);
  }

  #open(): number {
    const { mode, numbers, dictionary } = this.#settings;
    return op("zlib.open", mode, numbers, dictionary);
  }

  #step(input: Uint8Array, flush: number, room: number): [output: Uint8Array, read: number] {
    try {
      return op("zlib.step", this.#id, input, flush, room);
    } catch (error) {
      throw withErrno(error as Error);
    }
  }
}
