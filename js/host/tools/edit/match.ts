import { setImmediate } from "node:timers/promises";
import { canFold, FoldedText } from "./loose.js";

const TURN_MS = 10;
const PROBE_LENGTH = 16;

export interface Edit {
  oldText: string;
  newText: string;
}

/** Where one edit applies in the original text. */
export interface Replacement {
  start: number;
  end: number;
  newText: string;
}

/** What messages call one of `count` edits. */
export function editName(index: number, count: number, field = "oldText"): string {
  return count === 1 ? field : `edits[${index}].${field}`;
}

/** Locates every edit in `text`, in the order of the text. Throws unless each has one place of its own. */
export async function locateEdits(
  text: string,
  edits: readonly Edit[],
  path: string,
): Promise<Replacement[]> {
  const found: (Replacement & { index: number })[] = [];
  const locate = locator(text, path);
  let turnStart = performance.now();
  for (const [index, { oldText, newText }] of edits.entries()) {
    found.push({ ...locate(oldText, editName(index, edits.length)), newText, index });
    if (performance.now() - turnStart < TURN_MS) continue;
    await setImmediate();
    turnStart = performance.now();
  }
  found.sort((one, other) => one.start - other.start);
  for (const [position, { start, index }] of found.entries()) {
    const previous = found[position - 1];
    if (!previous || previous.end <= start) continue;
    const [first, second] = [Math.min(previous.index, index), Math.max(previous.index, index)];
    throw new Error(`edits[${first}] and edits[${second}] overlap in ${path}. Merge them into one edit.`);
  }
  return found;
}

export function applyReplacements(text: string, replacements: readonly Replacement[]): string {
  let result = "";
  let copied = 0;
  for (const { start, end, newText } of replacements) {
    result += text.slice(copied, start) + newText;
    copied = end;
  }
  return result + text.slice(copied);
}

function locator(text: string, path: string) {
  let folded: FoldedText | undefined;
  return (oldText: string, name: string): { start: number; end: number } => {
    if (oldText === "") throw new Error(`${name} must not be empty. To create or replace a file, use write.`);
    const onlyPlace = (haystack: string, needle: string) => {
      const { count, last } = occurrences(haystack, needle);
      if (count <= 1) return last;
      throw new Error(
        `Found ${count} occurrences of ${name} in ${path}. Add the text around it until it is unique.`,
      );
    };
    const exact = onlyPlace(text, oldText);
    if (exact !== undefined) return { start: exact, end: exact + oldText.length };

    folded ??= new FoldedText(canFold(text) ? text : "");
    const needle = canFold(oldText) ? new FoldedText(oldText).text : "";
    const loose = onlyPlace(folded.text, needle);
    if (loose === undefined) {
      throw new Error(
        `Could not find ${name} in ${path}. Read the file, and copy the text with its spaces and line breaks.`,
      );
    }
    const start = folded.sourceOffset(loose, "start");
    const end = folded.sourceOffset(loose + needle.length, "end");
    if (start !== undefined && end !== undefined) return { start, end };
    throw new Error(
      `The match for ${name} in ${path} is ambiguous: it starts or ends inside a character. Copy the text exactly.`,
    );
  };
}

/**
 * Counts matches, overlapping ones too, by Knuth-Morris-Pratt.
 * `indexOf` alone is quadratic for a long needle in repetitive text.
 */
function occurrences(text: string, needle: string): { count: number; last: number | undefined } {
  let count = 0;
  let last: number | undefined;
  if (needle === "" || needle.length > text.length) return { count, last };
  // `borders[n]` is the length of the longest proper prefix of the first n units that also ends them.
  const borders = new Int32Array(needle.length + 1);
  const extend = (length: number, unit: number) => {
    while (length > 0 && needle.charCodeAt(length) !== unit) length = borders[length] as number;
    return needle.charCodeAt(length) === unit ? length + 1 : 0;
  };
  for (let at = 1; at < needle.length; at++) {
    borders[at + 1] = extend(borders[at] as number, needle.charCodeAt(at));
  }
  const probe = needle.slice(0, PROBE_LENGTH);
  for (let at = 0, matched = 0; at < text.length; at++) {
    if (matched === 0) at = text.indexOf(probe, at);
    if (at === -1) break;
    matched = extend(matched, text.charCodeAt(at));
    if (matched < needle.length) continue;
    count++;
    last = at + 1 - matched;
    matched = borders[matched] as number;
  }
  return { count, last };
}
