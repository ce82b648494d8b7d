// What a `Buffer` can do.

import { define, defineProperty, intrinsic, load, uncurry } from "../../core/index.js";
import { bytesOf, isUint8Array, relativeIndex, view } from "../../shared/bytes.js";
import {
  ascii,
  base64,
  base64url,
  type Codec,
  hex,
  latin1,
  requireCodec,
  utf8,
  utf16le,
} from "../../shared/codecs.js";
import { expectMembers } from "../../shared/members.js";
import { errors, validateInteger, validateString } from "../../shared/validate.js";
import { addNumberMethods, type NumberMethods, outOfBounds } from "./numbers.js";

export const MAX_LENGTH = 2 ** 32;

/** `INSPECT_MAX_BYTES`, which the guest may change. */
export const inspection = { maxBytes: 50 };

export type Buffer = Methods & NumberMethods & Uint8Array<ArrayBuffer>;

/** Makes buffers without the argument handling of `Buffer`, whose prototype it shares. */
export const BareBuffer = class Buffer extends Uint8Array {} as unknown as {
  new (source?: number | ArrayLike<number> | ArrayBufferLike, offset?: number, length?: number): Buffer;
  prototype: Buffer;
};

export const searching = () => load<typeof import("./search.js")>("node/buffer/search");

const fillWithByte = uncurry(Uint8Array.prototype.fill);

export function validateBytes(value: unknown, name: string): asserts value is Uint8Array {
  if (!isUint8Array(value)) throw errors().invalidArgType(name, ["Buffer", "Uint8Array"], value);
}

function checkedOffset(value: unknown, name: string, max = MAX_LENGTH): number {
  validateInteger(value, name, 0, max);
  return value as number;
}

function copyIndex(given: unknown, name: string, max = Number.POSITIVE_INFINITY): number {
  const number = +(given as number);
  const index =
    Number.isInteger(given) || Math.abs(number) <= Number.MAX_SAFE_INTEGER ? Math.floor(number) : 0;
  if (index < 0 || index > max) {
    throw errors().outOfRange(name, Number.isFinite(max) ? `>= 0 && <= ${max}` : ">= 0", index);
  }
  return index;
}

function swap<Bytes extends Uint8Array>(bytes: Bytes, size: number): Bytes {
  if (bytes.length % size !== 0) {
    throw errors().codedError(
      RangeError,
      "ERR_INVALID_BUFFER_SIZE",
      `Buffer size must be a multiple of ${size * 8}-bits`,
    );
  }
  for (let start = 0; start < bytes.length; start += size) {
    for (let low = start, high = start + size - 1; low < high; low++, high--) {
      const byte = bytes[low] as number;
      bytes[low] = bytes[high] as number;
      bytes[high] = byte;
    }
  }
  return bytes;
}

function fillCodec(encoding: unknown): Codec {
  if (encoding === undefined || encoding === null || encoding === "") return utf8;
  validateString(encoding, "encoding");
  return requireCodec(encoding);
}

export function fill(
  bytes: Uint8Array,
  value: unknown,
  from?: unknown,
  to?: unknown,
  encoding?: unknown,
): Uint8Array {
  let pattern = ArrayBuffer.isView(value) ? bytesOf(value) : undefined;
  if (typeof value === "string") {
    if (typeof from === "string") return fill(bytes, value, 0, undefined, from);
    if (from !== undefined && typeof to === "string") return fill(bytes, value, from, undefined, to);
    const codec = fillCodec(encoding);
    if (value !== "") pattern = codec.encode(value);
  }
  const start = from === undefined ? 0 : checkedOffset(from, "offset");
  const end = from === undefined || to === undefined ? bytes.length : checkedOffset(to, "end", bytes.length);
  if (start >= end) return bytes;
  if (!pattern) return fillWithByte(bytes, value as number, start, end);
  if (pattern.length === 0) throw errors().invalidArgValue("value", value);
  bytes.set(view(pattern, 0, Math.min(pattern.length, end - start)), start);
  for (let filled = pattern.length; start + filled < end; filled *= 2) {
    bytes.copyWithin(start + filled, start, Math.min(start + filled, end - filled));
  }
  return bytes;
}

function subarray(this: Uint8Array, start?: number, end?: number): Buffer {
  const from = relativeIndex(start, this.length);
  const to = end === undefined ? this.length : relativeIndex(end, this.length);
  return new BareBuffer(this.buffer, this.byteOffset + from, Math.max(to - from, 0));
}

function toText(this: Uint8Array, encoding?: string, start?: number, end?: number): string {
  const from = Math.max(Math.trunc(start as number) || 0, 0);
  const to = end === undefined ? this.length : Math.min(Math.trunc(end) || 0, this.length);
  return to > from ? requireCodec(encoding).decode(this, from, to) : "";
}

type Inspect = (value: unknown, options: object) => string;

function inspect(
  this: Uint8Array,
  _depth?: number,
  options?: { showHidden?: boolean },
  print?: Inspect,
): string {
  const shown = Math.min(Math.trunc(inspection.maxBytes), this.length);
  const hidden = this.length - shown;
  let text = hex.decode(this, 0, shown).replace(/..(?!$)/g, "$& ");
  if (hidden > 0) text += ` ... ${hidden} more byte${hidden > 1 ? "s" : ""}`;
  const keys = options && print ? intrinsic("ownNonIndexKeys")(this, !options.showHidden) : [];
  if (print && keys.length > 0) {
    const extras = Object.create(null);
    for (const key of keys) extras[key] = Reflect.get(this, key);
    const printed = print(extras, { ...options, breakLength: Number.POSITIVE_INFINITY, compact: true });
    text += (this.length > 0 ? ", " : "") + printed.slice(printed.indexOf("{") + 2, -2);
  }
  return `<${this.constructor.name} ${text}>`;
}

const methods = {
  subarray,
  slice: subarray,
  toString: toText,
  toLocaleString: toText,
  inspect,

  toJSON(this: Uint8Array) {
    return { type: "Buffer", data: Array.from(this) };
  },

  equals(this: Uint8Array, otherBuffer: Uint8Array): boolean {
    validateBytes(otherBuffer, "otherBuffer");
    return this.length === otherBuffer.length && searching().compareBytes(this, otherBuffer) === 0;
  },

  compare(
    this: Uint8Array,
    target: Uint8Array,
    targetStart = 0,
    targetEnd?: number,
    start = 0,
    end?: number,
  ): number {
    validateBytes(target, "target");
    const part = (bytes: Uint8Array, side: string, from: number, to = bytes.length) => {
      checkedOffset(from, `${side}Start`);
      return view(bytes, Math.min(from, checkedOffset(to, `${side}End`, bytes.length)), to);
    };
    const theirs = part(target, "target", targetStart, targetEnd);
    return searching().compareBytes(part(this, "source", start, end), theirs);
  },

  copy(
    this: Uint8Array,
    target: Uint8Array,
    targetStart = 0,
    sourceStart = 0,
    sourceEnd = this.length,
  ): number {
    const bytes = ArrayBuffer.isView(target) ? bytesOf(target) : target;
    validateBytes(bytes, "target");
    const at = copyIndex(targetStart, "targetStart");
    const start = copyIndex(sourceStart, "sourceStart", this.length);
    const count = Math.min(copyIndex(sourceEnd, "sourceEnd") - start, this.length - start, bytes.length - at);
    if (count <= 0) return 0;
    bytes.set(view(this, start, start + count), at);
    return count;
  },

  fill<Bytes extends Uint8Array>(
    this: Bytes,
    value: string | number | Uint8Array,
    offset?: number | string,
    end?: number | string,
    encoding?: string,
  ): Bytes {
    fill(this, value, offset, end, encoding);
    return this;
  },

  write(
    this: Uint8Array,
    text: string,
    offset?: number | string,
    length?: number | string,
    encoding?: string,
  ): number {
    let [start, room, name]: [number, number, unknown] = [0, this.length, encoding];
    if (offset === undefined || (length === undefined && typeof offset === "string")) name = offset;
    else {
      start = checkedOffset(offset, "offset", this.length);
      room -= start;
      if (typeof length === "string") name = length;
      else if (length !== undefined) room = Math.min(room, checkedOffset(length, "length", this.length));
    }
    return writeText(requireCodec(name || undefined), text, this, start, room);
  },

  indexOf(
    this: Uint8Array,
    value: string | number | Uint8Array,
    from?: number | string,
    encoding?: string,
  ): number {
    return searching().search(this, value, from, encoding, true);
  },

  lastIndexOf(
    this: Uint8Array,
    value: string | number | Uint8Array,
    from?: number | string,
    encoding?: string,
  ): number {
    return searching().search(this, value, from, encoding, false);
  },

  includes(
    this: Uint8Array,
    value: string | number | Uint8Array,
    from?: number | string,
    encoding?: string,
  ): boolean {
    return searching().search(this, value, from, encoding, true) !== -1;
  },

  swap16<Bytes extends Uint8Array>(this: Bytes): Bytes {
    return swap(this, 2);
  },

  swap32<Bytes extends Uint8Array>(this: Bytes): Bytes {
    return swap(this, 4);
  },

  swap64<Bytes extends Uint8Array>(this: Bytes): Bytes {
    return swap(this, 8);
  },
};

type Methods = typeof methods;

function writeText(codec: Codec, text: unknown, target: Uint8Array, offset: number, room: number): number {
  if (typeof text !== "string")
    throw errors().codedError(TypeError, "ERR_INVALID_ARG_TYPE", "argument must be a string");
  return codec.write(text, target, offset, room);
}

const prototype = BareBuffer.prototype;

/** `utf8Slice`, `utf8Write` and their like, which Node does not document but libraries call. */
function addCodecMethods(prefix: string, codec: Codec): void {
  define(prototype, `${prefix}Slice`, function (this: Uint8Array, start = 0, end = this.length) {
    if (start > this.length) throw outOfBounds();
    if (start < 0 || end < 0 || end > this.length)
      throw errors().codedError(RangeError, "ERR_OUT_OF_RANGE", "Index out of range");
    return end > start ? codec.decode(this, start, end) : "";
  });
  define(
    prototype,
    `${prefix}Write`,
    function (this: Uint8Array, text: string, offset = 0, length = this.length) {
      if (offset < 0 || offset > this.length) throw outOfBounds("offset");
      if (length < 0) throw outOfBounds("length");
      return writeText(codec, text, this, offset, Math.min(length, this.length - offset));
    },
  );
}

function addAlias(name: string, original: "buffer" | "byteOffset"): void {
  defineProperty(prototype, name, {
    enumerable: true,
    get() {
      return this instanceof BareBuffer ? this[original] : undefined;
    },
  });
}

expectMembers(prototype);
Object.assign(prototype, methods);
define(prototype, Symbol.for("nodejs.util.inspect.custom"), inspect);
addNumberMethods(prototype);
for (const codec of [ascii, base64, base64url, hex, latin1, utf8]) addCodecMethods(codec.name, codec);
addCodecMethods("ucs2", utf16le);
addAlias("parent", "buffer");
addAlias("offset", "byteOffset");
