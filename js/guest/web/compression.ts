import type { ReadableStreamDefaultController, WritableStreamDefaultController } from "web-streams-polyfill";
import { bytesOf } from "../shared/bytes.js";
import { defineInterface } from "../shared/interface.js";
import { encodeUtf8 } from "../shared/utf8.js";
import { errors } from "../shared/validate.js";
import { Codec, NO_FLUSH, NOTHING } from "../shared/zlib/codec.js";
import { type Mode, settingsOf } from "../shared/zlib/options.js";
import { ReadableStream, WritableStream } from "./streams.js";

interface Ends {
  readable: ReadableStream<Uint8Array>;
  writable: WritableStream<unknown>;
}

const FORMATS = new Map<string, [compress: Mode, decompress: Mode]>([
  ["deflate", ["Deflate", "Inflate"]],
  ["deflate-raw", ["DeflateRaw", "InflateRaw"]],
  ["gzip", ["Gzip", "Gunzip"]],
  ["brotli", ["BrotliCompress", "BrotliDecompress"]],
]);

/** Output that may wait unread, for programs that await their writes before they start to read. */
const UNREAD_BYTES = 1 << 20;

function modesOf(format: unknown): [compress: Mode, decompress: Mode] {
  const modes = FORMATS.get(`${format}`);
  if (!modes) throw errors().invalidArgValue("format", format);
  return modes;
}

function inputOf(chunk: unknown): Uint8Array {
  const bytes = typeof chunk === "string" ? encodeUtf8(chunk) : bytesOf(chunk);
  if (bytes) return bytes;
  throw errors().invalidArgType("chunk", ["ArrayBuffer", "Buffer", "TypedArray", "DataView"], chunk);
}

/** On the web, bad data is a `TypeError`. */
function toWebError(error: unknown): unknown {
  const { errno, code, message } = error as { errno?: number; code: string; message: string };
  return errno === undefined ? error : Object.assign(new TypeError(message, { cause: error }), { code });
}

/** Not a `TransformStream`, which could not pause within a chunk that expands a thousandfold. */
function connect(mode: Mode): Ends {
  const settings = settingsOf(mode, { rejectGarbageAfterEnd: true });
  const codec = new Codec(settings);
  let output: ReadableStreamDefaultController<Uint8Array>;
  let input: WritableStreamDefaultController;
  let failure: { reason: unknown } | undefined;
  let wake: (() => void) | undefined;

  function stop(reason: unknown): void {
    failure ??= { reason };
    codec.close();
    output.error(reason);
    input.error(reason);
    wake?.();
  }

  async function convert(chunk: unknown, flush: number): Promise<void> {
    try {
      for (const piece of codec.convert(inputOf(chunk), flush)) {
        output.enqueue(piece);
        if ((output.desiredSize ?? 0) > 0) continue;
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
        if (failure) break;
      }
    } catch (error) {
      stop(toWebError(error));
    }
    if (failure) throw failure.reason;
  }

  const readable = new ReadableStream<Uint8Array>(
    {
      start(controller) {
        output = controller;
      },
      pull: () => wake?.(),
      cancel: stop,
    },
    { highWaterMark: UNREAD_BYTES, size: (piece) => piece.length },
  );
  const writable = new WritableStream<unknown>({
    start(controller) {
      input = controller;
    },
    write: (chunk) => convert(chunk, NO_FLUSH),
    async close() {
      await convert(NOTHING, settings.finishFlush);
      codec.close();
      output.close();
    },
    abort: stop,
  });
  return { readable, writable };
}

function streamClass(name: string, side: 0 | 1): new (format: string) => Ends {
  class CodecStream {
    readonly #ends: Ends;

    constructor(format: string) {
      this.#ends = connect(modesOf(format)[side]);
    }

    get readable(): Ends["readable"] {
      return this.#ends.readable;
    }

    get writable(): Ends["writable"] {
      return this.#ends.writable;
    }
  }
  defineInterface(CodecStream, name, ["readable", "writable"]);
  return CodecStream;
}

export const CompressionStream = streamClass("CompressionStream", 0);
export const DecompressionStream = streamClass("DecompressionStream", 1);
