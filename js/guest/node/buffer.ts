import { define, defineProperty, load, op } from "../core/index.js";
import { bytesOf, isAnyArrayBuffer, typedArrayName, view } from "../shared/bytes.js";
import { ascii, type Codec, findCodec, latin1, requireCodec, utf8, utf16le } from "../shared/codecs.js";
import {
  errors,
  validateArray,
  validateInteger,
  validateNumber,
  validateString,
} from "../shared/validate.js";
import { atob, btoa } from "../web/base64.js";
import { outOfBounds } from "./buffer/numbers.js";
import {
  BareBuffer,
  fill,
  type Buffer as Instance,
  inspection,
  MAX_LENGTH,
  searching,
  validateBytes,
} from "./buffer/prototype.js";

export type Buffer = Instance;

/** V8's own limit on 64-bit machines. */
const MAX_STRING_LENGTH = 2 ** 29 - 24;

/** V8 keeps arrays up to this size on its heap, where copying costs less than sharing. */
const ON_HEAP_BYTES = 64;

/** A buffer with the bytes of a new array that nobody else holds, such as an op's result. */
export function adopt(bytes: Uint8Array): Buffer {
  if (bytes.length <= ON_HEAP_BYTES) return new BareBuffer(bytes);
  return new BareBuffer(bytes.buffer, bytes.byteOffset, bytes.length);
}

function allocate(size: number): Buffer {
  validateNumber(size, "size", 0, MAX_LENGTH);
  return new BareBuffer(size);
}

function fromString(text: string, encoding: unknown): Buffer {
  return adopt((typeof encoding === "string" && encoding ? requireCodec(encoding) : utf8).encode(text));
}

function fromArrayBuffer(memory: ArrayBufferLike, byteOffset: unknown, length: unknown): Buffer {
  const offset = +(byteOffset as number) || 0;
  const room = memory.byteLength - offset;
  if (room < 0) throw outOfBounds("offset");
  const size = length === undefined ? room : Math.max(+(length as number) || 0, 0);
  if (size > room) throw outOfBounds("length");
  return new BareBuffer(memory, offset, size);
}

function fromArrayLike(items: ArrayLike<number>): Buffer {
  if (typeof items.length !== "number" || !(items.length > 0)) return new BareBuffer();
  const buffer = new BareBuffer(items.length);
  buffer.set(items);
  return buffer;
}

function fromObject(value: object, encodingOrOffset: unknown, length: unknown): Buffer | undefined {
  if (typedArrayName(value) || Array.isArray(value)) return fromArrayLike(value as number[]);
  if (isAnyArrayBuffer(value)) return fromArrayBuffer(value, encodingOrOffset, length);
  const object = value as Record<PropertyKey, unknown>;
  const inner: unknown = value.valueOf?.();
  if (inner && inner !== value && (typeof inner === "string" || typeof inner === "object")) {
    return from(inner, encodingOrOffset, length);
  }
  if (object.length !== undefined || isAnyArrayBuffer(object.buffer)) return fromArrayLike(value as number[]);
  if (object.type === "Buffer" && Array.isArray(object.data)) return fromArrayLike(object.data);
  const toPrimitive = object[Symbol.toPrimitive];
  const text: unknown = typeof toPrimitive === "function" ? toPrimitive.call(value, "string") : undefined;
  return typeof text === "string" ? fromString(text, encodingOrOffset) : undefined;
}

function from(value: unknown, encodingOrOffset?: unknown, length?: unknown): Buffer {
  if (typeof value === "string") return fromString(value, encodingOrOffset);
  const buffer = typeof value === "object" && value !== null && fromObject(value, encodingOrOffset, length);
  if (buffer) return buffer;
  throw errors().invalidArgType(
    "first argument",
    ["string", "Buffer", "ArrayBuffer", "Array", "Array-like Object"],
    value,
  );
}

const statics = {
  poolSize: 8192,
  from,

  copyBytesFrom(source: Uint8Array, offset = 0, length?: number): Buffer {
    if (!typedArrayName(source)) throw errors().invalidArgType("view", ["TypedArray"], source);
    if (source.length === 0) return new BareBuffer();
    validateInteger(offset, "offset", 0);
    if (offset >= source.length) return new BareBuffer();
    if (length !== undefined) validateInteger(length, "length", 0);
    return new BareBuffer(bytesOf(source.subarray(offset, length === undefined ? length : offset + length)));
  },

  of: (...items: number[]): Buffer => new BareBuffer(items),

  alloc(size: number, value?: string | number | Uint8Array, encoding?: string): Buffer {
    const buffer = allocate(size);
    if (value !== undefined && value !== 0 && size > 0) fill(buffer, value, 0, buffer.length, encoding);
    return buffer;
  },

  allocUnsafe: (size: number): Buffer => allocate(size),
  allocUnsafeSlow: (size: number): Buffer => allocate(size),
  isBuffer: (value: unknown): value is Buffer => value instanceof BareBuffer,

  compare(buf1: Uint8Array, buf2: Uint8Array): number {
    validateBytes(buf1, "buf1");
    validateBytes(buf2, "buf2");
    return searching().compareBytes(buf1, buf2);
  },

  isEncoding: (encoding: unknown): boolean =>
    typeof encoding === "string" && findCodec(encoding) !== undefined,

  concat(list: readonly Uint8Array[], length?: number): Buffer {
    validateArray(list, "list");
    if (list.length === 0) return new BareBuffer();
    if (length !== undefined) validateInteger(length, "length", 0, MAX_LENGTH);
    let total = 0;
    for (let index = 0; index < list.length; index++) {
      const part = list[index];
      if (typedArrayName(part) !== "Uint8Array") validateBytes(part, `list[${index}]`);
      total += (part as Uint8Array).length;
    }
    const buffer = allocate(length ?? total);
    for (let index = 0, offset = 0; index < list.length && offset < buffer.length; index++) {
      const part = list[index] as Uint8Array;
      buffer.set(view(part, 0, Math.min(part.length, buffer.length - offset)), offset);
      offset += part.length;
    }
    return buffer;
  },

  byteLength(value: string | ArrayBufferView | ArrayBufferLike, encoding?: string): number {
    if (typeof value === "string") return ((encoding && findCodec(encoding)) || utf8).byteLength(value);
    if (ArrayBuffer.isView(value) || isAnyArrayBuffer(value)) return value.byteLength;
    throw errors().invalidArgType("string", ["string", "Buffer", "ArrayBuffer"], value);
  },

  stringLength(input: ArrayBufferView | ArrayBufferLike, encoding = "utf8"): number {
    const bytes = inputBytes(input);
    validateString(encoding, "encoding");
    return requireCodec(encoding).decode(bytes, 0, bytes.length).length;
  },
};

/** A function and not a class, because old libraries call it without `new`. */
function construct(value: unknown, encodingOrOffset?: unknown, length?: unknown): Buffer {
  if (typeof value !== "number") return from(value, encodingOrOffset, length);
  if (typeof encodingOrOffset === "string") throw errors().invalidArgType("string", "string", value);
  return allocate(value);
}

export const Buffer = construct as unknown as typeof statics & {
  new (value: unknown): Buffer;
  prototype: Buffer;
};

Object.assign(Buffer, statics, { prototype: BareBuffer.prototype });
Object.setPrototypeOf(Buffer, Uint8Array);
define(Buffer.prototype, "constructor", Buffer, false);
defineProperty(Buffer, "name", { value: "Buffer" });
defineProperty(Buffer, Symbol.species, { value: BareBuffer, configurable: true });

function SlowBuffer(size: number): Buffer {
  return allocate(size);
}
Object.setPrototypeOf(SlowBuffer.prototype, Uint8Array.prototype);
Object.setPrototypeOf(SlowBuffer, Uint8Array);

function inputBytes(input: unknown): Uint8Array {
  if (typedArrayName(input) || isAnyArrayBuffer(input)) return bytesOf(input) as Uint8Array;
  throw errors().invalidArgType("input", ["ArrayBuffer", "Buffer", "TypedArray"], input);
}

function isLatin1(input: string): boolean {
  validateString(input, "input");
  return !/[\u0100-\uffff]/.test(input);
}

function transcodingError(code: string, errno: number): Error {
  return Object.assign(errors().codedError(Error, code, `Unable to transcode Buffer [${code}]`), { errno });
}

function transcode(source: Uint8Array, fromEncoding: string, toEncoding: string): Buffer {
  validateBytes(source, "source");
  if (source.length === 0) return new BareBuffer();
  const [input, output] = [fromEncoding, toEncoding].map((name) => {
    const codec = name ? findCodec(name) : utf8;
    if (codec === utf8 || codec === utf16le || codec === latin1 || codec === ascii) return codec;
    throw transcodingError("U_ILLEGAL_ARGUMENT_ERROR", 1);
  }) as [Codec, Codec];
  if (input === utf8 && output === utf16le && !op<boolean>("codec.isUtf8", source)) {
    throw transcodingError("U_INVALID_CHAR_FOUND", 10);
  }
  let text = (input === ascii ? latin1 : input).decode(source, 0, source.length);
  if (input === ascii && output !== utf16le) text = text.replace(/[\x80-\xff]/g, "\ufffd");
  if (output === ascii) text = text.replace(/[\x80-\u{10ffff}]/gu, "?");
  if (output === latin1) text = text.replace(/[\u0100-\u{10ffff}]/gu, "?");
  return adopt(output.encode(text));
}

/** Put off, so that the `Buffer` global does not pay for it. */
const blobs = () => load<typeof import("../web/blob.js")>("web/blob");

export default {
  Buffer,
  SlowBuffer,
  transcode,
  isUtf8: (input: unknown) => op<boolean>("codec.isUtf8", inputBytes(input)),
  isAscii: (input: unknown) => op<boolean>("codec.isAscii", inputBytes(input)),
  isLatin1,
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  constants: Object.freeze({ MAX_LENGTH, MAX_STRING_LENGTH }),
  btoa,
  atob,

  resolveObjectURL: (url: string) => blobs().objectUrls.get(`${url}`),

  get Blob() {
    return blobs().Blob;
  },

  get File() {
    return blobs().File;
  },

  get INSPECT_MAX_BYTES(): number {
    return inspection.maxBytes;
  },

  set INSPECT_MAX_BYTES(value: number) {
    validateNumber(value, "INSPECT_MAX_BYTES", 0);
    inspection.maxBytes = value;
  },
};
