// Conversions between Node streams and web streams.

import type { QueuingStrategy, ReadableStreamDefaultController } from "web-streams-polyfill";
import { isUint8Array } from "../../shared/bytes.js";
import { findCodec } from "../../shared/codecs.js";
import { nextTick } from "../../shared/ticks.js";
import { errors, validateBoolean, validateObject, validateOneOf } from "../../shared/validate.js";
import { ReadableStream, WritableStream } from "../../web/streams.js";
import Stream from "../stream.js";
import type { Callback, Duplex, Readable, StreamOptions, Writable } from "./library.js";

interface Pair {
  readable: ReadableStream;
  writable: WritableStream;
}

interface ToWebOptions {
  strategy?: QueuingStrategy;
  type?: "bytes";
  readableType?: "bytes";
}

/** One direction of a Node stream that stands for a web stream. */
interface Side {
  methods: StreamOptions;
  /** Rejects when the web stream errors. */
  closed: Promise<unknown>;
  release(reason: unknown): Promise<void>;
}

const ignore = () => {};

function requireSide(stream: unknown, state: string, name: string, type: string): void {
  if (typeof (stream as Record<string, unknown> | undefined)?.[state] !== "object") {
    throw errors().invalidArgType(name, type, stream);
  }
}

function requireInstance(value: unknown, Class: new () => object, name: string): void {
  if (!(value instanceof Class)) throw errors().invalidArgType(name, Class.name, value);
}

/** Calls back when one side of `stream` is done. On the web, closing early is an abort. */
function whenFinished(stream: Readable | Writable, side: "readable" | "writable", callback: Callback): void {
  // The web stream reports errors from now on.
  stream.on("error", ignore);
  const options = side === "readable" ? { writable: false } : { readable: false };
  const stop = Stream.finished(stream, options, (error) => {
    stop();
    const isEarly = (error as { code?: string } | undefined)?.code === "ERR_STREAM_PREMATURE_CLOSE";
    callback(isEarly ? new (errors().AbortError)(undefined, { cause: error }) : error);
  });
}

export function readableToWeb(stream: Readable, options: ToWebOptions = {}): ReadableStream {
  requireSide(stream, "_readableState", "streamReadable", "stream.Readable");
  validateObject(options, "options");
  validateOneOf(options.type, "options.type", ["bytes", undefined]);
  if (stream.destroyed || !stream.readable) {
    const ended = new ReadableStream();
    ended.cancel();
    return ended;
  }
  const { readableObjectMode: isObjects, readableHighWaterMark: highWaterMark } = stream;
  const size = isObjects || options.type ? undefined : (chunk: unknown) => (chunk as Uint8Array).length;
  let isCancelled = false;
  const source = {
    type: options.type as undefined,
    start(
      controller: ReadableStreamDefaultController<unknown> & { byobRequest?: { respond(bytes: 0): void } },
    ) {
      stream.pause();
      whenFinished(stream, "readable", (error) => {
        if (isCancelled) return;
        if (error) return controller.error(error);
        controller.close();
        controller.byobRequest?.respond(0);
      });
      stream.on("data", (chunk: unknown) => {
        if (isCancelled) return;
        controller.enqueue(!isObjects && isUint8Array(chunk) ? new Uint8Array(chunk) : chunk);
        if ((controller.desiredSize ?? 0) <= 0) stream.pause();
      });
    },
    pull() {
      stream.resume();
    },
    cancel(reason: unknown) {
      isCancelled = true;
      Stream.destroy(stream, reason);
    },
  };
  return new ReadableStream(source, options.strategy ?? { highWaterMark, size });
}

export function writableToWeb(stream: Writable): WritableStream {
  requireSide(stream, "_writableState", "streamWritable", "stream.Writable");
  if (stream.destroyed || !stream.writable) {
    const ended = new WritableStream();
    ended.close();
    return ended;
  }
  /** The write or close that is in progress. A web stream has one at a time. */
  let pending: { resolve(): void; reject(error: unknown): void } | undefined;
  let isClosing = false;
  const wait = () =>
    new Promise<void>((resolve, reject) => {
      pending = { resolve, reject };
    });
  return new WritableStream(
    {
      start(controller) {
        stream.on("drain", () => isClosing || pending?.resolve());
        whenFinished(stream, "writable", (error) => {
          if (isClosing && !error) return pending?.resolve();
          const reason = error ?? new (errors().AbortError)();
          pending?.reject(reason);
          controller.error(reason);
        });
      },
      write(chunk) {
        const isBuffer = !stream.writableObjectMode && chunk instanceof ArrayBuffer;
        return stream.write(isBuffer ? new Uint8Array(chunk) : chunk) ? undefined : wait();
      },
      close() {
        isClosing = true;
        if (!stream.writableEnded) stream.end();
        return wait();
      },
      abort: (reason) => Stream.destroy(stream, reason),
    },
    { highWaterMark: stream.writableHighWaterMark },
  );
}

export function duplexToWeb(stream: Duplex, options: ToWebOptions = {}): Pair {
  requireSide(stream, "_readableState", "duplex", "stream.Duplex");
  requireSide(stream, "_writableState", "duplex", "stream.Duplex");
  validateObject(options, "options");
  return {
    readable: readableToWeb(stream, { type: options.readableType ?? options.type }),
    writable: writableToWeb(stream),
  };
}

/** Outside the promise, so that what the callback throws is an uncaught error and no rejection. */
function settle(promise: Promise<unknown>, callback: Callback): void {
  promise.then(
    () => nextTick(callback),
    (error) => nextTick(callback, error ?? new (errors().AbortError)()),
  );
}

function readingSide(source: ReadableStream): Side {
  const reader = source.getReader();
  function read(this: Readable): void {
    // A failed read also rejects `closed`, which destroys the stream.
    reader.read().then(({ done, value }) => nextTick(() => this.push(done ? null : value)), ignore);
  }
  return { methods: { read }, closed: reader.closed, release: (reason) => reader.cancel(reason) };
}

function writingSide(sink: WritableStream): Side {
  const writer = sink.getWriter();
  let isClosing = false;
  const close = () => {
    isClosing = true;
    return writer.close();
  };
  return {
    methods: {
      write: (chunk, _encoding, callback) =>
        settle(
          writer.ready.then(() => writer.write(chunk)),
          callback,
        ),
      final: (callback) => settle(close(), callback),
    },
    closed: writer.closed,
    release: async (reason) => (reason ? writer.abort(reason) : isClosing ? undefined : close()),
  };
}

function checkedOptions(options: StreamOptions): StreamOptions {
  validateObject(options, "options");
  const {
    highWaterMark,
    encoding,
    signal,
    objectMode = false,
    decodeStrings = true,
    allowHalfOpen = false,
  } = options;
  validateBoolean(objectMode, "options.objectMode");
  validateBoolean(decodeStrings, "options.decodeStrings");
  if (encoding !== undefined && !findCodec(encoding))
    throw errors().invalidArgValue("options.encoding", encoding);
  return { highWaterMark, encoding, signal, objectMode, decodeStrings, allowHalfOpen };
}

function fromSides<Made extends Readable | Writable>(
  Class: new (options: StreamOptions) => Made,
  options: StreamOptions,
  sides: Side[],
): Made {
  function destroy(error: unknown, callback: Callback): void {
    settle(Promise.allSettled(sides.map((side) => side.release(error))), () => callback(error));
  }
  const stream = new Class(Object.assign(options, ...sides.map((side) => side.methods), { destroy }));
  for (const { closed } of sides) closed.catch((error) => Stream.destroy(stream, error));
  return stream;
}

export function readableFromWeb(source: ReadableStream, options: StreamOptions = {}): Readable {
  requireInstance(source, ReadableStream, "readableStream");
  return fromSides(Stream.Readable, checkedOptions(options), [readingSide(source)]);
}

export function writableFromWeb(sink: WritableStream, options: StreamOptions = {}): Writable {
  requireInstance(sink, WritableStream, "writableStream");
  return fromSides(Stream.Writable, checkedOptions(options), [writingSide(sink)]);
}

export function duplexFromWeb(pair: Pair, options: StreamOptions = {}): Duplex {
  validateObject(pair, "pair");
  const { readable, writable } = pair;
  requireInstance(readable, ReadableStream, "pair.readable");
  requireInstance(writable, WritableStream, "pair.writable");
  return fromSides(Stream.Duplex, checkedOptions(options), [readingSide(readable), writingSide(writable)]);
}
