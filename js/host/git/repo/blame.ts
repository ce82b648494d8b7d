// Finds the commit that brought each line of a file.

import { remembered } from "../../base/remembered.js";
import type { GitCommit } from "../../workspace/clients/git.js";
import { changesBetween, contentOf, kindOf, treeChanges, type Version } from "./changes.js";
import { diffLines, type LineDiffOptions, type LineEdit } from "./line-diff.js";
import { linesOf } from "./objects.js";
import { withRenames } from "./renames.js";
import type { Repository } from "./repository.js";
import { findInTree } from "./revisions.js";
import { type Snapshot, snapshotOf } from "./trees.js";
import { CommitQueue, commitAt } from "./walk.js";

/** A file as one commit has it. */
export interface Origin {
  commit: GitCommit;
  path: string;
  version: Version;
  /** Stands in for the tree of a commit that has yet to be made. */
  staged?: Snapshot;
  /** The same file in the first parent that has it. */
  previous?: Origin | undefined;
}

/** A line's place in the file that is blamed, and in an origin. Both count from 0. */
export interface Line {
  final: number;
  own: number;
}

export interface BlameOptions extends LineDiffOptions {
  firstParent?: boolean;
}

/** Where a commit's file was in a parent that has nothing at its path. */
async function formerPath(repo: Repository, { commit, path, staged }: Origin, parent: GitCommit) {
  const changes = staged
    ? changesBetween(await snapshotOf(repo, parent.oid), staged)
    : await treeChanges(repo, parent.tree, commit.tree);
  const candidates = changes.filter((change) => !change.after || change.path === path);
  return (await withRenames(repo, candidates)).find((change) => change.renamed)?.renamed?.from;
}

/** Splits `lines`, which are in order, into those that `edits` brought and those from before, renumbered. */
function divide(lines: Line[], edits: LineEdit[]) {
  const [brought, older]: [Line[], Line[]] = [[], []];
  let [next, shift] = [0, 0];
  for (const line of lines) {
    for (let edit = edits[next]; edit && edit.newEnd <= line.own; edit = edits[++next])
      shift = edit.oldEnd - edit.newEnd;
    if (line.own >= (edits[next]?.newStart ?? Number.POSITIVE_INFINITY)) brought.push(line);
    else older.push({ final: line.final, own: line.own + shift });
  }
  return { brought, older };
}

/** The origin of each of the `wanted` lines of `start`, in order. */
export async function blame(repo: Repository, start: Origin, wanted: number[], options: BlameOptions) {
  const queue = new CommitQueue();
  const suspects = new Map<string, Map<string, { origin: Origin; lines: Line[] }>>();
  const accuse = (origin: Origin, lines: Line[]) => {
    if (lines.length === 0) return;
    if (!suspects.has(origin.commit.oid)) queue.push(origin.commit);
    const files = remembered(suspects, origin.commit.oid, () => new Map());
    const known: Line[] | undefined = files.get(origin.path)?.lines;
    files.set(origin.path, {
      origin,
      lines: known ? known.concat(lines).sort((a, b) => a.own - b.own) : lines,
    });
  };
  const inParent = async (origin: Origin, oid: string): Promise<Origin[]> => {
    const commit = await commitAt(repo, oid);
    const isFile = (entry: Version | undefined) => entry && kindOf(entry) === kindOf(origin.version);
    const same = await findInTree(repo, commit.tree, origin.path);
    const path = isFile(same) ? origin.path : await formerPath(repo, origin, commit);
    const version = isFile(same) ? same : path && (await findInTree(repo, commit.tree, path));
    return path && version ? [{ commit, path, version }] : [];
  };
  const read = async ({ version }: Origin) => linesOf((await contentOf(repo, version)).toString("latin1"));

  const blamed: (Line & { origin: Origin })[] = [];
  accuse(
    start,
    wanted.map((final) => ({ final, own: final })),
  );
  for (let commit = queue.pop(); commit; commit = queue.pop()) {
    const files = suspects.get(commit.oid)?.values() ?? [];
    suspects.delete(commit.oid);
    for (let { origin, lines } of files) {
      const oids = commit.parent.slice(0, options.firstParent ? 1 : undefined);
      const parents = (await Promise.all(oids.map((oid) => inParent(origin, oid)))).flat();
      const unchanged = parents.find(({ version }) => version.oid === origin.version.oid);
      if (unchanged) {
        accuse(unchanged, lines);
        continue;
      }
      origin.previous = parents[0];
      for (const parent of parents) {
        const { brought, older } = divide(lines, diffLines(await read(parent), await read(origin), options));
        accuse(parent, older);
        lines = brought;
      }
      for (const line of lines) blamed.push({ ...line, origin });
    }
  }
  return blamed.sort((a, b) => a.final - b.final);
}
