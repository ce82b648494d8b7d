// Which lines differ between two texts. The `diff` package finds a shortest edit; the rest chooses among
// equally short ones as git does.

import { diffArrays } from "diff";
import { type LineEdit, unmatchedSpans } from "./line-histogram.js";
import { splitCost } from "./line-indents.js";

/** The search is quadratic in the lines that moved. Past this many, the stretch counts as replaced. */
const MAX_EDITS = 4000;
/** How far git looks around a line, and how far it slides a block for the sake of indentation. */
const REACH = 100;

export type { LineEdit };

export interface LineDiffOptions {
  /** Lines are equal when this makes them so. */
  normalize?: ((line: string) => string) | undefined;
  /** Whether a block that could sit in several places goes by indentation, as in a patch and unlike in a merge. */
  byIndent?: boolean;
  /** Matches rare lines first, as a merge does. */
  byHistogram?: boolean;
}

interface Text {
  lines: readonly string[];
  /** The same number for equal lines. */
  ids: number[];
  isChanged: Uint8Array;
}

export function diffLines(
  before: readonly string[],
  after: readonly string[],
  { normalize, byIndent = true, byHistogram }: LineDiffOptions = {},
): LineEdit[] {
  const known = new Map<string, number>();
  const idOf = (line: string) => {
    const key = normalize ? normalize(line) : line;
    return known.get(key) ?? known.set(key, known.size).size - 1;
  };
  const textOf = (lines: readonly string[]): Text => ({
    lines,
    ids: lines.map(idOf),
    isChanged: new Uint8Array(lines.length),
  });
  const [a, b] = [textOf(before), textOf(after)];
  if (byHistogram) markByHistogram(a, b, known.size);
  else markChanges(a, b, known.size);
  settleBlocks(a, b, byIndent);
  settleBlocks(b, a, byIndent);

  const edits: LineEdit[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length; i++, j++) {
    const [oldStart, newStart] = [i, j];
    while (a.isChanged[i]) i++;
    while (b.isChanged[j]) j++;
    if (i > oldStart || j > newStart) edits.push({ oldStart, oldEnd: i, newStart, newEnd: j });
  }
  return edits;
}

function markByHistogram(a: Text, b: Text, idCount: number): void {
  const part = ({ lines, ids, isChanged }: Text, start: number, end: number): Text => ({
    lines,
    ids: ids.slice(start, end),
    isChanged: isChanged.subarray(start, end),
  });
  for (const { oldStart, oldEnd, newStart, newEnd, hasCommon } of unmatchedSpans(a.ids, b.ids)) {
    const parts = [part(a, oldStart, oldEnd), part(b, newStart, newEnd)] as const;
    if (hasCommon) markChanges(...parts, idCount);
    else for (const { isChanged } of parts) isChanged.fill(1);
  }
}

function markChanges(a: Text, b: Text, idCount: number): void {
  let [start, endA, endB] = [0, a.ids.length, b.ids.length];
  while (start < endA && start < endB && a.ids[start] === b.ids[start]) start++;
  while (endA > start && endB > start && a.ids[endA - 1] === b.ids[endB - 1])
    [endA, endB] = [endA - 1, endB - 1];
  a.isChanged.fill(1, start, endA);
  b.isChanged.fill(1, start, endB);
  if (start === endA || start === endB) return;

  const [inA, inB] = [candidates(a, b, start, endA, idCount), candidates(b, a, start, endB, idCount)];
  const [idsA, idsB] = [inA.map((at) => a.ids[at]), inB.map((at) => b.ids[at])];
  let [i, j] = [0, 0];
  for (const { added, removed, count } of diffArrays(idsA, idsB, { maxEditLength: MAX_EDITS }) ?? []) {
    if (added) j += count;
    else if (removed) i += count;
    else {
      for (let left = count; left > 0; left--) {
        a.isChanged[inA[i++] as number] = 0;
        b.isChanged[inB[j++] as number] = 0;
      }
    }
  }
}

/** The lines worth matching: not those that `other` lacks, nor a commonplace one in the midst of those. */
function candidates(text: Text, other: Text, start: number, end: number, idCount: number): number[] {
  const counts = new Uint32Array(idCount);
  for (const id of other.ids) counts[id] = (counts[id] as number) + 1;
  const commonplace = Math.min(1024, 2 ** Math.ceil(text.ids.length.toString(2).length / 2));
  const matches = (at: number) => counts[text.ids[at] as number] as number;
  const neighbours = (from: number, step: number) => {
    let [lone, common] = [0, 1];
    for (let at = from + step; at >= start && at < end && Math.abs(at - from) <= REACH; at += step) {
      if (matches(at) === 0) lone++;
      else if (matches(at) >= commonplace) common++;
      else break;
    }
    return { lone, common };
  };
  const isStranded = (at: number) => {
    const [above, below] = [neighbours(at, -1), neighbours(at, 1)];
    return above.lone > 0 && below.lone > 0 && (above.common + below.common) * 3 < above.lone + below.lone;
  };
  const kept: number[] = [];
  for (let at = start; at < end; at++) {
    if (matches(at) > 0 && (matches(at) < commonplace || !isStranded(at))) kept.push(at);
  }
  return kept;
}

/** A run of changed lines, which may be empty. The nth of one text faces the nth of the other. */
class Block {
  start = 0;
  end = 0;

  constructor(readonly text: Text) {
    this.#growDown();
  }

  get size(): number {
    return this.end - this.start;
  }

  next(): boolean {
    if (this.end === this.text.ids.length) return false;
    this.start = ++this.end;
    return this.#growDown();
  }

  previous(): boolean {
    this.end = --this.start;
    return this.#growUp();
  }

  slideUp(): boolean {
    const { ids, isChanged } = this.text;
    if (this.start === 0 || ids[this.start - 1] !== ids[this.end - 1]) return false;
    isChanged[--this.start] = 1;
    isChanged[--this.end] = 0;
    return this.#growUp();
  }

  slideDown(): boolean {
    const { ids, isChanged } = this.text;
    if (ids[this.start] !== ids[this.end]) return false;
    isChanged[this.start++] = 0;
    isChanged[this.end++] = 1;
    return this.#growDown();
  }

  #growUp(): true {
    while (this.text.isChanged[this.start - 1]) this.start--;
    return true;
  }

  #growDown(): true {
    while (this.text.isChanged[this.end]) this.end++;
    return true;
  }
}

/** Joins the blocks that can slide together, and leaves each facing a change, or where it reads best. */
function settleBlocks(text: Text, other: Text, byIndent: boolean): void {
  const [block, facing] = [new Block(text), new Block(other)];
  do {
    if (block.size === 0) continue;
    let size: number;
    let highestEnd: number;
    let facingEnd: number | undefined;
    do {
      size = block.size;
      while (block.slideUp()) facing.previous();
      highestEnd = block.end;
      facingEnd = facing.size > 0 ? block.end : undefined;
      while (block.slideDown() && facing.next()) if (facing.size > 0) facingEnd = block.end;
    } while (size !== block.size);
    if (block.end === highestEnd) continue;
    const end = facingEnd ?? (byIndent ? neatestEnd(block, highestEnd) : block.end);
    while (block.end > end && block.slideUp()) facing.previous();
  } while (block.next() && facing.next());
}

function neatestEnd({ text, size, end: lowestEnd }: Block, highestEnd: number): number {
  let best = { end: lowestEnd, indent: 0, penalty: Number.POSITIVE_INFINITY };
  for (let end = Math.max(highestEnd, lowestEnd - size - 1, lowestEnd - REACH); end <= lowestEnd; end++) {
    const [top, bottom] = [splitCost(text.lines, end - size), splitCost(text.lines, end)];
    const [indent, penalty] = [top.indent + bottom.indent, top.penalty + bottom.penalty];
    if (60 * Math.sign(indent - best.indent) + penalty <= best.penalty) best = { end, indent, penalty };
  }
  return best.end;
}
