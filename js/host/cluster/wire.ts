// What the stream of one call carries.

import type { Readable, Writable } from "node:stream";
import type { Call } from "./calls.js";
import { decode, encode } from "./codec.js";

/** The statuses with which a node begins its reply. */
export const TAKEN = 200;
export const NOT_THE_OWNER = 421;
export const NOT_READY = 503;

/** The first message of a stream. One with no `id` asks the node to look for workspaces that it has lost. */
export type Head = Omit<Call, "upload" | "signal"> & { hasUpload: boolean };

/**
 * Each later one, in both directions. A stream that ends without `end` or `error` has broken. The caller ends its side
 * when it wants no more. It does not reset it, since Node drops a connection after 1,000 quick resets.
 */
export type Message = { value: unknown } | { error: unknown } | { end: true };

/** Resolves once the other side has ended, and drops what it sends until then. */
export async function drain(messages: AsyncIterator<Buffer>): Promise<void> {
  try {
    while (!(await messages.next()).done);
  } catch {
    // A stream that has broken has ended too.
  }
}

/** Reads one message more than is asked for, so that `onEnd` hears of the end while nothing is. */
export function oneAhead(messages: AsyncIterator<Buffer>, onEnd: () => void): AsyncIterator<Buffer> {
  const read = () => {
    const step = messages.next();
    step.then(({ done }) => done && onEnd(), onEnd);
    return step;
  };
  let ahead = read();
  return {
    next() {
      const step = ahead;
      ahead = read();
      return step;
    },
  };
}

/** The values of messages, up to their end. `broken` gives the error for a stream that has none. */
export async function* valuesOf(messages: AsyncIterator<Buffer>, broken: (cause?: unknown) => unknown) {
  for (;;) {
    const next = await messages.next().catch((cause) => Promise.reject(broken(cause)));
    if (next.done) throw broken();
    const message = decode(next.value) as Message;
    if ("end" in message) return;
    if ("error" in message) throw message.error;
    yield message.value;
  }
}

/** Leaves the stream open, and never rejects. */
export async function sendValues(stream: Writable, values: AsyncIterable<unknown>): Promise<void> {
  try {
    for await (const value of values) await send(stream, { value });
    await send(stream, { end: true });
  } catch (error) {
    await send(stream, { error }).catch(() => {});
  }
}

export function framed(message: Head | Message): Buffer {
  const [header, bytes] = [Buffer.alloc(4), encode(message)];
  header.writeUInt32BE(bytes.length);
  return Buffer.concat([header, bytes]);
}

function send(stream: Writable, message: Message): Promise<void> {
  return new Promise<void>((resolve, reject) => {
    const closed = () => reject(new Error("the stream was closed"));
    if (stream.destroyed || stream.writableEnded) return closed();
    stream.once("close", closed).write(framed(message), (error) => {
      stream.off("close", closed);
      if (error) reject(error);
      else resolve();
    });
  });
}

/** Takes from the stream only as its messages are asked for, and leaves it open for writing. */
export async function* messagesOf(stream: Readable): AsyncGenerator<Buffer> {
  let [held, heldBytes, wanted]: [Buffer[], number, number] = [[], 0, 4];
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    held.push(chunk);
    heldBytes += chunk.length;
    if (heldBytes < wanted) continue;
    let rest = held.length === 1 ? chunk : Buffer.concat(held);
    for (;;) {
      wanted = 4 + (rest.length < 4 ? 0 : rest.readUInt32BE());
      if (rest.length < wanted) break;
      yield rest.subarray(4, wanted);
      rest = rest.subarray(wanted);
    }
    [held, heldBytes] = [rest.length > 0 ? [rest] : [], rest.length];
  }
}
