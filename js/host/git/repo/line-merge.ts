// Merges the lines of a file, with the conflicts and markers that git would give.

import { diffLines, type LineEdit } from "./line-diff.js";

/** Conflicts with no more lines than this between them are shown as one. */
const SHORT_GAP = 3;

export interface Sides<Value> {
  base: Value;
  ours: Value;
  theirs: Value;
}

export interface LineMergeOptions {
  labels: Sides<string>;
  markerSize: number;
  /** `merge.conflictStyle` */
  style: string;
  /** Settles each conflict. */
  favor?: "ours" | "theirs" | "union" | undefined;
}

/** A change to the lines of our side from `start` up to `end`, which become `theirs` unless it is a conflict. */
interface Hunk {
  start: number;
  end: number;
  theirStart: number;
  theirEnd: number;
  base: string[];
  isConflict: boolean;
}

const compare = (a: string[], b: string[]) => diffLines(a, b, { byIndent: false, byHistogram: true });

/** Edits that touch or overlap in the base make one hunk. */
function findHunks({ base, ours, theirs }: Sides<string[]>): Hunk[] {
  const edits = [compare(base, ours), compare(base, theirs)].flatMap((own, side) =>
    own.map((edit) => ({ ...edit, isTheirs: side === 1 })),
  );
  const regions: { from: number; to: number; our: LineEdit[]; their: LineEdit[] }[] = [];
  for (const edit of edits.sort((a, b) => a.oldStart - b.oldStart)) {
    let region = regions.at(-1);
    if (!region || edit.oldStart > region.to) {
      region = { from: edit.oldStart, to: 0, our: [], their: [] };
      regions.push(region);
    }
    region.to = Math.max(region.to, edit.oldEnd);
    (edit.isTheirs ? region.their : region.our).push(edit);
  }

  const shiftAfter = (edit: LineEdit | undefined) => edit && edit.newEnd - edit.oldEnd;
  let [ourShift, theirShift] = [0, 0];
  return regions.flatMap(({ from, to, our, their }) => {
    const [start, theirStart] = [from + ourShift, from + theirShift];
    ourShift = shiftAfter(our.at(-1)) ?? ourShift;
    theirShift = shiftAfter(their.at(-1)) ?? theirShift;
    const [end, theirEnd] = [to + ourShift, to + theirShift];
    const isSameEdit =
      our.length === 1 &&
      their.length === 1 &&
      [...our, ...their].every(({ oldStart, oldEnd }) => oldStart === from && oldEnd === to) &&
      ours.slice(start, end).join("") === theirs.slice(theirStart, theirEnd).join("");
    const isConflict = our.length > 0 && their.length > 0;
    // Our own edits change nothing, but they keep conflicts apart.
    const kept = { start, end: start, theirStart, theirEnd: theirStart, base: [], isConflict };
    if (isSameEdit) return [];
    return their.length === 0 ? [kept] : [{ ...kept, end, theirEnd, base: base.slice(from, to) }];
  });
}

/** Leaves in conflict only the lines in which the sides differ. */
function narrowed(hunks: Hunk[], { ours, theirs }: Sides<string[]>): Hunk[] {
  const pieces = hunks.flatMap((hunk) => {
    const { start, end, theirStart, theirEnd } = hunk;
    if (!hunk.isConflict || start === end || theirStart === theirEnd) return [hunk];
    const edits = compare(ours.slice(start, end), theirs.slice(theirStart, theirEnd));
    if (edits.length === 0) return [{ ...hunk, isConflict: false }];
    return edits.map((edit) => ({
      ...hunk,
      start: start + edit.oldStart,
      end: start + edit.oldEnd,
      theirStart: theirStart + edit.newStart,
      theirEnd: theirStart + edit.newEnd,
    }));
  });
  const joined: Hunk[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (last?.isConflict && piece.isConflict && piece.start - last.end <= SHORT_GAP)
      Object.assign(last, { end: piece.end, theirEnd: piece.theirEnd });
    else joined.push(piece);
  }
  return joined;
}

function trimEnds(hunk: Hunk, { ours, theirs }: Sides<string[]>): void {
  const isOpen = () => hunk.isConflict && hunk.start < hunk.end && hunk.theirStart < hunk.theirEnd;
  for (; isOpen() && ours[hunk.start] === theirs[hunk.theirStart]; hunk.start++) hunk.theirStart++;
  for (; isOpen() && ours[hunk.end - 1] === theirs[hunk.theirEnd - 1]; hunk.end--) hunk.theirEnd--;
}

/** Markers end in CRLF when the base starts so, and neither side has a bare LF before the conflict. */
function lineEndAt({ start, theirStart }: Hunk, { base, ours, theirs }: Sides<string[]>): string {
  const isCrlf = (lines: string[], at: number) =>
    [lines[at], lines[at - 1]].find((line) => line?.endsWith("\n"))?.endsWith("\r\n");
  const sides = [isCrlf(ours, Math.max(start - 1, 0)), isCrlf(theirs, Math.max(theirStart - 1, 0))];
  return !sides.includes(false) && isCrlf(base, 0) ? "\r\n" : "\n";
}

export function mergeLines(sides: Sides<string[]>, { labels, markerSize, style, favor }: LineMergeOptions) {
  const hunks = style === "merge" ? narrowed(findHunks(sides), sides) : findHunks(sides);
  let [text, at, isClean] = ["", 0, true];
  for (const hunk of hunks) {
    if (style === "zdiff3") trimEnds(hunk, sides);
    const ours = sides.ours.slice(hunk.start, hunk.end).join("");
    const theirs = sides.theirs.slice(hunk.theirStart, hunk.theirEnd).join("");
    const lineEnd = lineEndAt(hunk, sides);
    const whole = (lines: string) => (lines === "" || lines.endsWith("\n") ? lines : lines + lineEnd);
    const marker = (sign: string, label?: string) =>
      sign.repeat(markerSize) + (label ? ` ${label}` : "") + lineEnd;
    text += sides.ours.slice(at, hunk.start).join("");
    at = hunk.end;
    if (!hunk.isConflict) text += theirs;
    else if (favor) text += { ours, theirs, union: whole(ours) + theirs }[favor];
    else {
      isClean = false;
      text += marker("<", labels.ours) + whole(ours);
      if (style !== "merge") text += marker("|", labels.base) + whole(hunk.base.join(""));
      text += marker("=") + whole(theirs) + marker(">", labels.theirs);
    }
  }
  return { text: text + sides.ours.slice(at).join(""), isClean };
}
