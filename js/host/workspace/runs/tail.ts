import { concatBytes } from "../../base/bytes.js";
import type { OutputLimits } from "./types.js";

const NEWLINE = 0x0a;
const MAX_CONTINUATION_BYTES = 3;

/** The end of a stream that fits the limits. */
export interface KeptEnd {
  bytes: Uint8Array;
  firstLine: number;
  partialLine: boolean;
}

/** Measures a stream, and holds all of it until it is over its limits and only its end after that. */
export class Tail {
  totalBytes = 0;
  readonly #limits: Required<OutputLimits>;
  #chunks: Uint8Array[] = [];
  #heldBytes = 0;
  #newlines = 0;
  #inLine = false;

  constructor(limits: Required<OutputLimits>) {
    this.#limits = limits;
  }

  get totalLines(): number {
    return this.#newlines + (this.#inLine ? 1 : 0);
  }

  get isOver(): boolean {
    return this.totalBytes > this.#limits.maxBytes || this.totalLines > this.#limits.maxLines;
  }

  add(chunk: Uint8Array): void {
    if (chunk.length === 0) return;
    for (let at = chunk.indexOf(NEWLINE); at !== -1; at = chunk.indexOf(NEWLINE, at + 1)) this.#newlines++;
    this.#inLine = chunk[chunk.length - 1] !== NEWLINE;
    this.totalBytes += chunk.length;
    this.#heldBytes += chunk.length;
    this.#chunks.push(chunk);
  }

  /** All that is held: the whole stream, until `trim` has dropped some. */
  held(): Uint8Array {
    return concatBytes(this.#chunks, this.#heldBytes);
  }

  /** Drops what `end` cannot need. It lets twice that gather first, so that copying stays linear. */
  trim(): void {
    // The byte before the last `maxBytes` shows whether they begin a line.
    const needed = this.#limits.maxBytes + 1;
    if (this.#heldBytes <= 2 * needed) return;
    this.#chunks = [this.held().slice(-needed)];
    this.#heldBytes = needed;
  }

  /** The last whole lines that fit, or else the end of the last line. */
  end(): KeptEnd {
    const { maxLines, maxBytes } = this.#limits;
    const held = this.held();
    let start = held.length;
    let lines = 0;
    while (lines < maxLines && start > 0) {
      // The byte before `start` belongs to the line being measured, even if it is a newline.
      const lineStart = start < 2 ? 0 : held.lastIndexOf(NEWLINE, start - 2) + 1;
      if (held.length - lineStart > maxBytes) break;
      start = lineStart;
      lines++;
    }
    if (lines > 0)
      return { bytes: held.slice(start), firstLine: this.totalLines - lines + 1, partialLine: false };
    start = held.length - maxBytes;
    const furthest = start + MAX_CONTINUATION_BYTES;
    while (start < furthest && ((held[start] ?? 0) & 0xc0) === 0x80) start++;
    return { bytes: held.slice(start), firstLine: this.totalLines, partialLine: true };
  }
}
