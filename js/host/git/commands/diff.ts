import { type StructuredPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import { quotedForPatch } from "../../base/paths.js";
import type { GitDiffOptions, GitDiffSummaryEntry } from "../../workspace/clients/git.js";
import { isBinary, linesOf, readAs } from "../repo/objects.js";
import { breathe, inBatches } from "../repo/pace.js";
import { Pathspec, sorted } from "../repo/paths.js";
import { findRevision } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { differences, type Entry, Mode, type Snapshot, snapshotOf } from "../repo/trees.js";
import { findUntracked } from "../repo/untracked.js";
import { Worktree } from "../repo/worktree.js";
import { changeLetter } from "./staging.js";

interface Change {
  path: string;
  before: Entry | undefined;
  after: Entry | undefined;
  /** `undefined` for a binary file. */
  hunks: StructuredPatchHunk[] | undefined;
}

export async function diff(repo: Repository, options: GitDiffOptions): Promise<string> {
  return (await inBatches(await findChanges(repo, options), async (change) => format(change))).join("");
}

export async function diffSummary(repo: Repository, options: GitDiffOptions): Promise<GitDiffSummaryEntry[]> {
  return (await findChanges(repo, options)).map(({ path, before, after, hunks = [] }) => {
    const count = (sign: string) =>
      hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
    return { path, status: changeLetter(before, after), insertions: count("+"), deletions: count("-") };
  });
}

async function findChanges(repo: Repository, { ref = "HEAD", to, paths }: GitDiffOptions): Promise<Change[]> {
  const spec = new Pathspec(repo.dir, paths);
  const oldCommit = await findRevision(repo, ref);
  const newCommit = to === undefined ? undefined : await findRevision(repo, to);
  if (!oldCommit || (to !== undefined && !newCommit)) return [];
  const old = await snapshotOf(repo, oldCommit);
  const tree = newCommit ? undefined : await Worktree.open(repo);
  const current: Snapshot = tree
    ? await tree.look(spec.select(old.keys(), tree.index.keys(), (await findUntracked(tree)).files))
    : await snapshotOf(repo, newCommit);

  async function content(path: string, entry: Entry | undefined, source?: Worktree): Promise<Buffer> {
    if (!entry) return Buffer.alloc(0);
    if (entry.mode === Mode.submodule) return Buffer.from(`Subproject commit ${entry.oid}\n`);
    return (await source?.stat(path)) && source ? source.content(path) : readAs(repo, "blob", entry.oid);
  }

  const changes: Change[] = [];
  for (const path of sorted(spec.select(differences(old, current)))) {
    const [before, after] = [old.get(path), current.get(path)];
    const [a, b] = await Promise.all([content(path, before), content(path, after, tree)]);
    let hunks: Change["hunks"];
    if (a.equals(b)) hunks = [];
    else if (!isBinary(a) && !isBinary(b)) hunks = await findHunks(a.toString(), b.toString());
    changes.push({ path, before, after, hunks });
    await breathe();
  }
  return changes;
}

async function findHunks(before: string, after: string): Promise<StructuredPatchHunk[]> {
  if (!before || !after) return [replacement(before, after)];
  const limit = (maxEditLength: number) => ({ context: 3, maxEditLength });
  const patch =
    structuredPatch("", "", before, after, "", "", limit(300)) ??
    (await new Promise<StructuredPatch | undefined>((callback) => {
      structuredPatch("", "", before, after, "", "", { ...limit(4000), callback });
    }));
  return patch?.hunks ?? [replacement(before, after)];
}

function replacement(before: string, after: string): StructuredPatchHunk {
  const [removed, added] = [linesOf(before), linesOf(after)];
  const signed = (sign: string) => (line: string) =>
    line.endsWith("\n") ? [sign + line.slice(0, -1)] : [sign + line, "\\ No newline at end of file"];
  const lines = [...removed.flatMap(signed("-")), ...added.flatMap(signed("+"))];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines };
}

function range(start: number, count: number): string {
  return count === 1 ? `${start}` : `${count === 0 ? start - 1 : start},${count}`;
}

function format({ path, before, after, hunks }: Change): string {
  const [a, b] = [quotedForPatch(`a/${path}`), quotedForPatch(`b/${path}`)];
  const [from, to] = [before ? a : "/dev/null", after ? b : "/dev/null"];
  const [oldMode, newMode] = [before?.mode.toString(8), after?.mode.toString(8)];
  const lines = [`diff --git ${a} ${b}`];
  if (!before) lines.push(`new file mode ${newMode}`);
  else if (!after) lines.push(`deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) lines.push(`old mode ${oldMode}`, `new mode ${newMode}`);
  if (before?.oid !== after?.oid) {
    const oids = [before, after].map((entry) => entry?.oid.slice(0, 7) ?? "0000000").join("..");
    lines.push(`index ${oids}${oldMode === newMode ? ` ${oldMode}` : ""}`);
  }
  if (!hunks) lines.push(`Binary files ${from} and ${to} differ`);
  else if (hunks.length > 0) lines.push(`--- ${from}`, `+++ ${to}`);
  for (const hunk of hunks ?? []) {
    lines.push(`@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`);
    lines.push(hunk.lines.join("\n"));
  }
  return `${lines.join("\n")}\n`;
}
