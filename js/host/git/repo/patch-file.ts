// Reads git's patches and plain unified diffs. Each character of these strings is one byte.
import { inflate } from "../store/codecs.js";
import { linesOf } from "./objects.js";
import type { Hunk } from "./patch-hunks.js";
import { isDatedAtEpoch, isDevNull, markedName, repeatedName, wholeName } from "./patch-names.js";

export interface Side {
  /** Unset for a file that does not exist on this side. */
  path?: string;
  mode?: number;
  oid?: string;
  /** How to make this side of a binary file from the other. */
  binary?: { isDelta: boolean; bytes: Buffer };
}

export interface FilePatch {
  old: Side;
  new: Side;
  hunks: Hunk[];
  move?: "rename" | "copy";
  /** In percent, for a move or a rewrite. */
  score?: number;
  isBinary?: boolean;
  /** A plain diff names files from the working directory, and need not say that one is new. */
  isPlain?: boolean;
}

export interface Reading {
  /** How many leading components each name loses. */
  strip: number | undefined;
  /** The working directory from the top, with a final slash, or `""`. */
  prefix: string;
  /** What each name gains at its start, in the same form. */
  root: string;
  /** Counts the lines of each hunk, and does not believe its header. */
  recounts: boolean;
}

const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const GIT_FIELD =
  /^(---|\+\+\+|index|(?:old|new|new file|deleted file) mode|(?:copy|rename) (?:from|to)|(?:dis)?similarity index) /;
const BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/** A letter that gives the number of bytes, and then five digits for every four. */
function decodeBinaryLine(line: string): Buffer | undefined {
  const length = BASE85.indexOf(line[0] as string) - 9;
  const groups = Math.ceil(length / 4);
  if (length < 1 || length > 52 || line.length !== groups * 5 + 2) return undefined;
  const bytes = Buffer.alloc(groups * 4);
  for (let group = 0; group < groups; group++) {
    const digits = Array.from(line.slice(group * 5 + 1, group * 5 + 6), (digit) => BASE85.indexOf(digit));
    const value = digits.reduce((sum, digit) => sum * 85 + digit);
    if (digits.includes(-1) || value >= 2 ** 32) return undefined;
    bytes.writeUInt32BE(value, group * 4);
  }
  return bytes.subarray(0, length);
}

class PatchReader {
  readonly #lines: string[];
  readonly #reading: Reading;
  #strip: number | undefined;
  #at = 0;

  constructor(text: string, reading: Reading) {
    this.#lines = linesOf(text);
    this.#reading = reading;
    this.#strip = reading.strip;
  }

  /** Whatever lies between patches, such as the rest of an email, is passed over. */
  *patches(): Generator<FilePatch> {
    while (this.#at < this.#lines.length) {
      const line = this.#peek();
      if (HUNK_HEADER.test(line)) throw this.#error("patch fragment without header");
      if (line.startsWith("diff --git ") && GIT_FIELD.test(this.#peek(1)))
        yield this.#body(this.#gitHeader());
      else if (
        line.startsWith("--- ") &&
        this.#peek(1).startsWith("+++ ") &&
        this.#peek(2).startsWith("@@ -")
      )
        yield this.#body(this.#plainHeader());
      else this.#at++;
    }
  }

  #peek(ahead = 0): string {
    return this.#lines[this.#at + ahead] ?? "";
  }

  #take(): string {
    return this.#lines[this.#at++] ?? "";
  }

  #error(what: string): Error {
    return new Error(`${what} at line ${this.#at + 1}`);
  }

  #gitHeader(): FilePatch {
    const strip = this.#strip ?? 1;
    const repeated = repeatedName(this.#take().slice("diff --git ".length), strip);
    const patch: FilePatch = { old: {}, new: {}, hunks: [] };
    let absent: Side | undefined;
    for (let match = GIT_FIELD.exec(this.#peek()); match; match = GIT_FIELD.exec(this.#peek())) {
      const key = match[1] as string;
      const value = this.#peek().slice(key.length + 1);
      const side = /^(---|old|deleted)| from$/.test(key) ? patch.old : patch.new;
      if (key.endsWith("mode")) {
        if (!/^[0-7]{1,6}\s/.test(value)) throw this.#error("invalid mode");
        side.mode = Number.parseInt(value, 8);
        if (key.includes("file")) {
          if (absent) throw this.#error("inconsistent header lines");
          absent = side === patch.old ? patch.new : patch.old;
          side.path = repeated;
        }
      } else if (key === "index") {
        const [, from, to, mode] = /^(\w+)\.\.(\w+)(?: ([0-7]{6}))?/.exec(value) ?? [];
        [patch.old.oid, patch.new.oid] = [from, to];
        if (mode) patch.old.mode = Number.parseInt(mode, 8);
      } else if (key.endsWith("index")) patch.score = Number.parseInt(value, 10);
      else if (key.includes(" ")) {
        patch.move = key.startsWith("copy") ? "copy" : "rename";
        side.path = wholeName(value, Math.max(strip - 1, 0));
      } else if (side === absent) {
        if (!isDevNull(value)) throw this.#error("bad git-diff - expected /dev/null");
      } else {
        const name = markedName(value, strip);
        if (side.path !== undefined && side.path !== name)
          throw this.#error("bad git-diff - inconsistent filename");
        side.path = name;
      }
      if (absent && patch.move) throw this.#error("inconsistent header lines");
      this.#at++;
    }
    const sides = [patch.old, patch.new].filter((side) => side !== absent);
    if (sides.every((side) => side.path === undefined)) for (const side of sides) side.path = repeated;
    if (sides.some((side) => side.path === undefined))
      throw this.#error(
        `git diff header lacks filename information when removing ${strip} leading components`,
      );
    for (const side of sides) side.path = this.#reading.root + side.path;
    return patch;
  }

  /** What a name's own form tells of how many components to strip. */
  #guessStrip(field: string): number | undefined {
    const name = isDevNull(field) ? undefined : markedName(field, 0);
    const { prefix } = this.#reading;
    if (name === undefined) return undefined;
    if (!name.includes("/")) return 0;
    const skipped = [name, name.slice(name.indexOf("/") + 1)].findIndex((rest) => rest.startsWith(prefix));
    return prefix && skipped >= 0 ? prefix.split("/").length - 1 + skipped : undefined;
  }

  #plainHeader(): FilePatch {
    const [first, second] = [this.#take().slice(4), this.#take().slice(4)];
    const guess = this.#guessStrip(second);
    if ((this.#guessStrip(first) ?? guess) === guess) this.#strip ??= guess;
    const [from, to] = [first, second].map((field) =>
      isDevNull(field) ? undefined : markedName(field, this.#strip ?? 1),
    );
    // The shorter name is the file's when the other only adds to it, as in `a.txt` and `a.txt.new`.
    const name = from && to?.startsWith(from) ? from : (to ?? from);
    if (name === undefined) throw this.#error("unable to find filename in patch");
    const path = this.#reading.prefix + this.#reading.root + name;
    const isNew = isDevNull(first) || isDatedAtEpoch(first);
    const isDeleted = !isNew && (isDevNull(second) || isDatedAtEpoch(second));
    return { old: isNew ? {} : { path }, new: isDeleted ? {} : { path }, hunks: [], isPlain: true };
  }

  #body(patch: FilePatch): FilePatch {
    while (this.#peek().startsWith("@@ -")) patch.hunks.push(this.#hunk());
    const hasLines = (without: string) =>
      patch.hunks.some(({ lines }) => lines.some((line) => line[0] !== without));
    if (!patch.old.path && hasLines("+")) throw this.#error("a new file depends on old contents");
    if (!patch.new.path && hasLines("-")) throw this.#error("a deleted file still has contents");
    if (patch.hunks.length > 0) return patch;
    if (this.#peek() === "GIT binary patch\n") {
      this.#at++;
      patch.new.binary = this.#binaryHunk();
      if (!patch.new.binary) throw this.#error("unrecognized binary patch");
      patch.old.binary = this.#binaryHunk();
      patch.isBinary = true;
    } else if (/^(Binary files|Files) .* differ\n/.test(this.#peek())) patch.isBinary = true;
    else if (patch.old.path === patch.new.path && (patch.new.mode ?? patch.old.mode) === patch.old.mode)
      throw this.#error("patch with only garbage");
    return patch;
  }

  #hunk(): Hunk {
    const header = HUNK_HEADER.exec(this.#peek());
    if (!header) throw this.#error("corrupt patch");
    this.#at++;
    const [, oldStart, oldCount = 1, newStart, newCount = 1] = header;
    let [oldLeft, newLeft] = (this.#reading.recounts && this.#recount()) || [
      Number(oldCount),
      Number(newCount),
    ];
    const lines: string[] = [];
    while (oldLeft !== 0 || newLeft !== 0) {
      // Editors and mail programs drop the space of an empty line.
      const line = this.#peek() === "\n" ? " \n" : this.#peek();
      if (!/^[-+ ]/.test(line) || !line.endsWith("\n")) throw this.#error("corrupt patch");
      this.#at++;
      if (line[0] !== "+") oldLeft--;
      if (line[0] !== "-") newLeft--;
      const isUnfinished = this.#peek().startsWith("\\ ");
      if (isUnfinished) this.#at++;
      lines.push(isUnfinished ? line.slice(0, -1) : line);
    }
    if (!this.#reading.recounts && lines.every((line) => line[0] === " ")) throw this.#error("corrupt patch");
    return { oldStart: Number(oldStart), newStart: Number(newStart), lines };
  }

  #recount(): [number, number] | undefined {
    const counts: [number, number] = [0, 0];
    for (let ahead = 0; !/^(@@ |diff |$)/.test(this.#peek(ahead)); ahead++) {
      const sign = this.#peek(ahead)[0] as string;
      if (!" \n-+\\".includes(sign)) return undefined;
      if (" \n-".includes(sign)) counts[0]++;
      if (" \n+".includes(sign)) counts[1]++;
    }
    return counts;
  }

  #binaryHunk(): Side["binary"] {
    const [, kind, size] = /^(literal|delta) (\d+)\n/.exec(this.#peek()) ?? [];
    if (!kind) return undefined;
    const pieces: Buffer[] = [];
    for (this.#at++; this.#peek() !== "\n"; this.#at++) {
      const piece = decodeBinaryLine(this.#peek());
      if (!piece) throw this.#error("corrupt binary patch");
      pieces.push(piece);
    }
    const bytes = inflate(Buffer.concat(pieces), Number(size) + 1)?.bytes;
    if (bytes?.length !== Number(size)) throw this.#error("corrupt binary patch");
    this.#at++;
    return { isDelta: kind === "delta", bytes };
  }
}

export function readPatches(text: string, reading: Reading): FilePatch[] {
  return [...new PatchReader(text, reading).patches()];
}

export function reversed(patch: FilePatch): FilePatch {
  const opposite: Record<string, string> = { "+": "-", "-": "+", " ": " " };
  const hunks = patch.hunks.map(({ oldStart, newStart, lines }) => ({
    oldStart: newStart,
    newStart: oldStart,
    lines: lines.map((line) => opposite[line[0] as string] + line.slice(1)),
  }));
  // A mode that is given only once says what the file is, and does not change it.
  const keepsMode = patch.new.path !== undefined && patch.new.mode === undefined;
  const modes = keepsMode ? [patch.old.mode, undefined] : [patch.new.mode, patch.old.mode];
  return { ...patch, hunks, old: { ...patch.new, mode: modes[0] }, new: { ...patch.old, mode: modes[1] } };
}
