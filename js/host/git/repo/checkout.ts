import { type IndexEntry, stage } from "./index-file.js";
import { readAs } from "./objects.js";
import { inBatches } from "./pace.js";
import { parentsOf, sorted } from "./paths.js";
import { differences, type Entry, isSame, Mode, type Snapshot } from "./trees.js";
import type { Worktree } from "./worktree.js";

// These change the files and `tree.index`. The caller writes the index.

export function listed(paths: Iterable<string>): string {
  const all = sorted(paths);
  return all.slice(0, 10).join(", ") + (all.length > 10 ? ` and ${all.length - 10} more` : "");
}

/** Goes from one snapshot to another. Local changes are kept, and it fails where they are in the way. */
export async function advance(tree: Worktree, from: Snapshot, to: Snapshot): Promise<void> {
  const { index } = tree;
  const paths = differences(from, to).filter((path) => !isSame(index.get(path), to.get(path)));
  const current = await tree.look(paths);
  const blocked = paths.filter((path) => {
    const file = current.get(path);
    if (!isSame(index.get(path), from.get(path))) return true;
    return file && !isSame(file, index.get(path)) && !isSame(file, to.get(path));
  });
  if (blocked.length > 0) throw new Error(`local changes would be overwritten: ${listed(blocked)}`);
  await apply(tree, { paths, current, to, force: false });
}

/** Makes `paths` as `to` has them, whatever is there. The default is every tracked path. */
export async function restore(tree: Worktree, to: Snapshot, paths?: string[]): Promise<void> {
  // A file that is asked for by name is wanted, even if the clone left it out.
  for (const path of paths ?? []) if (tree.index.get(path)?.isSkipped) tree.index.delete(path);
  const all = paths ?? [...new Set([...tree.index.keys(), ...to.keys()])];
  await apply(tree, { paths: all, current: await tree.look(all), to, force: true });
}

interface Plan {
  paths: string[];
  current: ReadonlyMap<string, IndexEntry>;
  to: Snapshot;
  force: boolean;
}

async function apply(tree: Worktree, { paths, current, to, force }: Plan): Promise<void> {
  const { files } = tree.repo;
  const writes = new Map<string, Entry>();
  const removals = new Set<string>();
  for (const path of paths) {
    const [file, wanted] = [current.get(path), to.get(path)];
    if (isSame(file, wanted)) stage(tree.index, path, file);
    else if (file?.isSkipped) stage(tree.index, path, wanted && { ...wanted, isSkipped: true });
    else {
      tree.index.delete(path);
      if (file && file.mode !== Mode.submodule) removals.add(path);
      if (wanted) writes.set(path, wanted);
    }
  }

  const emptied = new Set([...removals].filter((path) => !writes.has(path)).flatMap(parentsOf));
  const obstacles = (await findObstacles(tree, writes, emptied)).filter((path) => !removals.has(path));
  if (obstacles.length > 0 && !force)
    throw new Error(`untracked files would be overwritten: ${listed(obstacles)}`);

  await inBatches(new Set([...removals, ...obstacles]), (path) => files.remove(tree.absolute(path)));
  for (const path of sorted(emptied).reverse()) await files.prune(tree.absolute(path));
  await inBatches(writes, async ([path, entry]) => stage(tree.index, path, await write(tree, path, entry)));
}

/** The files that stand where a directory goes, or in a directory where a file goes, which joins `emptied`. */
async function findObstacles(tree: Worktree, writes: Snapshot, emptied: Set<string>): Promise<string[]> {
  const obstacles: string[] = [];
  const collect = async (directory: string) => {
    emptied.add(directory);
    for (const { name, isDirectory } of await tree.repo.files.list(tree.absolute(directory))) {
      if (isDirectory) await collect(`${directory}/${name}`);
      else obstacles.push(`${directory}/${name}`);
    }
  };
  await inBatches(new Set([...writes.keys()].flatMap(parentsOf)), async (parent) => {
    if ((await tree.stat(parent))?.isDirectory === false) obstacles.push(parent);
  });
  await inBatches(writes, async ([path, { mode }]) => {
    if (mode !== Mode.submodule && (await tree.stat(path))?.isDirectory) await collect(path);
  });
  return obstacles;
}

async function write(tree: Worktree, path: string, { oid, mode }: Entry): Promise<IndexEntry> {
  const { files } = tree.repo;
  const absolute = tree.absolute(path);
  if (mode === Mode.submodule) {
    await files.mkdir(absolute);
    return { oid, mode };
  }
  const content = await readAs(tree.repo, "blob", oid);
  if (mode === Mode.link) await files.symlink(content.toString(), absolute);
  else if (!(await files.create(absolute, content, mode & 0o777))) {
    throw new Error(`'${path}' appeared while it was being checked out`);
  }
  return { oid, mode, stamp: await files.lstat(absolute) };
}
