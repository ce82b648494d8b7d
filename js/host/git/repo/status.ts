// How HEAD, the index and the files differ.

import { type Change, changesBetween, type Version } from "./changes.js";
import { readCommit } from "./objects.js";
import { Pathspec, sorted, sortedBy } from "./paths.js";
import { readRef } from "./refs.js";
import { buildTrees, type Entry, isSame, Mode, snapshotOfTree } from "./trees.js";
import { collapsed, directoriesOf, findUntracked } from "./untracked.js";
import { Worktree } from "./worktree.js";

export interface StatusOptions {
  spec?: Pathspec;
  untracked: "no" | "normal" | "all";
  ignored?: "no" | "traditional" | "matching";
}

export interface UnstagedChange extends Change {
  submodule?: { hasNewCommits: boolean; isModified: boolean; hasUntracked: boolean };
}

export interface Status {
  staged: Change[];
  unstaged: UnstagedChange[];
  unmerged: string[];
  /** A directory ends in a slash. */
  untracked: string[];
  ignored: string[];
}

/** `base` is the commit that the index is compared with. The index must not have changed since it was read. */
export async function statusAgainst(
  tree: Worktree,
  base: string | undefined,
  options: StatusOptions,
): Promise<Status> {
  const { spec = new Pathspec(tree.repo.dir) } = options;
  // Each works while the others wait for files.
  const [staged, unstaged, rest] = await Promise.all([
    stagedChanges(tree, base),
    unstagedChanges(tree, spec, options.untracked !== "no"),
    others(tree, { ...options, spec }),
  ]);
  return {
    ...rest,
    staged: staged.filter(({ path }) => spec.matches(path)),
    unstaged,
    unmerged: sorted(spec.select(tree.index.conflicts.keys())),
  };
}

/** Reads only those trees of `base` that the index does not have as they are. */
async function stagedChanges({ repo, index }: Worktree, base: string | undefined): Promise<Change[]> {
  const top = base && (await readCommit(repo, base)).tree;
  if (top && top === index.treeAsRead) return [];
  const staged = index.staged();
  const built = new Map(buildTrees(staged).map(({ prefix, oid }) => [prefix, oid]));
  const same = new Set<string>();
  const committed = await snapshotOfTree(
    repo,
    top,
    (prefix, oid) => built.get(prefix) === oid && !!same.add(prefix),
  );
  if (same.has("")) return [];
  for (const path of staged.keys())
    if (directoriesOf(path).some((each) => same.has(each))) staged.delete(path);
  return changesBetween(committed, staged).filter(({ path }) => !index.conflicts.has(path));
}

export async function unstagedChanges(
  tree: Worktree,
  spec: Pathspec,
  withUntracked = false,
): Promise<UnstagedChange[]> {
  const paths = spec.select(await tree.suspects((directory) => directory === "" || spec.reaches(directory)));
  const files = await tree.look(paths);
  const changes: UnstagedChange[] = [];
  const submodules: string[] = [];
  for (const path of paths) {
    const [entry, file] = [tree.index.get(path) as Entry, files.get(path)];
    if (file === entry) continue;
    if (entry.mode === Mode.submodule && file?.mode === Mode.submodule) submodules.push(path);
    else if (entry.isIntended || !isSame(entry, file)) {
      const after: Version | undefined = file && { ...file, read: () => tree.content(path) };
      changes.push({ path, before: entry.isIntended && file ? undefined : entry, after });
    }
  }
  for (const path of submodules) {
    const [before, after] = [tree.index.get(path), files.get(path)];
    const submodule = await submoduleState(tree, path, [before, after], withUntracked);
    if (Object.values(submodule).includes(true)) changes.push({ path, before, after, submodule });
  }
  return sortedBy(changes, ({ path }) => path);
}

async function submoduleState(
  tree: Worktree,
  path: string,
  [before, after]: (Entry | undefined)[],
  withUntracked: boolean,
) {
  const repo = await tree.nested(path);
  const untracked = withUntracked ? "normal" : "no";
  const inner =
    repo && (await statusAgainst(await Worktree.open(repo), await readRef(repo, "HEAD"), { untracked }));
  return {
    hasNewCommits: !isSame(before, after),
    isModified: !!inner && inner.staged.length + inner.unstaged.length + inner.unmerged.length > 0,
    hasUntracked: !!inner && inner.untracked.length > 0,
  };
}

async function others(tree: Worktree, { spec, untracked: mode, ignored: ignoredMode = "no" }: StatusOptions) {
  if (mode === "no") return { untracked: [], ignored: [] };
  const found = await findUntracked(tree, {
    spec,
    entersIgnored: ignoredMode !== "no",
    settlesFor: mode === "all" ? undefined : ignoredMode === "no" ? "any file" : "an ignored file",
  });
  const all = [...found.files, ...found.repositories];
  const wholes = mode === "all" ? new Set<string>() : found.directories;
  // Git keeps quiet about a directory that has taken the place of a tracked file.
  const isNew = (path: string) => !tree.index.tracks(path.replace(/\/$/, ""));
  const untracked = collapsed(all, wholes).filter(isNew);
  if (ignoredMode === "no") return { untracked, ignored: [] };
  if (ignoredMode === "traditional")
    return { untracked, ignored: collapsed(found.ignored, wholes, all).filter(isNew) };
  const matched = found.ignoredDirectories.filter((path) => found.directories.has(path));
  return { untracked, ignored: collapsed([...found.ignored, ...matched], new Set(matched)).filter(isNew) };
}
