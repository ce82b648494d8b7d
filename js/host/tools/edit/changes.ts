// Which lines an edit changed. Only the lines around each replacement are compared, never the whole file.

import { diffArrays } from "diff";
import { MAX_COMPARED_CHANGES } from "./align.js";
import type { Replacement } from "./match.js";
import { countBreaks } from "./text.js";

/** The old lines `[oldStart, oldEnd)` became the new lines `[newStart, newEnd)`, counting from 0. */
export interface Change {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** Two versions of a file as lines with their endings, and the changes between them, in order. */
export interface Comparison {
  before: readonly string[];
  after: readonly string[];
  changes: readonly Change[];
}

/** The lines that the edits cover, taking the longer side of each. */
export function linesSpanned(text: string, replacements: readonly Replacement[]): number {
  const count = (part: string) => countBreaks(part.slice(0, -1)) + 1;
  let total = 0;
  for (const { start, end, newText } of replacements) {
    total += Math.max(count(text.slice(start, end)), count(newText));
  }
  return total;
}

export function compareLines(
  text: string,
  replacements: readonly Replacement[],
  before: readonly string[],
  after: readonly string[],
): Comparison {
  const changes: Change[] = [];
  for (const stretch of touchedStretches(text, replacements)) {
    stretch.oldEnd = Math.min(stretch.oldEnd, before.length);
    stretch.newEnd = Math.min(stretch.newEnd, after.length);
    for (const change of narrow(stretch, before, after)) append(changes, change);
  }
  return { before, after, changes };
}

/** The same comparison for the lines as they are stored, where a BOM or a line ending can differ too. */
export function compareStored(plain: Comparison, before: string[], after: string[]): Comparison {
  const end = {
    oldStart: before.length,
    oldEnd: before.length,
    newStart: after.length,
    newEnd: after.length,
  };
  // To a patch, a file with CR endings is one line.
  if (before.length !== plain.before.length || after.length !== plain.after.length) {
    return { before, after, changes: [{ ...end, oldStart: 0, newStart: 0 }] };
  }
  const changes: Change[] = [];
  let [oldLine, newLine] = [0, 0];
  for (const change of [...plain.changes, end]) {
    for (; oldLine < change.oldStart; oldLine++, newLine++) {
      if (before[oldLine] === after[newLine]) continue;
      append(changes, { oldStart: oldLine, oldEnd: oldLine + 1, newStart: newLine, newEnd: newLine + 1 });
    }
    append(changes, { ...change });
    [oldLine, newLine] = [change.oldEnd, change.newEnd];
  }
  return { before, after, changes };
}

/** The lines from the start of each replacement to its end. Replacements that meet share a stretch. */
function touchedStretches(text: string, replacements: readonly Replacement[]): Change[] {
  const stretches: Change[] = [];
  let [offset, oldLine, newLine] = [0, 0, 0];
  for (const { start, end, newText } of replacements) {
    const skipped = countBreaks(text.slice(offset, start));
    const [oldStart, newStart] = [oldLine + skipped, newLine + skipped];
    oldLine = oldStart + countBreaks(text.slice(start, end));
    newLine = newStart + countBreaks(newText);
    offset = end;
    const ends = { oldEnd: oldLine + 1, newEnd: newLine + 1 };
    const last = stretches.at(-1);
    if (last && oldStart < last.oldEnd) Object.assign(last, ends);
    else stretches.push({ oldStart, newStart, ...ends });
  }
  return stretches;
}

function* narrow(stretch: Change, before: readonly string[], after: readonly string[]): Generator<Change> {
  let { oldStart, oldEnd, newStart, newEnd } = stretch;
  const bothHaveLines = () => oldStart < oldEnd && newStart < newEnd;
  for (; bothHaveLines() && before[oldStart] === after[newStart]; oldStart++) newStart++;
  for (; bothHaveLines() && before[oldEnd - 1] === after[newEnd - 1]; oldEnd--) newEnd--;
  const parts = diffArrays(before.slice(oldStart, oldEnd), after.slice(newStart, newEnd), {
    maxEditLength: MAX_COMPARED_CHANGES,
  });
  if (!parts) return yield { oldStart, oldEnd, newStart, newEnd };
  for (const { added, removed, count } of parts) {
    oldEnd = oldStart + (added ? 0 : count);
    newEnd = newStart + (removed ? 0 : count);
    if (added || removed) yield { oldStart, oldEnd, newStart, newEnd };
    [oldStart, newStart] = [oldEnd, newEnd];
  }
}

function append(changes: Change[], change: Change): void {
  const { oldStart, oldEnd, newStart, newEnd } = change;
  if (oldStart === oldEnd && newStart === newEnd) return;
  const last = changes.at(-1);
  if (last?.oldEnd === oldStart) Object.assign(last, { oldEnd, newEnd });
  else changes.push(change);
}
