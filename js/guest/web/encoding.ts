import { op } from "../core/index.js";
import { bytesOf, isUint8Array } from "../shared/bytes.js";
import { defineInterface } from "../shared/interface.js";
import { decodeShortAscii, encodeUtf8, isContinuation, writeUtf8 } from "../shared/utf8.js";
import { errors, validateString } from "../shared/validate.js";

export interface TextDecoderOptions {
  fatal?: boolean;
  ignoreBOM?: boolean;
}

function optionsOf<Options extends object>(options: Options | null | undefined): Partial<Options> {
  if (options === undefined || options === null) return {};
  if (typeof options !== "object" && typeof options !== "function")
    throw errors().invalidArgType("options", "Object", options);
  return options;
}

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(input = ""): Uint8Array<ArrayBuffer> {
    return encodeUtf8(`${input}`);
  }

  encodeInto(source: string, destination: Uint8Array): { read: number; written: number } {
    validateString(source, "src");
    if (!isUint8Array(destination)) throw errors().invalidArgType("dest", "Uint8Array", destination);
    const written = writeUtf8(source, destination, 0, destination.length);
    let read = 0;
    for (let index = 0; index < written; index++) {
      const byte = destination[index] as number;
      // Four bytes stand for a surrogate pair.
      if (!isContinuation(byte)) read += byte >= 0xf0 ? 2 : 1;
    }
    return { read, written };
  }
}

export class TextDecoder {
  readonly #encoding: string;
  readonly #fatal: boolean;
  readonly #ignoreBOM: boolean;
  /** Rust's decoder, which exists only in the middle of a stream. */
  #stream: number | undefined;

  constructor(label = "utf-8", options?: TextDecoderOptions | null) {
    const { fatal, ignoreBOM } = optionsOf(options);
    this.#encoding = label === "utf-8" ? label : op("text.name", `${label}`);
    this.#fatal = Boolean(fatal);
    this.#ignoreBOM = Boolean(ignoreBOM);
  }

  get encoding(): string {
    return this.#encoding;
  }

  get fatal(): boolean {
    return this.#fatal;
  }

  get ignoreBOM(): boolean {
    return this.#ignoreBOM;
  }

  decode(input?: ArrayBufferLike | ArrayBufferView, options?: { stream?: boolean } | null): string {
    const bytes = input === undefined ? new Uint8Array(0) : bytesOf(input);
    if (!bytes)
      throw errors().invalidArgType("input", ["SharedArrayBuffer", "ArrayBuffer", "ArrayBufferView"], input);
    const isLast = !optionsOf(options).stream;
    if (isLast && this.#stream === undefined) {
      const ascii = this.#encoding === "utf-8" ? decodeShortAscii(bytes, 0, bytes.length) : undefined;
      return ascii ?? op("text.decode", this.#encoding, this.#fatal, this.#ignoreBOM, bytes);
    }
    const stream = this.#stream ?? op<number>("text.open", this.#encoding, this.#fatal, this.#ignoreBOM);
    this.#stream = isLast ? undefined : stream;
    return op("text.write", stream, bytes, isLast);
  }
}

defineInterface(TextEncoder, "TextEncoder", ["encoding"]);
defineInterface(TextDecoder, "TextDecoder", ["encoding", "fatal", "ignoreBOM"]);
