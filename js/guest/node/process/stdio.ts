// The standard streams. Their common uses are served here, and any other makes them into real Node streams.

import { apply, load, settings, write } from "../../core/index.js";
import { isUint8Array } from "../../shared/bytes.js";
import { Hold } from "../../shared/hold.js";
import { STDIN_CHUNK_BYTES, stdinReady, tryStdin } from "../../shared/stdin.js";
import { nextTick } from "../../shared/ticks.js";
import type { Callback, Readable, Writable } from "../stream/library.js";
import { inheritOnDemand } from "./heir.js";

const isLikeNode = settings.profile === "node";

/** Node's pipes lack the member. */
const isTTY = isLikeNode ? undefined : false;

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
    isTTY,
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

/** A chunk, `null` at the end, or `undefined` if it would have to wait. */
function tryChunk(): Uint8Array | null | undefined {
  const bytes = tryStdin(isLikeNode ? STDIN_CHUNK_BYTES : Number.POSITIVE_INFINITY);
  if (!bytes?.length) return bytes && null;
  return settings.hasNodeModules ? load<typeof import("../buffer.js")>("node/buffer").adopt(bytes) : bytes;
}

/** In Node each chunk comes in a turn of its own. The `"workers"` profile waits only if it must. */
const chunkAtOnce = () => (isLikeNode ? undefined : tryChunk());

export function createInput(): Readable {
  const hold = new Hold("work");
  let isStream = false;
  /** Stands for the read that the stream is waiting for. */
  let wanted: object | undefined;

  async function* iterate(): AsyncGenerator<Uint8Array> {
    for (let chunk = chunkAtOnce(); chunk !== null; ) {
      if (chunk) {
        yield chunk;
        chunk = chunkAtOnce();
      } else {
        await hold.during(stdinReady());
        chunk = tryChunk();
      }
    }
  }

  function stopReading(): void {
    if (wanted) hold.close();
    wanted = undefined;
  }

  async function read(): Promise<void> {
    let chunk = chunkAtOnce();
    const mine = {};
    wanted = mine;
    hold.open();
    while (chunk === undefined) {
      await stdinReady();
      if (wanted !== mine) return;
      chunk = tryChunk();
    }
    stopReading();
    if (!isLikeNode) return void stream.push(chunk);
    // Out of this function, so that a listener's throw is an exception and its ticks go before its promises.
    nextTick(() => stream.push(chunk));
  }

  /** A paused stdin keeps nothing alive, and reads again when it is next asked to. */
  function onPause(): void {
    const state = (stream as unknown as { _readableState: { reading: boolean; flowing: unknown } })
      ._readableState;
    if (!wanted || state.flowing || stream.listenerCount("readable") > 0) return;
    stopReading();
    state.reading = false;
  }

  function destroy(error: unknown, callback: Callback): void {
    stopReading();
    callback(error);
  }

  const members = {
    fd: 0,
    isTTY,
    ref(): Readable {
      hold.hasRef = true;
      return stream;
    },
    unref(): Readable {
      hold.hasRef = false;
      return stream;
    },
    [Symbol.asyncIterator]: (): AsyncIterator<unknown> =>
      isStream ? (inherit() as Readable)[Symbol.asyncIterator].call(stream) : iterate(),
  };
  const stream: Readable = Object.create(members);
  const inherit = inheritOnDemand(
    members,
    () => streams().Readable.prototype,
    () => {
      isStream = true;
      streams().Readable.call(stream, { read: () => void read(), destroy, highWaterMark: STDIN_CHUNK_BYTES });
      stream.on("pause", () => nextTick(onPause));
    },
  );
  return stream;
}
