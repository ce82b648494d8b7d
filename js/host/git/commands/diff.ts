import { quotedForPatch } from "../../base/paths.js";
import type { GitDiffOptions, GitDiffSummaryEntry } from "../../workspace/clients/git.js";
import { type Change, changesBetween, treeChanges, type Version } from "../repo/changes.js";
import { countChanges } from "../repo/diffstat.js";
import { formatPatch } from "../repo/patch.js";
import { Pathspec } from "../repo/paths.js";
import { readRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { resolveAs, resolveCommit } from "../repo/revisions.js";
import { isSame, snapshotOf } from "../repo/trees.js";
import { findUntracked } from "../repo/untracked.js";
import { Worktree } from "../repo/worktree.js";

export async function diff(repo: Repository, options: GitDiffOptions): Promise<string> {
  return (await formatPatch(repo, await findChanges(repo, options), { quote: quotedForPatch })).toString();
}

export async function diffSummary(repo: Repository, options: GitDiffOptions): Promise<GitDiffSummaryEntry[]> {
  const stats = await countChanges(repo, await findChanges(repo, options));
  return stats.map(({ change: { path, before, after }, insertions, deletions }) => {
    return { path, status: before && after ? "M" : before ? "D" : "A", insertions, deletions };
  });
}

/** The files at `paths`, as sides of a comparison. */
export async function worktreeVersions(worktree: Worktree, paths: string[]): Promise<Map<string, Version>> {
  const versions = new Map<string, Version>(await worktree.look(paths));
  for (const [path, entry] of versions) {
    const staged = worktree.index.get(path);
    if (staged?.isIntended || !isSame(entry, staged))
      versions.set(path, { ...entry, read: () => worktree.content(path) });
  }
  return versions;
}

async function findChanges(repo: Repository, { ref = "HEAD", to, paths }: GitDiffOptions): Promise<Change[]> {
  const spec = new Pathspec(repo.dir, paths);
  if (to !== undefined)
    return treeChanges(repo, await resolveAs(repo, ref, "tree"), await resolveAs(repo, to, "tree"), spec);
  // Before the first commit, every file is new.
  const old = await snapshotOf(repo, await (ref === "HEAD" ? readRef(repo, ref) : resolveCommit(repo, ref)));
  const worktree = await Worktree.open(repo);
  const known = spec.select(old.keys(), worktree.index.paths(), (await findUntracked(worktree)).files);
  return changesBetween(old, await worktreeVersions(worktree, known)).filter(({ path }) =>
    spec.matches(path),
  );
}
