import { defineInterface } from "../shared/interface.js";
import { encodeUtf8 } from "../shared/utf8.js";
import { errors } from "../shared/validate.js";
import { TextDecoder, type TextDecoderOptions } from "./encoding.js";
import { type ReadableStream, TransformStream, type WritableStream } from "./streams.js";

const isHighSurrogate = (unit: number) => (unit & 0xfc00) === 0xd800;

export class TextEncoderStream {
  readonly #transform: TransformStream<string, Uint8Array>;

  constructor() {
    /** The first half of a pair, whose second may start the next chunk. */
    let held = "";
    this.#transform = new TransformStream({
      transform(chunk, controller) {
        const text = `${held}${chunk}`;
        const end = text.length - (isHighSurrogate(text.charCodeAt(text.length - 1)) ? 1 : 0);
        held = text.slice(end);
        if (end > 0) controller.enqueue(encodeUtf8(text.slice(0, end)));
      },
      flush(controller) {
        if (held) controller.enqueue(encodeUtf8(held));
      },
    });
  }

  get encoding(): string {
    return "utf-8";
  }

  get readable(): ReadableStream<Uint8Array> {
    return this.#transform.readable;
  }

  get writable(): WritableStream<string> {
    return this.#transform.writable;
  }
}

export class TextDecoderStream {
  readonly #decoder: TextDecoder;
  readonly #transform: TransformStream<ArrayBufferView, string>;

  constructor(label?: string, options?: TextDecoderOptions) {
    const decoder = new TextDecoder(label, options);
    this.#decoder = decoder;
    this.#transform = new TransformStream({
      transform(chunk, controller) {
        if (chunk === undefined)
          throw errors().invalidArgType("chunk", ["ArrayBuffer", "ArrayBufferView"], chunk);
        const text = decoder.decode(chunk, { stream: true });
        if (text) controller.enqueue(text);
      },
      flush(controller) {
        const text = decoder.decode();
        if (text) controller.enqueue(text);
      },
    });
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#decoder.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#decoder.ignoreBOM;
  }

  get readable(): ReadableStream<string> {
    return this.#transform.readable;
  }

  get writable(): WritableStream<ArrayBufferView> {
    return this.#transform.writable;
  }
}

defineInterface(TextEncoderStream, "TextEncoderStream", ["encoding", "readable", "writable"]);
defineInterface(TextDecoderStream, "TextDecoderStream", [
  "encoding",
  "fatal",
  "ignoreBOM",
  "readable",
  "writable",
]);
