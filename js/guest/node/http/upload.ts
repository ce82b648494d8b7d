import type { Feed } from "../../web/fetch/body.js";

/** A request's body between the stream that writes it and the exchange that reads it, one chunk at a time. */
export class Upload implements Feed {
  #offered: [chunk: Uint8Array | undefined, done: () => void] | undefined;
  #reader: ((chunk: Uint8Array | undefined) => void) | undefined;
  /** For the chunk that was last read. It is on its way, and free to be changed, at the next read. */
  #done: (() => void) | undefined;
  #isCancelled = false;

  /** `undefined` ends it. */
  write(chunk: Uint8Array | undefined, done: () => void): void {
    if (this.#isCancelled) done();
    else this.#offered = [chunk, done];
    this.#pass();
  }

  read(): Promise<Uint8Array | undefined> {
    this.#finishWrite();
    return new Promise((resolve) => {
      this.#reader = resolve;
      this.#pass();
    });
  }

  cancel(): void {
    const offered = this.#offered;
    this.#isCancelled = true;
    this.#offered = undefined;
    this.#finishWrite();
    offered?.[1]();
  }

  #finishWrite(): void {
    const done = this.#done;
    this.#done = undefined;
    done?.();
  }

  #pass(): void {
    if (!this.#offered || !this.#reader) return;
    const [chunk, done] = this.#offered;
    this.#reader(chunk);
    this.#offered = undefined;
    this.#reader = undefined;
    this.#done = done;
    if (!chunk) this.#finishWrite();
  }
}
