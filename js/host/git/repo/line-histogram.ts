import { remembered } from "../../base/remembered.js";

// The histogram diff, by which git merges: it matches the run around the rarest common line, and then each side of it.

/** The new lines from `newStart` up to `newEnd` take the place of the old from `oldStart` up to `oldEnd`. */
export interface LineEdit {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** A line that comes more often is no anchor. */
const MAX_OCCURRENCES = 64;

/** A run of equal lines, or `true` if the only common lines are too frequent, or `false` if there are none. */
function findAnchor(a: readonly number[], b: readonly number[], span: LineEdit): LineEdit | boolean {
  const places = new Map<number | undefined, number[]>();
  for (let at = span.oldStart; at < span.oldEnd; at++) remembered(places, a[at], () => []).push(at);
  const countAt = (at: number) => places.get(a[at])?.length ?? 0;
  let [best, bestSize, rarest, hasCommon] = [span, 1, MAX_OCCURRENCES + 1, false];
  for (let from = span.newStart, next = from + 1; from < span.newEnd; from = next++) {
    const occurrences = places.get(b[from]) ?? [];
    hasCommon ||= occurrences.length > 0;
    if (occurrences.length > rarest) continue;
    let covered = 0;
    for (const at of occurrences) {
      if (at < covered) continue;
      let [oldStart, oldEnd, newStart, newEnd, rarity] = [at, at + 1, from, from + 1, occurrences.length];
      for (
        ;
        oldStart > span.oldStart && newStart > span.newStart && a[oldStart - 1] === b[newStart - 1];
        newStart--
      )
        rarity = Math.min(rarity, countAt(--oldStart));
      for (; oldEnd < span.oldEnd && newEnd < span.newEnd && a[oldEnd] === b[newEnd]; newEnd++)
        rarity = Math.min(rarity, countAt(oldEnd++));
      [next, covered] = [Math.max(next, newEnd), oldEnd];
      if (oldEnd - oldStart > bestSize || rarity < rarest)
        [best, bestSize, rarest] = [{ oldStart, oldEnd, newStart, newEnd }, oldEnd - oldStart, rarity];
    }
  }
  return rarest > MAX_OCCURRENCES ? hasCommon : best;
}

/** The stretches between the matched runs. Those with `hasCommon` are left for another search. */
export function* unmatchedSpans(a: readonly number[], b: readonly number[]) {
  const spans: LineEdit[] = [{ oldStart: 0, oldEnd: a.length, newStart: 0, newEnd: b.length }];
  for (let span = spans.pop(); span; span = spans.pop()) {
    const anchor = findAnchor(a, b, span);
    if (typeof anchor === "boolean") yield { ...span, hasCommon: anchor };
    else {
      spans.push(
        { ...span, oldEnd: anchor.oldStart, newEnd: anchor.newStart },
        { ...span, oldStart: anchor.oldEnd, newStart: anchor.newEnd },
      );
    }
  }
}
