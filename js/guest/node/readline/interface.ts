// What the callback and promise forms of `Interface` share. There is no terminal, so nothing edits a line.

import { load } from "../../core/index.js";
import { nextTick } from "../../shared/ticks.js";
import { abortErrorOf, errors, type Signal, validateAbortSignal } from "../../shared/validate.js";
import { EventEmitter } from "../events/emitter.js";
import type { Readable } from "../stream/library.js";
import { LineSplitter } from "./lines.js";

export interface Output {
  isTTY?: boolean;
  write(text: string, callback?: (error?: unknown) => void): boolean;
}

interface Options {
  input: Readable;
  output?: Output;
  terminal?: boolean;
  prompt?: string;
  crlfDelay?: number;
  signal?: Signal;
}

export type Arguments = [first: Options | Readable, output?: Output, completer?: unknown, terminal?: boolean];

/** How many lines may wait for a `for await` loop before the input is paused. */
const MAX_WAITING_LINES = 1024;

/** A long line counts as several, so that those waiting take a few megabytes at most. */
const weigh = (line: string) => 1 + (line.length >> 12);

export const ASK = Symbol("ask");

const waiting = () => load<typeof import("../events/waiting.js")>("node/events/waiting");

export class LineReader extends EventEmitter {
  readonly input: Readable;
  readonly output: Output | undefined;
  readonly terminal = false;
  readonly crlfDelay: number;
  line = "";
  history = [];
  declare paused?: boolean;
  declare closed?: boolean;
  readonly #splitter = new LineSplitter((line) => this.#receive(line));
  #prompt: string;
  #question: { query: string; answer(line: string): void } | undefined;
  #lines: AsyncIterableIterator<string> | undefined;

  constructor(...[first, output, , terminal]: Arguments) {
    super();
    const options = ((first as Options)?.input ? first : { input: first, output, terminal }) as Options;
    const { input, signal, prompt = "> ", crlfDelay = 0 } = options;
    if (options.terminal) throw errors().notSupported("readline with terminal: true");
    validateAbortSignal(signal, "options.signal");
    this.input = input;
    this.output = options.output;
    this.crlfDelay = Math.max(100, crlfDelay);
    this.#prompt = prompt;
    this.#listen();
    if (signal?.aborted) nextTick(() => this.close());
    else if (signal)
      this.once("close", waiting().addAbortListener(signal, () => this.close())[Symbol.dispose]);
    input.resume();
  }

  #listen(): void {
    const listeners = Object.entries({
      error: (error: unknown) => this.emit("error", error),
      data: (chunk: unknown) => this.#splitter.write(chunk as Uint8Array),
      end: () => {
        if (this.#splitter.rest) this.emit("line", this.#splitter.rest);
        this.close();
      },
    });
    for (const [name, listener] of listeners) this.input.on(name, listener);
    this.once("close", () => {
      for (const [name, listener] of listeners) this.input.removeListener(name, listener);
    });
  }

  #receive(line: string): void {
    const question = this.#question;
    this.#question = undefined;
    if (question) question.answer(line);
    else this.emit("line", line);
  }

  /** While one question waits, another only repeats it. */
  [ASK](
    query: string,
    signal: Signal | undefined,
    answer: (line: string) => void,
    fail?: (error: Error) => void,
  ) {
    validateAbortSignal(signal, "options.signal");
    if (signal?.aborted) return fail?.(abortErrorOf(signal));
    if (this.closed) throw errors().codedError(Error, "ERR_USE_AFTER_CLOSE", "readline was closed");
    const watch =
      signal &&
      waiting().addAbortListener(signal, () => {
        if (this.#question) this.output?.write("\r\n");
        this.#question = undefined;
        fail?.(abortErrorOf(signal));
      });
    this.#question ??= {
      query,
      answer(line) {
        watch?.[Symbol.dispose]();
        answer(line);
      },
    };
    this.prompt();
  }

  getPrompt(): string {
    return this.#question?.query ?? this.#prompt;
  }

  setPrompt(prompt: string): void {
    this.#prompt = prompt;
  }

  prompt(): void {
    this.resume();
    this.output?.write(this.getPrompt());
  }

  write(chunk: string | Uint8Array | undefined): void {
    this.resume();
    if (chunk !== undefined) this.#splitter.write(chunk);
  }

  getCursorPos(): never {
    throw errors().notSupported("readline's getCursorPos");
  }

  pause(): this | undefined {
    if (this.paused) return undefined;
    this.input.pause();
    this.paused = true;
    this.emit("pause");
    return this;
  }

  resume(): this | undefined {
    if (!this.paused) return undefined;
    this.input.resume();
    this.paused = false;
    this.emit("resume");
    return this;
  }

  close(): void {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.emit("close");
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<string> {
    const options = { close: ["close"], highWaterMark: MAX_WAITING_LINES };
    this.#lines ??= waiting().iterate(this, "line", options, String, weigh);
    return this.#lines;
  }
}
