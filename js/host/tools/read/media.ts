// Decides whether a file is text, something that a model can look at, or neither. Its name only settles a doubt.

import { posix } from "node:path";
import { ENCODING_SAMPLE_BYTES, wideEncodingOf } from "../encoding.js";
import { collect, type FileStore } from "../store.js";

export interface MediaType {
  kind: "image" | "file" | "binary";
  mediaType: string;
}

interface Format extends MediaType {
  extensions: string[];
  /** Tested against the first bytes, read as Latin-1. */
  begins(head: string): boolean;
}

const FORMATS: Format[] = [
  {
    kind: "image",
    mediaType: "image/png",
    extensions: ["png"],
    begins: (head) => head.startsWith("\x89PNG\r\n\x1a\n"),
  },
  {
    kind: "image",
    mediaType: "image/jpeg",
    extensions: ["jpg", "jpeg"],
    begins: (head) => head.startsWith("\xff\xd8\xff"),
  },
  { kind: "image", mediaType: "image/gif", extensions: ["gif"], begins: (head) => /^GIF8[79]a/.test(head) },
  {
    kind: "image",
    mediaType: "image/webp",
    extensions: ["webp"],
    begins: (head) => /^RIFF.{4}WEBP/s.test(head),
  },
  {
    kind: "file",
    mediaType: "application/pdf",
    extensions: ["pdf"],
    begins: (head) => head.startsWith("%PDF-"),
  },
];

const TEXT_EXTENSIONS = new Set(
  `bash c cc cfg cjs conf cpp cs css csv cts diff go graphql h hpp htm html ini java js json jsonc jsonl jsx
   kt less log lua md mdx mjs mts ndjson patch php pl proto py rb rs rst scss sh sql svelte svg swift tex
   toml ts tsv tsx txt vue xml yaml yml zig zsh`.split(/\s+/),
);

const BINARY: MediaType = { kind: "binary", mediaType: "application/octet-stream" };

/** How many of a sample's bytes may be invalid in a text: one in twenty, or two in a short one. */
const allowedInvalid = (length: number) => Math.max(length / 20, Math.min(2, length / 4));

/** A PDF's header may follow this many bytes of something else. */
const MAX_PDF_PREAMBLE = 1024;

export async function typeOfFile(
  store: FileStore,
  path: string,
  sniffBytes: number,
): Promise<MediaType | "text" | { encoding: string }> {
  const extension = posix.extname(path).slice(1).toLowerCase();
  const named = FORMATS.find((format) => format.extensions.includes(extension));
  const length = Math.max(sniffBytes, named ? MAX_PDF_PREAMBLE : ENCODING_SAMPLE_BYTES);
  const start = Buffer.from(await collect(store.readChunks(path, 0, length)));
  if (start.length === 0) return named ?? "text";

  const head = start.toString("latin1");
  const isText = looksLikeText(start.subarray(0, sniffBytes), start.length >= sniffBytes);
  const isNamedText = TEXT_EXTENSIONS.has(extension);
  const sniffed = FORMATS.find((format) => format.begins(head));
  // Notes on a format may well start with its signature.
  if (sniffed && !(isNamedText && isText)) return sniffed;
  if (named?.kind === "file" && /%PDF-\d/.test(head)) return named;
  const encoding = wideEncodingOf(start);
  if (encoding) return { encoding };
  return isText || isNamedText ? "text" : BINARY;
}

function looksLikeText(sample: Buffer, isPart: boolean): boolean {
  if (sample.includes(0)) return false;
  // A part may end in the middle of a character, and a text may hold U+FFFD in its own right.
  const text = new TextDecoder().decode(sample, { stream: isPart });
  const invalid = text.split("\uFFFD").length - sample.toString("latin1").split("\xef\xbf\xbd").length;
  return invalid <= allowedInvalid(sample.length);
}
