// readable-stream is the streams of Node 18. This adds what later versions have, and working web conversions.

import { define, defineProperty, load } from "../core/index.js";
import { nextTick } from "../shared/ticks.js";
import { errors } from "../shared/validate.js";
import { type Callback, type Duplex, Stream, type StreamOptions, type Writable } from "./stream/library.js";

type Adapters = typeof import("./stream/adapters.js");

function adapter(name: keyof Adapters) {
  return (stream: never, options?: never) => load<Adapters>("node/stream/adapters")[name](stream, options);
}

/** Two streams, each of which reads what the other writes. */
function duplexPair(options?: StreamOptions): [Duplex, Duplex] {
  /** For each side, the write that waits for that side to read. */
  const waiting: (Callback | undefined)[] = [];
  const createSide = (own: 0 | 1, other: 0 | 1): Duplex =>
    new Stream.Duplex({
      ...options,
      read() {
        const callback = waiting[own];
        waiting[own] = undefined;
        callback?.();
      },
      write(chunk: { length?: number }, _encoding, callback) {
        if (chunk.length === 0 && !options?.objectMode) return nextTick(callback);
        waiting[other] = callback;
        sides[other].push(chunk);
      },
      final(callback) {
        sides[other].on("end", callback).push(null);
      },
    });
  const sides: [Duplex, Duplex] = [createSide(0, 1), createSide(1, 0)];
  return sides;
}

function disposeOfWritable(this: Writable & { writableFinished: boolean }): Promise<void> {
  const reason = this.destroyed || this.writableFinished ? undefined : new (errors().AbortError)();
  this.destroy(reason);
  return new Promise((resolve, reject) => {
    Stream.finished(this, {}, (error) =>
      error && (error as Error).name !== "AbortError" ? reject(error) : resolve(),
    );
  });
}

defineProperty(Stream, "name", { value: "Stream" });
Object.assign(Stream, { duplexPair, _isArrayBufferView: ArrayBuffer.isView });
Object.assign(Stream.Readable, { toWeb: adapter("readableToWeb"), fromWeb: adapter("readableFromWeb") });
Object.assign(Stream.Writable, { toWeb: adapter("writableToWeb"), fromWeb: adapter("writableFromWeb") });
Object.assign(Stream.Duplex, { toWeb: adapter("duplexToWeb"), fromWeb: adapter("duplexFromWeb") });
define(Stream.Writable.prototype, Symbol.asyncDispose, disposeOfWritable);

export default Stream;
