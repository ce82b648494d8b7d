// Prints `diff --cc`: a merge's file, or one in conflict, against all of its parents at once.

import { contentOf, type Version } from "./changes.js";
import { diffLines } from "./line-diff.js";
import { abbreviate, linesOf } from "./objects.js";
import { isTakenForBinary, type PatchOptions } from "./patch.js";
import { asBytes } from "./paths.js";
import { pathQuoter } from "./quote.js";
import { NO_OID } from "./reflog.js";
import type { Repository } from "./repository.js";

export interface CombinedChange {
  path: string;
  parents: (Version | undefined)[];
  after: Version | undefined;
  /** A file of the working tree has no oid, and is listed even without a hunk. */
  isInWorktree?: boolean;
}

/** A line, and a bit for each parent that differs in having it or not. */
interface Marked {
  text: string;
  parents: number;
}

/** A line of the result, after the parents' lines that went just above it. The last stands for the end. */
interface Row extends Marked {
  lost: Marked[];
}

const MAX_PARENTS = 30;

function markRows(parents: string[][], result: string[], options: PatchOptions): Row[] {
  const rows = [...result, ""].map((text): Row => ({ text, parents: 0, lost: [] }));
  for (const [number, lines] of parents.entries()) {
    const bit = 1 << number;
    for (const { oldStart, oldEnd, newStart, newEnd } of diffLines(lines, result, options)) {
      for (const row of rows.slice(newStart, newEnd)) row.parents |= bit;
      const row = rows[newStart] as Row;
      row.lost = withLost(row.lost, lines.slice(oldStart, oldEnd), bit);
    }
  }
  return rows;
}

/** A line that several parents lost is listed once. */
function withLost(known: Marked[], lines: string[], bit: number): Marked[] {
  const parts: Marked[][] = [];
  const shared = (start: number, end?: number) =>
    known.slice(start, end).map(({ text, parents }) => ({ text, parents: parents | bit }));
  let at = 0;
  for (const edit of diffLines(
    known.map(({ text }) => text),
    lines,
    { byIndent: false },
  )) {
    const added = lines.slice(edit.newStart, edit.newEnd).map((text) => ({ text, parents: bit }));
    parts.push(shared(at, edit.oldStart), known.slice(edit.oldStart, edit.oldEnd), added);
    at = edit.oldEnd;
  }
  return [...parts, shared(at)].flat();
}

/** Runs of changed rows that lie within `reach` of each other. `end` is where their context starts. */
function cluster(rows: Row[], changed: number[], reach: number) {
  const runs: { members: number[]; start: number; end: number }[] = [];
  for (const at of changed) {
    let run = runs.at(-1);
    if (!run || at >= run.end + reach) {
      run = { members: [], start: at, end: at };
      runs.push(run);
    }
    run.members.push(at);
    run.end = rows[at]?.parents ? at + 1 : at;
  }
  return runs;
}

function formatHunks(rows: Row[], parentCount: number, context: number): string {
  const bits = Array.from({ length: parentCount }, (_, number) => 1 << number);
  const differing = [...rows.entries()].flatMap(([at, row]) =>
    row.parents || row.lost.length > 0 ? at : [],
  );
  // Where the result just takes one of two versions, there is nothing to show.
  const changed = cluster(rows, differing, Math.max(context, 1)).flatMap(({ members }) => {
    const marks = members.flatMap((at) => [rows[at] as Row, ...(rows[at] as Row).lost]);
    const kinds = new Set(marks.map(({ parents }) => parents).filter(Boolean));
    return kinds.size > 1 || kinds.has(2 ** parentCount - 1) ? members : [];
  });
  const countIn = (some: Row[], bit: number) =>
    some.reduce(
      (sum, { text, parents, lost }) =>
        sum + (text && !(parents & bit) ? 1 : 0) + lost.filter((line) => line.parents & bit).length,
      0,
    );
  const print = ({ text, parents }: Marked, sign: string) =>
    `${bits.map((bit) => (parents & bit ? sign : " ")).join("")}${text.replace(/\n$/, "")}\n`;
  const [isChanged, fence] = [new Set(changed), "@".repeat(parentCount + 1)];
  let [text, done, starts] = ["", 0, bits.map(() => 1)];
  for (const run of cluster(rows, changed, 2 * context + 1)) {
    const [start, end] = [Math.max(run.start - context, 0), Math.min(run.end + context, rows.length)];
    const [skipped, hunk] = [rows.slice(done, start), rows.slice(start, end)];
    starts = bits.map((bit, number) => (starts[number] as number) + countIn(skipped, bit));
    const ranges = bits.map((bit, number) => `-${starts[number]},${countIn(hunk, bit)}`);
    starts = bits.map((bit, number) => (starts[number] as number) + countIn(hunk, bit));
    // Git drops the heading's last character.
    const heading = skipped
      .findLast((row) => /^[A-Za-z_$]/.test(row.text))
      ?.text.slice(0, 40)
      .trimEnd()
      .slice(0, -1);
    text += `${fence} ${ranges.join(" ")} +${start + 1},${hunk.filter((row) => row.text).length} ${fence}`;
    text += heading ? ` ${heading}\n` : "\n";
    for (const [offset, row] of hunk.entries()) {
      const isLeadIn = start + offset < run.start && !isChanged.has(start + offset);
      if (!isLeadIn) text += row.lost.map((line) => print(line, "-")).join("");
      if (row.text) text += print(row, "+");
    }
    done = end;
  }
  return text;
}

/** Gives one character for each byte. */
export async function formatCombined(
  repo: Repository,
  change: CombinedChange,
  options: PatchOptions,
): Promise<string> {
  const { path, parents, after, isInWorktree } = change;
  const { context = 3, prefixes = ["a/", "b/"] } = options;
  if (parents.length > MAX_PARENTS) throw new Error(`a merge of over ${MAX_PARENTS} parents cannot be shown`);
  if (context === 0) throw new Error("-U0 is not supported for a merge or a conflict");
  const quote = pathQuoter(repo);
  const short = (oid = NO_OID) => abbreviate(repo, oid, options.abbrev);
  const modeOf = (version: Version | undefined) => (version?.mode ?? 0).toString(8).padStart(6, "0");
  const oids = await Promise.all(parents.map((parent) => short(parent?.oid)));
  let head = `diff --cc ${quote(path)}\nindex ${oids.join(",")}..${await short(isInWorktree ? NO_OID : after?.oid)}\n`;
  const isNew = parents.every((parent) => !parent);
  const changesMode = parents.some((parent) => parent?.mode !== after?.mode);
  const modes = `mode ${parents.map(modeOf).join(",")}`;
  if (changesMode)
    head += isNew
      ? `new file mode ${modeOf(after)}\n`
      : after
        ? `${modes}..${modeOf(after)}\n`
        : `deleted file ${modes}\n`;

  const contents = await Promise.all([after, ...parents].map((version) => contentOf(repo, version)));
  if (!options.asText && (await isTakenForBinary(repo, path, contents)))
    return asBytes(`${head}Binary files differ\n`);
  const [result = [], ...sides] = contents.map((content) => linesOf(content.toString("latin1")));
  const hunks = after ? formatHunks(markRows(sides, result, options), parents.length, context) : "";
  if (!hunks && !changesMode && !isInWorktree) return "";
  const [from, to] = [
    isNew ? "/dev/null" : quote(prefixes[0] + path),
    after ? quote(prefixes[1] + path) : "/dev/null",
  ];
  return asBytes(`${head}--- ${from}\n+++ ${to}\n`) + hunks;
}
