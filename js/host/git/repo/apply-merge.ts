// Puts a three-way merge into the files and the index. Merge, cherry-pick, revert, rebase and stash share it.

import type { GitCommit } from "../../workspace/clients/git.js";
import { advance, listed, Obstructed } from "./checkout.js";
import type { MergeOptions } from "./file-merge.js";
import { abbreviate } from "./objects.js";
import { lines } from "./text.js";
import { type Merged, mergeSnapshots } from "./three-way.js";
import { differences, type Snapshot, snapshotOf } from "./trees.js";
import type { Worktree } from "./worktree.js";

/** What a command prints, and its exit status. */
export interface Report {
  stdout: string;
  stderr: string;
  exitCode: number;
}

export function requireNoConflicts(tree: Worktree, doing: string): void {
  const unmerged = [...tree.index.conflicts.keys()];
  if (unmerged.length > 0)
    throw new Error(`${doing} is not possible because you have unmerged files: ${listed(unmerged)}`);
}

/** Throws `Obstructed` unless the index is as `head` is. */
export function requireNothingStaged(tree: Worktree, head: Snapshot): void {
  const staged = differences(head, tree.index);
  if (staged.length > 0) throw new Obstructed(staged);
}

/**
 * Adds the changes from `base` to `theirs` to what is staged, with markers and stages for conflicts.
 * Throws `Obstructed` if local changes are in the way. The caller writes the index.
 */
export async function applyChanges(
  tree: Worktree,
  base: Snapshot,
  theirs: Snapshot,
  options: MergeOptions,
): Promise<Merged> {
  const ours = tree.index.staged();
  const attributesOf = (path: string) => tree.attributes(path);
  const merged = await mergeSnapshots(tree.repo, { base, ours, theirs }, { ...options, attributesOf });
  await advance(tree, ours, merged.files);
  for (const [path, stages] of merged.conflicts) {
    tree.index.delete(path);
    tree.index.conflicts.set(path, [stages.base, stages.ours, stages.theirs]);
  }
  return merged;
}

export interface PickOptions extends Pick<MergeOptions, "favor"> {
  /** The parent to compare with. The default is the first. */
  parent?: string | undefined;
  /** Undoes the commit instead. */
  reverts?: boolean;
}

/** The first line of a message that is not blank. */
export function firstLine(message: string): string {
  return /^.*\S.*$/m.exec(message)?.[0] ?? "";
}

/** `applyChanges`, for the changes that one commit made. */
export async function applyCommit(
  tree: Worktree,
  commit: GitCommit,
  options: PickOptions = {},
): Promise<Merged> {
  const { repo } = tree;
  const { parent = commit.parent[0], reverts, favor } = options;
  const label = `${await abbreviate(repo, commit.oid)} (${firstLine(commit.message)})`;
  const after = { label, files: await snapshotOf(repo, commit.oid) };
  const before = {
    label: parent ? `parent of ${label}` : "(empty tree)",
    files: await snapshotOf(repo, parent),
  };
  const [base, theirs] = reverts ? [after, before] : [before, after];
  const labels = { base: base.label, ours: "HEAD", theirs: theirs.label };
  return applyChanges(tree, base.files, theirs.files, { labels, favor });
}

export function messagesOf({ messages }: Merged): string {
  return lines(messages);
}

/** The comment that git adds to MERGE_MSG. */
export function conflictsComment({ conflicts }: Merged): string {
  return conflicts.size > 0
    ? `\n# Conflicts:\n${Array.from(conflicts.keys(), (path) => `#\t${path}\n`).join("")}`
    : "";
}
