import { isBytes } from "../../base/bytes.js";
import { invalid } from "../../base/validate.js";
import type { Calls } from "./calls.js";

const WRITE_BATCH_BYTES = 256 * 1024;

/** The stream to read next, which is absent once the addon has closed it. */
type Continuation = number | undefined;

// A stream that is dropped half read would keep its file's old content stored for good.
const abandoned = new FinalizationRegistry<{ calls: Calls; stream: number }>(({ calls, stream }) =>
  closeStream(calls, stream),
);

function closeStream(calls: Calls, stream: number): Promise<void> {
  return calls.value((native) => native.closeStream(stream));
}

export async function readStream(calls: Calls, open: () => void): Promise<ReadableStream<Uint8Array>> {
  const first = await calls.reply<Continuation>(open);
  const stream = first.value;
  const source = new FileSource(calls, stream, first.bytes);
  if (stream !== undefined) abandoned.register(source, { calls, stream }, source);
  // Nothing is read ahead, so a stream that nobody reads does not reopen a closed workspace.
  return new ReadableStream(source, { highWaterMark: 0 });
}

class FileSource {
  readonly #calls: Calls;
  #stream: number | undefined;
  #first: Uint8Array | undefined;

  constructor(calls: Calls, stream: number | undefined, first: Uint8Array) {
    this.#calls = calls;
    this.#stream = stream;
    this.#first = first;
  }

  start(controller: ReadableStreamDefaultController<Uint8Array>): void {
    if (this.#first?.length) controller.enqueue(this.#first);
    this.#first = undefined;
    if (this.#stream === undefined) controller.close();
  }

  async pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const stream = this.#stream;
    if (stream === undefined) return;
    const { value, bytes } = await this.#calls.reply<Continuation>((native) => native.read(stream));
    const wasCancelled = this.#stream === undefined;
    if (wasCancelled) return;
    controller.enqueue(bytes);
    if (value === undefined) {
      this.#forget();
      controller.close();
    }
  }

  async cancel(): Promise<void> {
    const stream = this.#stream;
    this.#forget();
    if (stream !== undefined) await closeStream(this.#calls, stream);
  }

  #forget(): void {
    this.#stream = undefined;
    abandoned.unregister(this);
  }
}

export function isStream(value: unknown): value is ReadableStream<unknown> {
  return typeof (value as Partial<ReadableStream> | null | undefined)?.getReader === "function";
}

export function checkChunk(chunk: unknown): asserts chunk is Uint8Array {
  if (!isBytes(chunk)) throw invalid("each chunk of the stream", "a Uint8Array", chunk);
}

/** A write that is refused at the start leaves `content` unread. One that fails later cancels it. */
export async function writeStream(
  calls: Calls,
  open: () => void,
  content: ReadableStream<unknown>,
  now: () => number | undefined,
): Promise<void> {
  const reader = content.getReader();
  try {
    const stream = await calls.value<number>(open);
    try {
      const rest = await inBatches(reader, (batch) => calls.value((native) => native.write(stream, batch)));
      await calls.value((native) => native.finishWriter(stream, rest, now()));
    } catch (error) {
      // The caller is told of the first failure, not of one in cancelling.
      reader.cancel(error).catch(() => {});
      await closeStream(calls, stream);
      throw error;
    }
  } finally {
    reader.releaseLock();
  }
}

/** Passes on full batches, whatever the size of the chunks, and returns what is left over. */
async function inBatches(
  reader: ReadableStreamDefaultReader<unknown>,
  write: (batch: Uint8Array) => Promise<void>,
): Promise<Uint8Array> {
  const batch = Buffer.allocUnsafeSlow(WRITE_BATCH_BYTES);
  let filled = 0;
  for (;;) {
    const { done, value: chunk } = await reader.read();
    if (done) return batch.subarray(0, filled);
    checkChunk(chunk);
    for (let taken = 0; taken < chunk.length; ) {
      const piece = chunk.subarray(taken, taken + batch.length - filled);
      batch.set(piece, filled);
      taken += piece.length;
      filled += piece.length;
      if (filled === batch.length) {
        await write(batch);
        filled = 0;
      }
    }
  }
}
