// The standard streams. Their common uses are served here, and any other makes them into real Node streams.

import { apply, load, settings, write } from "../../core/index.js";
import { isUint8Array } from "../../shared/bytes.js";
import { readStdinSync } from "../../shared/stdin.js";
import { nextTick } from "../../shared/ticks.js";
import type { Callback, Readable, Writable } from "../stream/library.js";
import { inheritOnDemand } from "./heir.js";

const streams = () => load<typeof import("../stream.js")>("node/stream").default;

/** As in Node, the stream is whole again after it has been ended or destroyed. */
function survive(this: Writable, error: unknown, callback: Callback): void {
  callback(error);
  // After "close", which the callback has just scheduled.
  nextTick(() => this._undestroy());
}

export function createOutput(isStderr: boolean): Writable {
  let isStream = false;
  const members = {
    fd: isStderr ? 2 : 1,
    isTTY: false,
    columns: undefined,
    rows: undefined,
    _isStdio: true,

    write(chunk: unknown, encoding?: unknown, callback?: unknown): boolean {
      const isPlain = typeof encoding === "function" || encoding === undefined || encoding === "utf8";
      if (isStream || !isPlain || (typeof chunk !== "string" && !isUint8Array(chunk))) {
        return apply((inherit() as Writable).write, stream, [chunk, encoding, callback]);
      }
      write(isStderr, chunk);
      const done = typeof encoding === "function" ? encoding : callback;
      if (typeof done === "function") nextTick(done as Callback, null);
      return true;
    },
  };
  const stream: Writable = Object.create(members);
  const inherit = inheritOnDemand(
    members,
    () => streams().Writable.prototype,
    () => {
      isStream = true;
      const send = (chunk: Uint8Array, _encoding: string, callback: Callback) => {
        write(isStderr, chunk);
        callback();
      };
      streams().Writable.call(stream, { write: send, destroy: survive });
      // Each pipeline leaves listeners on its destination, which is no leak of the guest's.
      stream.setMaxListeners(0);
    },
  );
  return stream;
}

export function createInput(): Readable {
  let isStream = false;

  function take(): Uint8Array | undefined {
    const bytes = readStdinSync(Number.POSITIVE_INFINITY);
    if (bytes.length === 0) return undefined;
    return settings.hasNodeModules ? load<typeof import("../buffer.js")>("node/buffer").adopt(bytes) : bytes;
  }

  async function* readOnce(): AsyncGenerator<Uint8Array> {
    const bytes = take();
    if (bytes) yield bytes;
  }

  function read(): void {
    stream.push(take() ?? null);
  }

  const members = {
    fd: 0,
    isTTY: false,
    [Symbol.asyncIterator]: (): AsyncIterator<unknown> =>
      isStream ? (inherit() as Readable)[Symbol.asyncIterator].call(stream) : readOnce(),
  };
  const stream: Readable = Object.create(members);
  const inherit = inheritOnDemand(
    members,
    () => streams().Readable.prototype,
    () => {
      isStream = true;
      streams().Readable.call(stream, { read });
    },
  );
  return stream;
}
