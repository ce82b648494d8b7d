import { load } from "../core/index.js";
import { percentDecode, unescapeBytes } from "../shared/percent.js";
import { errors } from "../shared/validate.js";

type Convert = (text: string) => string;
type Parsed = Record<string, string | string[]>;

const DEFAULT_MAX_KEYS = 1000;

/** Node pairs a surrogate with whatever follows it. */
function asPair(units: string): string {
  if (units.length < 2) throw errors().codedError(URIError, "ERR_INVALID_URI", "URI malformed");
  return String.fromCharCode(0xd800 | (units.charCodeAt(0) & 0x3ff), 0xdc00 | (units.charCodeAt(1) & 0x3ff));
}

function escapeText(value: unknown): string {
  const text = typeof value === "object" ? String(value) : `${value}`;
  return encodeURIComponent(text.isWellFormed() ? text : text.replace(/[\ud800-\udfff].?/gs, asPair));
}

function unescapeText(value: string, decodeSpaces = false): string {
  try {
    return decodeURIComponent(value);
  } catch {
    return percentDecode(decodeSpaces ? value.replaceAll("+", " ") : value);
  }
}

function unescapeBuffer(text: string, decodeSpaces = false): Uint8Array {
  const bytes = unescapeBytes(decodeSpaces ? text.replaceAll("+", " ") : text);
  return load<typeof import("./buffer.js")>("node/buffer").adopt(bytes);
}

/** Anything but a string, a finite number, a bigint or a boolean is written as nothing. */
function textOf(value: unknown): string {
  const isShown = ["string", "bigint", "boolean"].includes(typeof value) || Number.isFinite(value);
  return isShown ? `${value}` : "";
}

function stringify(
  object: unknown,
  separator?: string | null,
  equals?: string | null,
  options?: { encodeURIComponent?: Convert },
): string {
  if (typeof object !== "object" || object === null) return "";
  const custom = options?.encodeURIComponent;
  const encode = typeof custom === "function" ? custom : querystring.escape;
  const fields: string[] = [];
  for (const [key, value] of Object.entries(object)) {
    const prefix = encode(key) + (equals || "=");
    for (const item of Array.isArray(value) ? value : [value]) fields.push(prefix + encode(textOf(item)));
  }
  return fields.join(separator || "&");
}

function decoderFor(custom: Convert): Convert {
  if (custom === unescapeText) return (text) => percentDecode(text.replaceAll("+", " "));
  return (text) => {
    const escaped = text.replaceAll("+", "%20");
    try {
      return escaped && custom(escaped);
    } catch {
      return percentDecode(escaped);
    }
  };
}

function parse(
  query: unknown,
  separator?: string | null,
  equals?: string | null,
  options?: { maxKeys?: number; decodeURIComponent?: Convert },
): Parsed {
  const parsed: Parsed = Object.create(null);
  if (typeof query !== "string") return parsed;
  const { maxKeys, decodeURIComponent: custom } = options ?? {};
  const decode = decoderFor(typeof custom === "function" ? custom : querystring.unescape);
  const limit = typeof maxKeys === "number" ? maxKeys : DEFAULT_MAX_KEYS;
  const sign = String(equals || "=");
  const fields = query.split(String(separator || "&"), limit > 0 && limit < 2 ** 32 ? limit : undefined);
  for (const field of fields.filter(Boolean)) {
    const at = field.indexOf(sign);
    const key = decode(at === -1 ? field : field.slice(0, at));
    const value = at === -1 ? "" : decode(field.slice(at + sign.length));
    const earlier = parsed[key];
    if (Array.isArray(earlier)) earlier.push(value);
    else parsed[key] = earlier === undefined ? value : [earlier, value];
  }
  return parsed;
}

/** A program may replace `escape` and `unescape`, and the other functions then use its own. */
const querystring = {
  unescapeBuffer,
  unescape: unescapeText,
  escape: escapeText,
  stringify,
  encode: stringify,
  parse,
  decode: parse,
};

export default querystring;
