// Node's character encodings, by name.

import { op } from "../core/index.js";
import { view } from "./bytes.js";
import { decodeUtf8, encodeLatin1, encodeUtf8, utf8Length, writeLatin1, writeUtf8 } from "./utf8.js";
import { errors } from "./validate.js";

export interface Codec {
  name: string;
  encode(text: string): Uint8Array<ArrayBuffer>;
  decode(bytes: Uint8Array, start: number, end: number): string;
  /** For hex and base64 this assumes that the text is well formed, as Node does. */
  byteLength(text: string): number;
  /** Writes what fits in `room`, and gives its size. */
  write(text: string, target: Uint8Array, offset: number, room: number): number;
}

/** Few enough to pass as the arguments of one call. */
const UNITS_PER_CALL = 4096;

const decoder = (name: string) => (bytes: Uint8Array, start: number, end: number) =>
  op<string>(name, view(bytes, start, end));

/** An encoding of bytes as text. */
function binaryCodec(name: string, from: string, to: string, byteLength: Codec["byteLength"]): Codec {
  const encode = (text: string) => op<Uint8Array<ArrayBuffer>>(from, text);
  const write: Codec["write"] = (text, target, offset, room) => {
    const bytes = encode(text);
    const length = Math.min(bytes.length, room);
    target.set(view(bytes, 0, length), offset);
    return length;
  };
  return { name, encode, decode: decoder(to), byteLength, write };
}

function singleByteCodec(name: string, to: string): Codec {
  return {
    name,
    encode: encodeLatin1,
    decode: decoder(to),
    byteLength: (text) => text.length,
    write: writeLatin1,
  };
}

function base64Length(text: string): number {
  let digits = text.length;
  if (text[digits - 1] === "=") digits--;
  if (digits > 1 && text[digits - 1] === "=") digits--;
  return Math.floor((digits * 3) / 4);
}

export const utf8: Codec = {
  name: "utf8",
  encode: encodeUtf8,
  decode: decodeUtf8,
  byteLength: utf8Length,
  write: writeUtf8,
};

/** Written here because lone surrogates must survive, and they would not cross to Rust. */
export const utf16le: Codec = {
  name: "utf16le",
  encode(text) {
    const bytes = new Uint8Array(text.length * 2);
    utf16le.write(text, bytes, 0, bytes.length);
    return bytes;
  },
  decode(bytes, start, end) {
    let text = "";
    for (let index = start; index + 1 < end; ) {
      const units: number[] = [];
      for (; index + 1 < end && units.length < UNITS_PER_CALL; index += 2) {
        units[units.length] = (bytes[index] as number) | ((bytes[index + 1] as number) << 8);
      }
      text += String.fromCharCode.apply(undefined, units);
    }
    return text;
  },
  byteLength: (text) => text.length * 2,
  write(text, target, offset, room) {
    const units = Math.min(text.length, Math.floor(room / 2));
    for (let index = 0; index < units; index++) {
      const unit = text.charCodeAt(index);
      target[offset + 2 * index] = unit;
      target[offset + 2 * index + 1] = unit >> 8;
    }
    return units * 2;
  },
};

export const latin1 = singleByteCodec("latin1", "codec.toLatin1");
export const ascii = singleByteCodec("ascii", "codec.toAscii");
export const hex = binaryCodec("hex", "codec.fromHex", "codec.toHex", (text) => text.length >>> 1);
export const base64 = binaryCodec("base64", "codec.fromBase64", "codec.toBase64", base64Length);
export const base64url = binaryCodec("base64url", "codec.fromBase64", "codec.toBase64Url", base64Length);

const BY_NAME: Record<string, Codec | undefined> = {
  __proto__: null as never,
  utf8,
  "utf-8": utf8,
  utf16le,
  "utf-16le": utf16le,
  ucs2: utf16le,
  "ucs-2": utf16le,
  latin1,
  binary: latin1,
  ascii,
  hex,
  base64,
  base64url,
};

export function findCodec(encoding: unknown): Codec | undefined {
  const name = `${encoding}`;
  return BY_NAME[name] ?? BY_NAME[name.toLowerCase()];
}

/** `undefined` stands for UTF-8. */
export function requireCodec(encoding: unknown): Codec {
  const codec = encoding === undefined ? utf8 : findCodec(encoding);
  if (!codec) throw errors().unknownEncoding(encoding);
  return codec;
}
