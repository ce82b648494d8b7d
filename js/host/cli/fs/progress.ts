import type { Content } from "./tree.js";

const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** Counts what has been copied, on one line of stderr if that is a terminal. */
export class Progress {
  #entries = 0;
  #bytes = 0;
  #drawnAt = 0;

  countEntry(): void {
    this.#entries++;
    this.#draw();
  }

  countBytes(content: Content): Content {
    if (!process.stderr.isTTY) return content;
    if (!(content instanceof Uint8Array)) return this.#counting(content);
    this.#bytes += content.length;
    return content;
  }

  /** Frees the line for a message. */
  clear(): void {
    this.#show("");
  }

  finish(): void {
    this.#show(`Copied ${this.#totals()}\n`);
  }

  async *#counting(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const piece of pieces) {
      this.#bytes += piece.length;
      this.#draw();
      yield piece;
    }
  }

  #draw(): void {
    if (Date.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = Date.now();
    this.#show(`Copying: ${this.#totals()}`);
  }

  #totals(): string {
    const noun = this.#entries === 1 ? "entry" : "entries";
    return `${this.#entries} ${noun}, ${(this.#bytes / 1e6).toFixed(1)} MB`;
  }

  #show(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE + text);
  }
}
