import { nextTick } from "../../shared/ticks.js";
import { errors, type Signal, validateInteger } from "../../shared/validate.js";
import { CLEAR_DOWN, clearing, moving, placing } from "./cursor.js";
import { type Arguments, ASK, LineReader, type Output } from "./interface.js";

class Interface extends LineReader {
  question(query: string, options?: { signal?: Signal }): Promise<string> {
    return new Promise((resolve, reject) => this[ASK](query, options?.signal, resolve, reject));
  }
}

/** Collects movements of the cursor, and writes them together. */
class Readline {
  readonly #output: Output;
  readonly #autoCommit: boolean;
  #pending = "";

  constructor(output: Output, options?: { autoCommit?: boolean }) {
    if (typeof output?.write !== "function") throw errors().invalidArgType("stream", "Writable", output);
    this.#output = output;
    this.#autoCommit = options?.autoCommit ?? false;
  }

  #add(sequence: string): this {
    if (this.#autoCommit) nextTick(() => this.#output.write(sequence));
    else this.#pending += sequence;
    return this;
  }

  cursorTo(x: number, y?: number): this {
    validateInteger(x, "x");
    validateInteger(y ?? 0, "y");
    return this.#add(placing(x, y));
  }

  moveCursor(dx: number, dy: number): this {
    validateInteger(dx, "dx");
    validateInteger(dy, "dy");
    return this.#add(moving(dx, dy));
  }

  clearLine(direction: number): this {
    validateInteger(direction, "dir", -1, 1);
    return this.#add(clearing(direction));
  }

  clearScreenDown(): this {
    return this.#add(CLEAR_DOWN);
  }

  commit(): Promise<unknown> {
    const sequence = this.#pending;
    this.rollback();
    return new Promise((resolve) => this.#output.write(sequence, resolve));
  }

  rollback(): this {
    this.#pending = "";
    return this;
  }
}

export default { Interface, Readline, createInterface: (...args: Arguments) => new Interface(...args) };
