import { type ChangeObject, diffArrays } from "diff";

/** The search for a shortest diff is quadratic in the changed lines. Up to here it runs in one go. */
export const QUICK_EDITS = 300;
/** Up to here it runs in steps, and beyond it is given up. */
export const MAX_EDITS = 4000;

/** `lines` take the place of the base's from `start` up to `end`. */
interface Edit {
  start: number;
  end: number;
  lines: string[];
}

/** The positions of the lines that `other` has too. Leaving out the rest makes a rewrite cheap to compare. */
function sharedWith(other: string[], lines: string[]): number[] {
  const known = new Set(other);
  return [...lines.keys()].filter((at) => known.has(lines[at] as string));
}

async function findEdits(base: string[], side: string[]): Promise<Edit[]> {
  const [inBase, inSide] = [sharedWith(side, base), sharedWith(base, side)];
  const [a, b] = [inBase.map((at) => base[at]), inSide.map((at) => side[at])];
  const changes =
    diffArrays(a, b, { maxEditLength: QUICK_EDITS }) ??
    (await new Promise<ChangeObject<unknown>[] | undefined>((callback) => {
      diffArrays(a, b, { maxEditLength: MAX_EDITS, callback });
    }));

  const edits: Edit[] = [];
  let [start, from] = [0, 0];
  const keep = (end: number, to: number) => {
    if (end > start || to > from) edits.push({ start, end, lines: side.slice(from, to) });
    [start, from] = [end + 1, to + 1];
  };
  let [i, j] = [0, 0];
  for (const { added, removed, count } of changes ?? []) {
    if (added) j += count;
    else if (removed) i += count;
    else for (let left = count; left > 0; left--) keep(inBase[i++] as number, inSide[j++] as number);
  }
  keep(base.length, side.length);
  return edits;
}

/** The base from `start` up to `end`, with edits that lie in that range. */
function edited(base: string[], start: number, end: number, edits: Edit[]): string {
  let [text, at] = ["", start];
  for (const edit of edits) {
    text += base.slice(at, edit.start).join("") + edit.lines.join("");
    at = edit.end;
  }
  return text + base.slice(at, end).join("");
}

/** The text with the edits of both sides, or `undefined` where edits that touch do not agree. */
export async function mergeLines(
  base: string[],
  ours: string[],
  theirs: string[],
): Promise<string | undefined> {
  const sides = [await findEdits(base, ours), await findEdits(base, theirs)];
  const all = sides.flatMap((edits, side) => edits.map((edit) => ({ ...edit, side })));
  const regions: { start: number; end: number; edits: typeof all }[] = [];
  for (const edit of all.sort((a, b) => a.start - b.start)) {
    const last = regions.at(-1);
    if (last && edit.start <= last.end) {
      last.end = Math.max(last.end, edit.end);
      last.edits.push(edit);
    } else regions.push({ start: edit.start, end: edit.end, edits: [edit] });
  }

  const merged: Edit[] = [];
  for (const { start, end, edits } of regions) {
    const bySide = [0, 1].map((side) => edits.filter((edit) => edit.side === side));
    const texts = new Set(bySide.filter((own) => own.length > 0).map((own) => edited(base, start, end, own)));
    if (texts.size > 1) return undefined;
    merged.push({ start, end, lines: [...texts] });
  }
  return edited(base, 0, base.length, merged);
}
