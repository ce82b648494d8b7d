const NEWLINE = 0x0a;

/** A cursor over the lines of a byte stream. It holds one chunk, however long a line is. */
export class LineCursor {
  /** The offset in the file of the next byte. */
  position: number;
  readonly #chunks: AsyncIterator<Uint8Array>;
  #unread: Uint8Array = new Uint8Array();

  constructor(chunks: AsyncIterable<Uint8Array>, position: number) {
    this.#chunks = chunks[Symbol.asyncIterator]();
    this.position = position;
  }

  async hasMore(): Promise<boolean> {
    while (this.#unread.length === 0) {
      const next = await this.#chunks.next();
      if (next.done) return false;
      this.#unread = next.value;
    }
    return true;
  }

  /** The start of the current line, up to `maxBytes`. The cursor stays in the line. */
  async take(maxBytes: number): Promise<Buffer> {
    const pieces: Uint8Array[] = [];
    let room = maxBytes;
    while (room > 0 && (await this.hasMore())) {
      const window = this.#unread.subarray(0, room);
      const end = window.indexOf(NEWLINE);
      // A copy, since a store may fill the same buffer for its next chunk.
      const piece = Buffer.from(end < 0 ? window : window.subarray(0, end));
      pieces.push(piece);
      this.#advance(piece.length);
      room -= piece.length;
      if (end >= 0) break;
    }
    return Buffer.concat(pieces);
  }

  /** Moves past `count` line ends, and tells how many lines there were. The last needs no end. */
  async skip(count: number): Promise<number> {
    let skipped = 0;
    let isInLine = false;
    while (skipped < count && (await this.hasMore())) {
      let at = 0;
      for (; skipped < count; skipped++) {
        const end = this.#unread.indexOf(NEWLINE, at);
        if (end < 0) break;
        at = end + 1;
      }
      isInLine = skipped < count && at < this.#unread.length;
      this.#advance(isInLine ? this.#unread.length : at);
    }
    return isInLine ? skipped + 1 : skipped;
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  #advance(bytes: number): void {
    this.#unread = this.#unread.subarray(bytes);
    this.position += bytes;
  }
}
