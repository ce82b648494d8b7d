// What keeps the event loop going, as a handle does in Node.

import { op } from "../core/index.js";

/**
 * Holds the loop while it is open and referenced. Any hold keeps a script alive. One for `"work"` also
 * keeps a run whose default export has settled.
 */
export class Hold {
  readonly #isWork: boolean;
  #opened = 0;
  #hasRef = true;

  constructor(kind: "work" | "script") {
    this.#isWork = kind === "work";
  }

  get hasRef(): boolean {
    return this.#hasRef;
  }

  set hasRef(hasRef: boolean) {
    this.#change(this.#opened, hasRef);
  }

  /** It stays open until `close` has been called as often. */
  open(): void {
    this.#change(this.#opened + 1, this.#hasRef);
  }

  close(): void {
    if (this.#opened > 0) this.#change(this.#opened - 1, this.#hasRef);
  }

  async during<Value>(promise: Promise<Value>): Promise<Value> {
    this.open();
    try {
      return await promise;
    } finally {
      this.close();
    }
  }

  #change(opened: number, hasRef: boolean): void {
    const holds = opened > 0 && hasRef;
    if (holds !== (this.#opened > 0 && this.#hasRef)) op("loop.hold", this.#isWork, holds ? 1 : -1);
    this.#opened = opened;
    this.#hasRef = hasRef;
  }
}
