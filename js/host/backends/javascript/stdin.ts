// Reads a run's stdin from the application's stream, as the guest asks for it.

import { limitError } from "../../../shared/plain-data.js";
import { isBytes } from "../../base/bytes.js";
import { messageOf } from "../../base/errors.js";
import { invalid, isObject } from "../../base/validate.js";
import type { Run as NativeRun } from "../../native/generated.js";
import type { StdinStream } from "../../workspace/runs/types.js";

/** What a stream of Node's has besides its iterator. */
interface NodeStream {
  destroy?(): unknown;
}

interface Source {
  next(): Promise<{ done?: boolean; value?: unknown }>;
  close(): unknown;
}

export function isStream(value: unknown): value is StdinStream {
  return isObject(value) && Symbol.asyncIterator in value;
}

/** An iterator's `return` queues behind a read, which a silent stream never ends. So each kind is closed its own way. */
export function sourceOf(stream: StdinStream): Source {
  if ("getReader" in stream) {
    const reader = stream.getReader();
    return { next: () => reader.read(), close: () => reader.cancel() };
  }
  const iterator = stream[Symbol.asyncIterator]();
  const { destroy } = stream as NodeStream;
  return { next: () => iterator.next(), close: () => (destroy ? destroy.call(stream) : iterator.return?.()) };
}

export class StdinFeed {
  readonly #stream: StdinStream;
  readonly #maxBytes: number;
  #source: Source | undefined;
  #bytes = 0;
  /** The first half of a surrogate pair that a text chunk ended in. */
  #half = "";

  constructor(stream: StdinStream, maxBytes: number) {
    this.#stream = stream;
    this.#maxBytes = maxBytes;
  }

  /** Always answers the run. */
  async pull(run: NativeRun): Promise<void> {
    let chunk: Uint8Array | undefined;
    try {
      chunk = await this.#next();
    } catch (error) {
      return run.stdinFailed(`The run's stdin could not be read: ${messageOf(error)}`, "ERR_STDIN");
    }
    this.#bytes += chunk?.length ?? 0;
    if (this.#bytes <= this.#maxBytes) return run.stdinChunk(chunk);
    const code = "ERR_STDIN_LIMIT";
    run.stdinFailed(
      limitError(code, `The stdin exceeds ${this.#maxBytes} bytes`, "maxStdinBytes").message,
      code,
    );
  }

  async close(): Promise<void> {
    try {
      await this.#open().close();
    } catch {
      // The run has ended, and nothing that the stream says can change its outcome.
    }
  }

  #open(): Source {
    this.#source ??= sourceOf(this.#stream);
    return this.#source;
  }

  /** Never empty, which would mean the end. */
  async #next(): Promise<Uint8Array | undefined> {
    for (;;) {
      const { done, value } = await this.#open().next();
      const chunk = done ? this.#bytesOf(new Uint8Array(0)) : this.#bytesOf(value);
      if (chunk.length > 0) return chunk;
      if (done) return undefined;
    }
  }

  #bytesOf(value: unknown): Uint8Array {
    const half = this.#half;
    this.#half = "";
    if (isBytes(value)) return half ? Buffer.concat([Buffer.from(half), value]) : value;
    if (typeof value !== "string") throw invalid("Each chunk", "a string or a Uint8Array", value);
    const text = half + value;
    if (/[\ud800-\udbff]/.test(text.slice(-1))) this.#half = text.slice(-1);
    return Buffer.from(text.slice(0, text.length - this.#half.length));
  }
}
