// UTF-8. Short ASCII, which is most of what programs convert, is quicker here than through a call to Rust.

import { op } from "../core/index.js";
import { view } from "./bytes.js";

const SHORT = 64;

function isShortAscii(text: string): boolean {
  if (text.length > SHORT) return false;
  for (let index = 0; index < text.length; index++) if (text.charCodeAt(index) > 0x7f) return false;
  return true;
}

/** Writes the low byte of each character, and gives how many fitted. */
export function writeLatin1(text: string, target: Uint8Array, offset: number, room: number): number {
  const length = Math.min(text.length, room);
  for (let index = 0; index < length; index++) target[offset + index] = text.charCodeAt(index);
  return length;
}

export function encodeLatin1(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  writeLatin1(text, bytes, 0, text.length);
  return bytes;
}

export function encodeUtf8(text: string): Uint8Array<ArrayBuffer> {
  return isShortAscii(text) ? encodeLatin1(text) : op("codec.fromUtf8", text);
}

export function utf8Length(text: string): number {
  return isShortAscii(text) ? text.length : op("codec.utf8Length", text);
}

/** Writes as many whole characters as fit, and gives their size in bytes. */
export function writeUtf8(text: string, target: Uint8Array, offset: number, room: number): number {
  if (isShortAscii(text)) return writeLatin1(text, target, offset, room);
  // The extra unit keeps the last surrogate pair that might fit whole.
  const bytes = encodeUtf8(text.slice(0, room + 1));
  let length = Math.min(bytes.length, room);
  while (isContinuation(bytes[length] ?? 0)) length--;
  target.set(view(bytes, 0, length), offset);
  return length;
}

export function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** `undefined` unless the range is short and all ASCII. */
export function decodeShortAscii(bytes: Uint8Array, start: number, end: number): string | undefined {
  if (end - start > SHORT) return undefined;
  const codes: number[] = [];
  for (let index = start; index < end; index++) {
    const byte = bytes[index] as number;
    if (byte > 0x7f) return undefined;
    codes[index - start] = byte;
  }
  return String.fromCharCode.apply(undefined, codes);
}

/** Keeps a byte order mark, and replaces what is malformed. */
export function decodeUtf8(bytes: Uint8Array, start = 0, end = bytes.length): string {
  return decodeShortAscii(bytes, start, end) ?? op("codec.toUtf8", view(bytes, start, end));
}
