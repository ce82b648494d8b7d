import { setImmediate } from "node:timers/promises";
import { originsOf } from "./align.js";
import { canFold, FoldedText } from "./loose.js";

const TURN_MS = 10;
/** Of one edit. They are placed without a pause. */
const MAX_PLACES = 50_000;
const PROBE_LENGTH = 16;

export interface Edit {
  oldText: string;
  newText: string;
  /** Replaces every occurrence. Otherwise there must be exactly one. */
  replaceAll?: boolean | undefined;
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

/** Locates every edit in `text`, in the order of the text. Throws unless each has places of its own. */
export async function locateEdits(
  text: string,
  edits: readonly Edit[],
  path: string,
): Promise<Replacement[]> {
  const found: (Replacement & { index: number })[] = [];
  const locate = locator(text, path);
  let turnStart = performance.now();
  for (const [index, edit] of edits.entries()) {
    for (const place of locate(edit, editName(index, edits.length))) found.push({ ...place, index });
    // Some must overlap by now.
    if (found.length > text.length) break;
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
  return ({ oldText, newText, replaceAll }: Edit, name: string): Replacement[] => {
    if (oldText === "") throw new Error(`${name} must not be empty. To create or replace a file, use write.`);
    const chosen = (starts: number[], length: number) => {
      if (replaceAll && starts.length > MAX_PLACES) {
        throw new RangeError(`${name} occurs over ${MAX_PLACES} times in ${path}. Replace it with code.`);
      }
      if (replaceAll || starts.length <= 1) return withoutOverlaps(starts, length);
      throw new Error(
        `Found ${starts.length} occurrences of ${name} in ${path}. ` +
          "Add the text around it until it is unique, or set replaceAll to change them all.",
      );
    };
    const exact = chosen(occurrences(text, oldText), oldText.length);
    if (exact.length > 0) return exact.map((start) => ({ start, end: start + oldText.length, newText }));

    folded ??= new FoldedText(canFold(text) ? text : "");
    const haystack = folded;
    const { starts, length } = looseOccurrences(haystack.text, canFold(oldText) ? oldText : "");
    if (starts.length === 0) {
      throw new Error(
        `Could not find ${name} in ${path}. Read the file, and copy the text with its spaces and line breaks.`,
      );
    }
    const rewrite = rewriter(oldText, newText);
    return chosen(starts, length).map((loose) => {
      const start = haystack.sourceOffset(loose, "start");
      const end = haystack.sourceOffset(loose + length, "end");
      if (start !== undefined && end !== undefined)
        return { start, end, newText: rewrite(text.slice(start, end)) };
      throw new Error(
        `The match for ${name} in ${path} is ambiguous: it starts or ends inside a character. Copy the text exactly.`,
      );
    });
  };
}

function withoutOverlaps(starts: number[], length: number): number[] {
  const kept: number[] = [];
  for (const start of starts) if (start >= (kept.at(-1) ?? -length) + length) kept.push(start);
  return kept;
}

/** Spaces at the end of `oldText` must be in the file too, unless its line ends there. */
function looseOccurrences(folded: string, oldText: string): { starts: number[]; length: number } {
  const trimmed = new FoldedText(oldText).text;
  const whole = new FoldedText(`${oldText}.`).text.slice(0, -1);
  const starts = trimmed === "" ? [] : occurrences(folded, whole);
  if (starts.length > 0 || whole === trimmed) return { starts, length: whole.length };
  const endsLine = (start: number) => (folded[start + trimmed.length] ?? "\n") === "\n";
  return { starts: occurrences(folded, trimmed).filter(endsLine), length: trimmed.length };
}

/** Gives the text for a loose match, where the lines that the model only repeated stay as the file has them. */
function rewriter(oldText: string, newText: string): (matched: string) => string {
  // The model asks for nothing but its own spelling.
  if (oldText === newText) return () => newText;
  const [before, after] = [oldText.split("\n"), newText.split("\n")];
  const origins = originsOf(before, after);
  return (matched) => {
    const stored = matched.split("\n");
    return origins
      .map((origin, at) => (before[origin] === after[at] ? stored[origin] : after[at]))
      .join("\n");
  };
}

/**
 * Finds matches, overlapping ones too, by Knuth-Morris-Pratt.
 * `indexOf` alone is quadratic for a long needle in repetitive text.
 */
function occurrences(text: string, needle: string): number[] {
  const starts: number[] = [];
  if (needle === "" || needle.length > text.length) return starts;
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
    starts.push(at + 1 - matched);
    matched = borders[matched] as number;
  }
  return starts;
}
