// What the functions of node:crypto have in common: bytes in, bytes or text out, and callbacks.

import { load } from "../../core/index.js";
import { adopt, type Buffer } from "../../node/buffer.js";
import { bytesOf } from "../bytes.js";
import { findCodec, requireCodec, utf8 } from "../codecs.js";
import { errors, validateFunction } from "../validate.js";

export type Options = Record<string, unknown>;

export const BINARY_TYPES = ["ArrayBuffer", "Buffer", "TypedArray", "DataView"];

export function failure(code: string, message: string, Class: new (message: string) => Error = Error): Error {
  return errors().codedError(Class, code, message);
}

export function wrongState(operation: string): Error {
  return failure("ERR_CRYPTO_INVALID_STATE", `Invalid state for operation ${operation}`);
}

/** A string, a buffer or a view. The result may share the value's memory. */
export function toBytes(value: unknown, name: string, encoding?: unknown): Uint8Array {
  if (typeof value === "string") {
    return requireCodec(encoding === "buffer" ? undefined : encoding || undefined).encode(value);
  }
  const bytes = bytesOf(value);
  if (!bytes) throw errors().invalidArgType(name, ["string", ...BINARY_TYPES], value);
  return bytes;
}

/** What an `update` method takes: a view, or a string, which is UTF-8 unless a known encoding is named. */
export function toChunk(data: unknown, encoding?: unknown, name = "data"): string | Uint8Array {
  if (ArrayBuffer.isView(data)) return bytesOf(data) as Uint8Array;
  if (typeof data !== "string") {
    throw errors().invalidArgType(name, ["string", "Buffer", "TypedArray", "DataView"], data);
  }
  const codec = encoding === undefined ? utf8 : (findCodec(encoding) ?? utf8);
  if (codec.name === "hex" && data.length % 2 !== 0) {
    throw errors().invalidArgValue("encoding", encoding, `is invalid for data of length ${data.length}`);
  }
  return codec === utf8 ? data : codec.encode(data);
}

/** Text if an encoding is named, and otherwise a Buffer that takes `bytes` over. */
export function toOutput(bytes: Uint8Array, encoding?: unknown): Buffer | string {
  if (!encoding || encoding === "buffer") return adopt(bytes);
  return requireCodec(encoding).decode(bytes, 0, bytes.length);
}

/** Does the work now, while its inputs are unchanged, and reports on a later turn of the event loop. */
export function callBack(callback: unknown, work: () => unknown[]): undefined {
  validateFunction(callback, "callback");
  let outcome: unknown[];
  try {
    outcome = [null, ...work()];
  } catch (error) {
    outcome = [error];
  }
  load<typeof import("../../web/timers.js")>("web/timers").reportSoon(() => callback(...outcome));
}
