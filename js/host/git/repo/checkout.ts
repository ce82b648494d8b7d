// Brings the files and `tree.index` to a snapshot. The caller writes the index.

import { inBatches } from "../../base/batches.js";
import { excludes, Ignores } from "./ignores.js";
import { dropBelow, type IndexEntry, stage } from "./index-file.js";
import { allParentsOf, parentsOf, sorted } from "./paths.js";
import { differences, type Entry, isSame, Mode, type Snapshot } from "./trees.js";
import type { Worktree } from "./worktree.js";

export function listed(paths: Iterable<string>): string {
  const all = sorted(paths);
  return all.slice(0, 10).join(", ") + (all.length > 10 ? ` and ${all.length - 10} more` : "");
}

/** Work would be lost. It is thrown before anything has changed. */
export class Obstructed extends Error {
  constructor(
    readonly paths: string[],
    readonly areUntracked = false,
  ) {
    super(`${areUntracked ? "untracked files" : "local changes"} would be overwritten: ${listed(paths)}`);
  }

  /** In git's words. */
  explain(command: "checkout" | "merge"): string {
    const [what, remedy] = this.areUntracked
      ? ["The following untracked working tree files", "move or remove them"]
      : ["Your local changes to the following files", "commit your changes or stash them"];
    const rows = sorted(this.paths).map((path) => `\t${path}\n`);
    const next = command === "merge" ? "merge" : "switch branches";
    return `error: ${what} would be overwritten by ${command}:\n${rows.join("")}Please ${remedy} before you ${next}.\nAborting\n`;
  }
}

/** Goes from one snapshot to another. Local changes are kept, and it fails where they are in the way. */
export async function advance(tree: Worktree, from: Snapshot, to: Snapshot): Promise<void> {
  const { index } = tree;
  const paths = differences(from, to).filter(
    (path) => !index.has(path) || !isSame(index.get(path), to.get(path)),
  );
  const current = await tree.verify(paths.filter((path) => index.tracks(path)));
  const changed = paths.filter((path) => {
    const [staged, file] = [index.get(path), current.get(path)];
    if (!staged) return from.has(path) && to.has(path);
    return !isSame(staged, from.get(path)) || (file && file.mode !== Mode.submodule && !isSame(file, staged));
  });
  const missing = paths.filter((path) => index.has(path) && !current.has(path));
  await inBatches(missing, async (path) => (await isReplaced(tree, path)) && changed.push(path));
  if (changed.length > 0) throw new Obstructed([...new Set(changed)]);
  await apply(tree, { paths, current, to, force: false });
}

/** A deleted file is no local change to git, unless a directory has taken its place, or a file its directory's. */
async function isReplaced(tree: Worktree, path: string): Promise<boolean> {
  for (const parent of parentsOf(path)) if ((await tree.stat(parent))?.isFile) return true;
  return (await tree.stat(path)) !== undefined;
}

/** Makes `paths` as `to` has them, whatever is there. The default is every tracked path. */
export async function restore(tree: Worktree, to: Snapshot, paths?: string[]): Promise<void> {
  // A file that is asked for by name is wanted, even if the clone left it out.
  for (const path of paths ?? []) if (tree.index.get(path)?.isSkipped) tree.index.delete(path);
  const isLeftAlone = (path: string) =>
    tree.index.get(path)?.isSkipped && isSame(tree.index.get(path), to.get(path));
  const all =
    paths ?? [...new Set([...tree.index.paths(), ...to.keys()])].filter((path) => !isLeftAlone(path));
  await apply(tree, { paths: all, current: await tree.verify(all), to, force: true });
}

/** `reset --merge`: gives up what is staged or unmerged, and keeps changes that are only in the files. */
export async function abandonStaged(tree: Worktree, to: Snapshot): Promise<void> {
  const unmerged = [...tree.index.conflicts.keys()];
  const files = await tree.look(unmerged);
  for (const path of unmerged) {
    tree.index.conflicts.delete(path);
    const file = files.get(path);
    if (file) tree.index.set(path, file);
  }
  await advance(tree, new Map(tree.index), to);
}

interface Plan {
  paths: string[];
  /** The files that may be replaced. */
  current: ReadonlyMap<string, IndexEntry>;
  to: Snapshot;
  force: boolean;
}

async function apply(tree: Worktree, { paths, current, to, force }: Plan): Promise<void> {
  const { index } = tree;
  const { files } = tree.repo;
  const settled = new Map<string, IndexEntry | undefined>();
  const writes = new Map<string, Entry>();
  const removals = new Set<string>();
  for (const path of paths) {
    const [file, wanted] = [current.get(path), to.get(path)];
    if (file?.isSkipped) settled.set(path, wanted && { oid: wanted.oid, mode: wanted.mode, isSkipped: true });
    else if (file && isSame(file, wanted)) settled.set(path, file);
    else {
      settled.set(path, undefined);
      if (file && file.mode !== Mode.submodule) removals.add(path);
      if (wanted) writes.set(path, wanted);
    }
  }

  const gone = paths.filter((path) => !to.has(path) && index.tracks(path));
  const emptied = new Set(
    gone.flatMap((path) => [...parentsOf(path), ...(removals.has(path) ? [] : [path])]),
  );
  const obstacles = (await findObstacles(tree, writes, emptied)).filter((path) => !removals.has(path));
  if (!force) {
    const untracked = paths.filter((path) => !to.has(path) && !index.tracks(path));
    const present = await inBatches(untracked, async (path) =>
      (await tree.stat(path))?.isDirectory === false ? [path] : [],
    );
    await requireExpendable(tree, [...obstacles, ...present.flat()]);
    requireNoneDisplaced(tree, writes, settled);
  }

  const flagged = paths.flatMap((path) => {
    const entry = index.get(path);
    return entry?.isSkipped || (entry?.isAssumed && isSame(entry, to.get(path))) ? [{ ...entry, path }] : [];
  });
  for (const [path, entry] of settled) stage(index, path, entry);
  await inBatches(new Set([...removals, ...obstacles]), (path) => files.remove(tree.absolute(path)));
  for (const path of sorted(emptied).reverse()) {
    if (tree.absolute(path) !== tree.repo.cwd && (await tree.stat(path))?.isDirectory)
      await files.prune(tree.absolute(path));
  }
  await inBatches(writes, async ([path, entry]) => stage(index, path, await tree.write(path, entry, to)));
  await tree.stamp(writes);
  for (const { path, isSkipped, isAssumed } of flagged) {
    const entry = index.get(path);
    if (entry) index.set(path, { ...entry, isSkipped, isAssumed });
  }
  if (obstacles.length > 0 || force) dropBelow(index, writes.keys());
}

/** Git overwrites ignored files without asking. */
async function requireExpendable(tree: Worktree, paths: string[]): Promise<void> {
  const tracked = paths.filter((path) => tree.index.tracks(path));
  if (tracked.length > 0) throw new Obstructed(tracked);
  const ignores = new Ignores(tree);
  const verdicts = await inBatches(paths, (path) => ignores.verdict(path, false));
  const precious = paths.filter((_, at) => !excludes(verdicts[at]));
  if (precious.length > 0) throw new Obstructed(precious, true);
}

/** A staged file whose copy has been deleted is no obstacle among the files, but is one in the index. */
function requireNoneDisplaced(tree: Worktree, writes: Snapshot, settled: ReadonlyMap<string, unknown>): void {
  const added = new Set([...writes.keys()].filter((path) => !tree.index.has(path)));
  if (added.size === 0 || tree.index.size === 0) return;
  const directories = allParentsOf(added);
  const displaced = [...tree.index.keys()].filter(
    (path) =>
      !settled.has(path) && (directories.has(path) || parentsOf(path).some((parent) => added.has(parent))),
  );
  if (displaced.length > 0) throw new Obstructed(displaced);
}

/** The files that stand where a file or directory goes, or in a directory where a file goes, which joins `emptied`. */
async function findObstacles(tree: Worktree, writes: Snapshot, emptied: Set<string>): Promise<string[]> {
  const obstacles: string[] = [];
  const directories = allParentsOf(writes.keys());
  const inTheWay: string[] = [];
  for (const listing of await inBatches(["", ...directories], (directory) => tree.list(directory))) {
    for (const [path, { isDirectory }] of listing) {
      if (!isDirectory && (writes.has(path) || directories.has(path))) obstacles.push(path);
      else if (writes.has(path) && writes.get(path)?.mode !== Mode.submodule) inTheWay.push(path);
    }
  }
  for (const directory of inTheWay) {
    emptied.add(directory);
    for (const [path, { isDirectory }] of await tree.list(directory))
      (isDirectory ? inTheWay : obstacles).push(path);
  }
  for (const directory of directories) emptied.delete(directory);
  return obstacles;
}
