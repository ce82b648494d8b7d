// A `FormData` to and from the bytes of a body.

import { view } from "../../shared/bytes.js";
import { decodeUtf8, encodeUtf8 } from "../../shared/utf8.js";
import { Blob, contentsOf, File } from "../blob.js";
import { type Entry, entriesOf, FormData } from "../form-data.js";
import { base64, parseMediaType, urls } from "./lazy.js";

const BLANK_LINE = encodeUtf8("\r\n\r\n");
const DASH = 0x2d;

const DISPOSITION_PARAMETER = /;\s*([\w*]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))/g;

const withCrlf = (text: string) => text.replace(/\r\n?|\n/g, "\r\n");
const escapeName = (name: string) => name.replace(/["\r\n]/g, encodeURIComponent);
const unescapeName = (name: string) => name.replace(/%(22|0d|0a)/gi, decodeURIComponent);

export function encodeForm(form: FormData): [bytes: Uint8Array, type: string] {
  const boundary = `----formdata-${Math.random().toFixed(12).slice(2)}${Math.random().toFixed(12).slice(2)}`;
  const parts = entriesOf(form).flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${escapeName(withCrlf(name))}"`;
    if (typeof value === "string") return [`${head}\r\n\r\n${withCrlf(value)}\r\n`];
    const type = value.type || "application/octet-stream";
    return [`${head}; filename="${escapeName(value.name)}"\r\nContent-Type: ${type}\r\n\r\n`, value, "\r\n"];
  });
  return [
    contentsOf(new Blob([...parts, `--${boundary}--\r\n`])),
    `multipart/form-data; boundary=${boundary}`,
  ];
}

function malformed(problem: string): TypeError {
  return new TypeError(`Failed to parse body as FormData: ${problem}.`);
}

function hasAt(bytes: Uint8Array, wanted: Uint8Array, at: number): boolean {
  return wanted.every((byte, index) => bytes[at + index] === byte);
}

function find(bytes: Uint8Array, wanted: Uint8Array, from: number): number {
  let at = bytes.indexOf(wanted[0] as number, from);
  while (at >= 0 && !hasAt(bytes, wanted, at)) at = bytes.indexOf(wanted[0] as number, at + 1);
  return at;
}

/** The extended form is `UTF-8'<language>'<percent-encoded name>`. */
function filenameOf(parameters: Map<string, string>): string | undefined {
  const extended = parameters.get("filename*")?.match(/^utf-8'[^']*'(.*)$/i)?.[1];
  return extended === undefined ? parameters.get("filename") : decodeURIComponent(extended);
}

/** `part` starts with the rest of its boundary's line. */
function decodePart(part: Uint8Array): Entry {
  const headEnd = find(part, BLANK_LINE, 0);
  if (headEnd < 0) throw malformed("a part's headers do not end");
  const head = decodeUtf8(part, 0, headEnd);
  const header = (name: string) => head.match(new RegExp(`\r\n${name}:([^\r]*)`, "i"))?.[1]?.trim();
  const parameters = new Map<string, string>();
  const disposition = header("content-disposition") ?? "";
  for (const [, key = "", quoted, bare = ""] of disposition.matchAll(DISPOSITION_PARAMETER)) {
    parameters.set(key.toLowerCase(), quoted === undefined ? bare : unescapeName(quoted));
  }
  const name = parameters.get("name");
  if (name === undefined || !/^form-data\b/i.test(disposition)) throw malformed("a part has no name");

  let content = view(part, headEnd + BLANK_LINE.length, part.length);
  if (header("content-transfer-encoding")?.toLowerCase() === "base64") {
    content = Uint8Array.from(base64().atob(decodeUtf8(content)), (character) => character.charCodeAt(0));
  }
  const filename = filenameOf(parameters);
  if (filename === undefined) return [name, decodeUtf8(content)];
  return [name, new File([content], filename, { type: header("content-type") ?? "text/plain" })];
}

function* decodeMultipart(bytes: Uint8Array, boundary: string | null): Iterable<Entry> {
  if (!boundary) throw malformed("the Content-Type has no boundary");
  const delimiter = encodeUtf8(`\r\n--${boundary}`);
  // The first boundary needs no line break before it.
  const first = find(bytes, view(delimiter, 2, delimiter.length), 0);
  if (first < 0) throw malformed("the boundary is not in the body");
  let start = first + delimiter.length - 2;
  while (bytes[start] !== DASH || bytes[start + 1] !== DASH) {
    const end = find(bytes, delimiter, start);
    if (end < 0) throw malformed("the last boundary is missing");
    yield decodePart(view(bytes, start, end));
    start = end + delimiter.length;
  }
}

function decodeEntries(bytes: Uint8Array, contentType: string | null): Iterable<Entry> {
  const type = parseMediaType(contentType);
  if (type?.essence === "multipart/form-data") return decodeMultipart(bytes, type.params.get("boundary"));
  if (type?.essence === "application/x-www-form-urlencoded") {
    return new (urls().URLSearchParams)(decodeUtf8(bytes));
  }
  throw new TypeError(
    'Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".',
  );
}

export function decodeForm(bytes: Uint8Array, contentType: string | null): FormData {
  const form = new FormData();
  for (const entry of decodeEntries(bytes, contentType)) entriesOf(form).push(entry);
  return form;
}
