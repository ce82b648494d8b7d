// The less common arguments of `node:fs`, and the errors for wrong ones.

import { describe } from "../../../../shared/plain-data.js";
import { intrinsic, load } from "../../../core/index.js";
import { errors } from "../../../shared/validate.js";

const buffers = () => load<typeof import("../../buffer.js")>("node/buffer");

const FILE_URL = /^file:(?:\/\/([^/?#]*))?([^?#]*)/i;
const MAX_MODE = 2 ** 32 - 1;

export function typeError(code: string, message: string): TypeError {
  return errors().codedError(TypeError, code, message);
}

function show(value: unknown): string {
  return typeof value === "string" ? JSON.stringify(value.slice(0, 100)) : describe(value);
}

export function wrongType(name: string, expected: string, value: unknown): TypeError {
  return typeError("ERR_INVALID_ARG_TYPE", `The ${name} must be ${expected}, not ${show(value)}.`);
}

function wrongValue(name: string, expected: string, value: unknown): TypeError {
  return typeError("ERR_INVALID_ARG_VALUE", `The ${name} must be ${expected}, not ${show(value)}.`);
}

export function wrongFlag(flag: unknown, expected: string): TypeError {
  return wrongValue("flag", expected, flag);
}

export function unreadableEncoding(encoding: unknown): TypeError {
  return wrongValue("encoding", '"utf8" (leave it out to get bytes, and call their toString)', encoding);
}

export function recursiveRmdir(): TypeError {
  return typeError(
    "ERR_INVALID_ARG_VALUE",
    "rmdir is not recursive. Use `fs.rm(path, { recursive: true })`.",
  );
}

function pathOfUrl(url: string): string {
  const match = FILE_URL.exec(url);
  if (!match) throw typeError("ERR_INVALID_URL_SCHEME", `The URL must be of scheme file, not ${show(url)}.`);
  const [, host, path = ""] = match;
  if (host && host.toLowerCase() !== "localhost") {
    throw typeError("ERR_INVALID_FILE_URL_HOST", `A file URL must have no host, and this has ${show(host)}.`);
  }
  if (/%2f/i.test(path)) {
    throw typeError("ERR_INVALID_FILE_URL_PATH", `A file URL must have no encoded slash: ${show(url)}.`);
  }
  try {
    return decodeURIComponent(path[0] === "/" ? path : `/${path}`);
  } catch {
    throw typeError("ERR_INVALID_FILE_URL_PATH", `A file URL has a malformed escape: ${show(url)}.`);
  }
}

export function toPath(path: unknown): string {
  // Without the slash, "file:1.txt" is an ordinary name.
  if (typeof path === "string") return /^file:\//i.test(path) ? pathOfUrl(path) : path;
  const href = (path as { href?: unknown } | null | undefined)?.href;
  if (typeof href === "string") return pathOfUrl(href);
  throw wrongType("path", "a string or a file: URL", path);
}

export function toMode(mode: unknown): number {
  const number = typeof mode === "string" && /^[0-7]+$/.test(mode) ? parseInt(mode, 8) : mode;
  if (typeof number === "number" && Number.isInteger(number) && number >= 0 && number <= MAX_MODE) {
    return number;
  }
  const refusal = typeof mode === "number" || typeof mode === "string" ? wrongValue : wrongType;
  throw refusal("mode", "an unsigned integer or an octal string", mode);
}

export function throwIfAborted(signal: unknown): void {
  const { aborted, reason } = signal as { aborted?: unknown; reason?: unknown };
  if (aborted) throw new (errors().AbortError)(undefined, { cause: reason });
}

export function namesUtf8(encoding: unknown): boolean {
  return typeof encoding === "string" && /^utf-?8$/i.test(encoding);
}

export function toArrayBuffer(data: unknown): ArrayBuffer {
  if (intrinsic("brandOf")(data) === "ArrayBuffer") return data as ArrayBuffer;
  throw wrongType("data", "a string or bytes", data);
}

export function encodeText(text: string, encoding: unknown): Uint8Array {
  if (typeof encoding !== "string") throw wrongType("encoding", "a string", encoding);
  return buffers().Buffer.from(text, encoding);
}

export function toBuffer(bytes: Uint8Array): Uint8Array {
  return buffers().Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
