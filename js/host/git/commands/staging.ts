import { posix } from "node:path";
import type { GitStatusEntry } from "../../workspace/clients/git.js";
import { GitError } from "../errors.js";
import { listed, restore } from "../repo/checkout.js";
import { signatures } from "../repo/identity.js";
import { stage, writeIndex } from "../repo/index-file.js";
import { readCommit, writeCommit } from "../repo/objects.js";
import { inBatches } from "../repo/pace.js";
import { isSafeName, Pathspec, parentsOf, relativeTo, sorted } from "../repo/paths.js";
import { moveHead, readRef, resolveCommit } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { type Entry, isSame, Mode, snapshotOf, writeSnapshot } from "../repo/trees.js";
import { findUntracked } from "../repo/untracked.js";
import { Worktree } from "../repo/worktree.js";
import { type CleanOptions, type Options, UNDER } from "./options.js";

export function changeLetter(before: Entry | undefined, after: Entry | undefined): "A" | "M" | "D" {
  if (!before) return "A";
  return after ? "M" : "D";
}

export async function status(repo: Repository): Promise<GitStatusEntry[]> {
  const tree = await Worktree.open(repo);
  const head = await snapshotOf(repo, await readRef(repo, "HEAD"));
  const current = await tree.look(tree.index.keys());
  const untracked = new Set((await findUntracked(tree)).files);
  const letter = (before?: Entry, after?: Entry) =>
    isSame(before, after) ? " " : changeLetter(before, after);
  return sorted(new Set([...head.keys(), ...tree.index.keys(), ...untracked]))
    .map((path): GitStatusEntry => {
      const staged = tree.index.get(path);
      const worktree = untracked.has(path) ? "?" : letter(staged, current.get(path));
      return { path, index: letter(head.get(path), staged), worktree };
    })
    .filter(({ index, worktree }) => index !== " " || worktree !== " ");
}

export async function add(
  repo: Repository,
  { paths, force, all, trackedOnly }: Options<"add">,
): Promise<void> {
  if (!all && !paths) throw new Error("paths or all must be given");
  if (!all && paths?.length === 0) return;
  const tree = await Worktree.open(repo);
  const spec = new Pathspec(repo.dir, all ? [] : paths);
  let chosen: string[];
  if (all && trackedOnly) {
    const head = await snapshotOf(repo, await readRef(repo, "HEAD"));
    chosen = [...tree.index.keys()].filter((path) => head.has(path));
  } else {
    chosen = spec.select(tree.index.keys(), (await findUntracked(tree, { withIgnored: force })).files);
    // A path that exists but is ignored or empty adds nothing, and is no mistake.
    const present = await inBatches(spec.paths, async (path) =>
      path && (await tree.stat(path)) ? [path] : [],
    );
    spec.requireAll([...chosen, ...present.flat()]);
  }
  const entries = await tree.store(chosen);
  const refused = [...entries].filter(([path, entry]) => !isStorable(path, entry)).map(([path]) => path);
  if (refused.length > 0) throw new Error(`git does not allow these paths: ${listed(refused)}`);
  for (const path of chosen) stage(tree.index, path, entries.get(path));
  await writeIndex(repo, tree.index);
}

function isStorable(path: string, { mode }: Entry): boolean {
  if (mode === Mode.link && posix.basename(path).toLowerCase() === ".gitmodules") return false;
  return path.split("/").every(isSafeName);
}

export async function rm(repo: Repository, { paths }: Options<"rm">): Promise<void> {
  if (paths.length === 0) return;
  const { index } = await Worktree.open(repo);
  const spec = new Pathspec(repo.dir, paths);
  const chosen = spec.select(index.keys());
  spec.requireAll(chosen);
  for (const path of chosen) index.delete(path);
  await writeIndex(repo, index);
}

export async function commit(repo: Repository, options: Options<"commit">): Promise<{ oid: string }> {
  if (!options.message?.trim()) throw new GitError("EMSG", "the commit message is empty");
  const people = await signatures(repo, options);
  const { index } = await Worktree.open(repo);
  const head = await readRef(repo, "HEAD");
  let parent = head ? [head] : [];
  if (options.amend) {
    if (!head) throw new Error("there is no commit to amend");
    const replaced = await readCommit(repo, head);
    parent = replaced.parent;
    if (!options.author) people.author = replaced.author;
  }
  const tree = await writeSnapshot(repo, index);
  const oid = await writeCommit(repo, { message: options.message, tree, parent, ...people });
  await moveHead(repo, oid);
  return { oid };
}

export async function reset(
  repo: Repository,
  { ref = "HEAD", paths, hard }: Options<"reset">,
): Promise<void> {
  if (hard && paths?.length) throw new Error("a hard reset takes no paths");
  const tree = await Worktree.open(repo);
  const oid = ref === "HEAD" ? await readRef(repo, ref) : await resolveCommit(repo, ref);
  const target = await snapshotOf(repo, oid);
  if (hard) {
    await restore(tree, target);
    if (oid) await moveHead(repo, oid);
  } else {
    for (const path of new Pathspec(repo.dir, paths).select(tree.index.keys(), target.keys())) {
      if (!isSame(tree.index.get(path), target.get(path))) stage(tree.index, path, target.get(path));
    }
  }
  await writeIndex(repo, tree.index);
}

export async function clean(
  repo: Repository,
  { directories, dryRun, [UNDER]: under = "" }: CleanOptions,
): Promise<string[]> {
  const tree = await Worktree.open(repo);
  const top = relativeTo(repo.dir, under);
  const isUnder = (path: string) => top === "" || path.startsWith(`${top}/`);
  const all = await findUntracked(tree);
  const found = { ...all, files: all.files.filter(isUnder), directories: all.directories.filter(isUnder) };
  const isIn = (set: Set<string>) => (path: string) => parentsOf(path).some((parent) => set.has(parent));
  const isInUntracked = isIn(new Set(found.directories));
  const files = directories ? found.files : found.files.filter((path) => !isInUntracked(path));
  const kept = new Set(found.skipped.flatMap(parentsOf));
  const emptied = directories ? found.directories.filter((path) => !kept.has(path)) : [];
  if (!dryRun) {
    await inBatches(files, (path) => repo.files.remove(tree.absolute(path)));
    for (const path of sorted(emptied).reverse()) await repo.files.prune(tree.absolute(path));
  }
  const goesWithParent = isIn(new Set(emptied));
  return sorted([...files, ...emptied].filter((path) => !goesWithParent(path)));
}
