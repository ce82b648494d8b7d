// The two renderings of an edit: a numbered diff to read, and a patch to apply.

import { RESULT_BYTES, startThatFits } from "../fit.js";
import type { Change, Comparison } from "./changes.js";

const CONTEXT_LINES = 4;

/** Changes that are close enough to share their context. Its own range includes that context. */
interface Hunk extends Change {
  changes: Change[];
}

export function* numberedDiff(comparison: Comparison): Generator<string> {
  const { before, after } = comparison;
  const width = String(Math.max(endLine(before), endLine(after))).length;
  let separator = "";
  let shownTo = 0;
  for (const hunk of hunksOf(comparison)) {
    if (hunk.oldStart > shownTo) {
      yield `${separator} ${" ".repeat(width)} ...`;
      separator = "\n";
    }
    for (const [sign, index, line] of rowsOf(hunk, comparison)) {
      yield `${separator}${sign}${String(index + 1).padStart(width)} ${line.endsWith("\n") ? line.slice(0, -1) : line}`;
      separator = "\n";
    }
    shownTo = hunk.oldEnd;
  }
  if (shownTo < before.length) yield `${separator} ${" ".repeat(width)} ...`;
}

export function* unifiedPatch(comparison: Comparison, path: string): Generator<string> {
  // Quoted, so that a name cannot pass for a line. Without the tab, `patch` would end it at a space.
  const quoted = /["\\\n\r\t]/.test(path) ? JSON.stringify(path) : path;
  const name = quoted + (path.includes(" ") ? "\t" : "");
  yield `Index: ${quoted}\n${"=".repeat(67)}\n--- ${name}\n+++ ${name}\n`;
  for (const hunk of hunksOf(comparison)) {
    const { oldStart, oldEnd, newStart, newEnd } = hunk;
    yield `@@ -${span(oldStart, oldEnd)} +${span(newStart, newEnd)} @@\n`;
    for (const [sign, , line] of rowsOf(hunk, comparison)) {
      yield `${sign}${line}${line.endsWith("\n") ? "" : "\n\\ No newline at end of file\n"}`;
    }
  }
}

/** Joins as much of `pieces` as fits in `maxBytes`, cutting between characters. */
export function joinWithin(pieces: Iterable<string>, maxBytes: number): { text: string; isCut: boolean } {
  let whole = "";
  for (const piece of pieces) {
    whole += piece;
    if (whole.length > maxBytes) break;
  }
  // A result has two of these. An application that allows more has its own idea of what fits.
  const share = RESULT_BYTES / 2;
  const text = startThatFits(whole, maxBytes, maxBytes > share ? Infinity : share);
  return { text, isCut: text.length < whole.length };
}

/** The line that the file ends on. After a final line break, that is one more than it has. */
function endLine(lines: readonly string[]): number {
  return lines.length + (lines.at(-1)?.endsWith("\n") ? 1 : 0);
}

function span(start: number, end: number): string {
  return `${start === end ? start : start + 1},${end - start}`;
}

function hunksOf({ before, changes }: Comparison): Hunk[] {
  const hunks: Hunk[] = [];
  for (const change of changes) {
    const lead = Math.min(CONTEXT_LINES, change.oldStart);
    const trail = Math.min(CONTEXT_LINES, before.length - change.oldEnd);
    const ends = { oldEnd: change.oldEnd + trail, newEnd: change.newEnd + trail };
    const last = hunks.at(-1);
    if (last && change.oldStart - lead <= last.oldEnd) Object.assign(last, ends).changes.push(change);
    else {
      const starts = { oldStart: change.oldStart - lead, newStart: change.newStart - lead };
      hunks.push({ ...starts, ...ends, changes: [change] });
    }
  }
  return hunks;
}

type Row = [sign: string, index: number, line: string];

/** An added line has its index in the new file, and any other line its index in the old one. */
function* rowsOf(hunk: Hunk, { before, after }: Comparison): Generator<Row> {
  function* rows(sign: string, lines: readonly string[], start: number, end: number): Generator<Row> {
    for (let index = start; index < end; index++) yield [sign, index, lines[index] as string];
  }
  let next = hunk.oldStart;
  for (const { oldStart, oldEnd, newStart, newEnd } of hunk.changes) {
    yield* rows(" ", before, next, oldStart);
    yield* rows("-", before, oldStart, oldEnd);
    yield* rows("+", after, newStart, newEnd);
    next = oldEnd;
  }
  yield* rows(" ", before, next, hunk.oldEnd);
}
