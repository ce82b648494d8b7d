// Checks the options of `node:zlib`, and puts them as the ops take them.

import { bytesOf } from "../bytes.js";
import { errors, validateNumber } from "../validate.js";

export const MODES = [
  "Deflate",
  "Inflate",
  "Gzip",
  "Gunzip",
  "DeflateRaw",
  "InflateRaw",
  "Unzip",
  "BrotliCompress",
  "BrotliDecompress",
] as const;

export type Mode = (typeof MODES)[number];

export type Options = Record<string, unknown>;

export interface Settings {
  mode: Mode;
  /** What the codec is opened with. */
  numbers: number[];
  dictionary: Uint8Array | undefined;
  chunkSize: number;
  maxOutputLength: number;
  rejectsGarbage: boolean;
  /** The kinds of flush after each write and at the end. */
  flush: number;
  finishFlush: number;
}

/** The kinds of flush that the two families number differently. */
const FLUSHES = {
  zlib: { full: 3, finish: 4, last: 5 },
  brotli: { full: 1, finish: 2, last: 3 },
};

const LAST_BROTLI_PARAMETER = 8;

export const isBrotli = (mode: Mode) => mode.startsWith("Brotli");
export const flushesOf = (mode: Mode) => FLUSHES[isBrotli(mode) ? "brotli" : "zlib"];

export function numberIn(value: unknown, name: string, min: number, max: number, fallback: number): number {
  if (value === undefined || Number.isNaN(value)) return fallback;
  validateNumber(value, name);
  if (!Number.isFinite(value)) throw errors().outOfRange(name, "a finite number", value);
  if (value >= min && value <= max) return Math.trunc(value);
  throw errors().outOfRange(name, Number.isFinite(max) ? `>= ${min} and <= ${max}` : `>= ${min}`, value);
}

function zlibNumbers(mode: Mode, { windowBits, level, memLevel, strategy }: Options): number[] {
  const readsHeader = mode === "Inflate" || mode === "Gunzip" || mode === "Unzip";
  const bits =
    readsHeader && (windowBits ?? 0) === 0
      ? 0
      : numberIn(windowBits, "options.windowBits", mode === "Gzip" ? 9 : 8, 15, 15);
  return [
    bits,
    numberIn(level, "options.level", -1, 9, -1),
    numberIn(memLevel, "options.memLevel", 1, 9, 8),
    numberIn(strategy, "options.strategy", 0, 4, 0),
  ];
}

function brotliNumbers({ params }: Options): number[] {
  const seen = new Set<number>();
  return Object.entries(params ?? {}).flatMap(([name, value]) => {
    const key = +name;
    if (!Number.isInteger(key) || key < 0 || key > LAST_BROTLI_PARAMETER || seen.has(key)) {
      throw errors().codedError(
        RangeError,
        "ERR_BROTLI_INVALID_PARAM",
        `${name} is not a valid Brotli parameter`,
      );
    }
    seen.add(key);
    if (typeof value !== "boolean") validateNumber(value, "options.params[key]");
    return value === -1 ? [] : [key, +value >>> 0];
  });
}

function dictionaryOf({ dictionary }: Options): Uint8Array | undefined {
  const bytes = bytesOf(dictionary);
  if (bytes || dictionary === undefined) return bytes;
  const types = ["Buffer", "TypedArray", "DataView", "ArrayBuffer"];
  throw errors().invalidArgType("options.dictionary", types, dictionary);
}

export function settingsOf(mode: Mode, given?: Options | null): Settings {
  const options = given || {};
  const { finish, last } = flushesOf(mode);
  const unbounded = Number.POSITIVE_INFINITY;
  return {
    mode,
    numbers: isBrotli(mode) ? brotliNumbers(options) : zlibNumbers(mode, options),
    dictionary: dictionaryOf(options),
    chunkSize: numberIn(options.chunkSize, "options.chunkSize", 64, unbounded, 16384),
    maxOutputLength: numberIn(
      options.maxOutputLength,
      "options.maxOutputLength",
      1,
      Number.MAX_SAFE_INTEGER,
      unbounded,
    ),
    rejectsGarbage: options.rejectGarbageAfterEnd === true,
    flush: numberIn(options.flush, "options.flush", 0, last, 0),
    finishFlush: numberIn(options.finishFlush, "options.finishFlush", 0, last, finish),
  };
}
