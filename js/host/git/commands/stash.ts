// Stashes are kept as stock git keeps them: as commits in the log of one ref.

import { applyChanges, requireNoConflicts } from "../repo/apply-merge.js";
import { advance, listed, Obstructed } from "../repo/checkout.js";
import { subjectOf } from "../repo/commit.js";
import { signatures } from "../repo/identity.js";
import { dropBelow, stage, writeIndex } from "../repo/index-file.js";
import { abbreviate, readCommit, writeCommit } from "../repo/objects.js";
import { Pathspec, sorted } from "../repo/paths.js";
import { appendReflog, NO_OID, readReflog, writeReflog } from "../repo/reflog.js";
import { deleteRef, headRef, readRef, shortName, writeRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { resolveCommit } from "../repo/revisions.js";
import { type Merged, mergeSnapshots } from "../repo/three-way.js";
import { differences, isSame, type Snapshot, snapshotOf, writeSnapshot } from "../repo/trees.js";
import { findUntracked } from "../repo/untracked.js";
import { Worktree } from "../repo/worktree.js";
import type { Options } from "./options.js";
import { resetHead } from "./staging.js";

export const STASH = "refs/stash";
const ANONYMOUS = { name: "git stash", email: "git@stash" };

export interface StashRequest {
  message?: string | undefined;
  spec?: Pathspec;
  /** With `"all"`, ignored files too. */
  untracked?: boolean | "all";
  keepIndex?: boolean;
  onlyStaged?: boolean;
}

/** Makes a stash's commits and takes its changes out of the files, if there are any. `storeStash` lists it. */
export async function setAside(repo: Repository, request: StashRequest) {
  const { spec = new Pathspec(repo.dir), untracked, keepIndex, onlyStaged } = request;
  const tree = await Worktree.open(repo);
  const { index } = tree;
  if (!untracked) spec.requireAll(index.paths());
  requireNoConflicts(tree, "Stashing");
  const head = await readCommit(repo, await resolveCommit(repo, "HEAD"));
  const [committed, staged] = [await snapshotOf(repo, head.oid), index.staged()];
  if (staged.size < index.size)
    throw new Error(`cannot stash what was only marked with add -N: ${listed(differences(staged, index))}`);

  // A file that was only taken out of the index is about to be overwritten too.
  const paths = spec.select(staged.keys(), committed.keys());
  const current = onlyStaged ? staged : await tree.store(paths);
  const found = untracked ? await findUntracked(tree, { withIgnored: untracked === "all" }) : undefined;
  const others = await tree.store(spec.select(found?.files ?? []));
  const isChanged = (path: string) =>
    !isSame(committed.get(path), staged.get(path)) || !isSame(staged.get(path), current.get(path));
  if (!paths.some(isChanged) && others.size === 0) return undefined;

  const working = new Map(staged);
  for (const path of paths) {
    const file = current.get(path);
    if (file) working.set(path, file);
    else if (committed.has(path)) working.delete(path);
  }
  const people = await signatures(repo, {}, ANONYMOUS);
  const save = async (snapshot: Snapshot, message: string, parent: string[]) =>
    writeCommit(repo, { message, tree: await writeSnapshot(repo, snapshot), parent, ...people });
  const branch = shortName((await headRef(repo)) ?? "(no branch)");
  const subject = subjectOf(head.message);
  const place = `${branch}: ${await abbreviate(repo, head.oid)} ${subject}`;
  const message = request.message ? `On ${branch}: ${request.message}` : `WIP on ${place}`;
  const parents = [head.oid, await save(staged, `index on ${place}\n`, [head.oid])];
  if (untracked) parents.push(await save(others, `untracked files on ${place}\n`, []));
  const oid = await save(working, message, parents);

  // With what was saved as the index, only an untracked file can be in the way, and it is not lost.
  const saved = new Map([...current, ...others]);
  const kept = keepIndex ? staged : committed;
  for (const path of paths) index.delete(path);
  for (const [path, entry] of saved) index.set(path, entry);
  await advance(tree, saved, new Map([...kept].filter(([path]) => spec.matches(path))));
  if (spec.items.length === 0) {
    const directories = Array.from(found?.directories ?? [], (path) => tree.absolute(path.slice(0, -1)));
    for (const path of sorted(directories).reverse()) if (path !== repo.cwd) await repo.files.prune(path);
    await resetHead(repo, head.oid, "HEAD");
  }
  await writeIndex(repo, index);
  return { oid, message };
}

export async function storeStash(repo: Repository, oid: string, message: string): Promise<void> {
  const old = await readRef(repo, STASH);
  if (old === oid) return;
  await writeRef(repo, STASH, oid);
  await appendReflog(repo, STASH, old, oid, message);
}

export async function dropStash(repo: Repository, position: number): Promise<void> {
  const entries = (await readReflog(repo, STASH)).toSpliced(position, 1);
  if (!entries[0]) return deleteRef(repo, STASH);
  await writeReflog(
    repo,
    STASH,
    entries.map((entry, at) => ({ ...entry, old: entries[at + 1]?.oid ?? NO_OID })),
  );
  await writeRef(repo, STASH, entries[0].oid);
}

export async function readStash(repo: Repository, oid: string) {
  const [base, staged, untracked] = (await readCommit(repo, oid)).parent;
  if (!staged) throw new Error(`'${oid}' is not a stash-like commit`);
  return {
    base: await snapshotOf(repo, base),
    staged: await snapshotOf(repo, staged),
    working: await snapshotOf(repo, oid),
    untracked: await snapshotOf(repo, untracked),
  };
}

/** Brings a stash's changes back, with markers and stages for any conflict. */
export async function applyStash(repo: Repository, oid: string, withIndex = false): Promise<Merged> {
  const tree = await Worktree.open(repo);
  const { index } = tree;
  requireNoConflicts(tree, "Applying a stash");
  const stash = await readStash(repo, oid);
  const before = index.staged();
  const equal = (a: Snapshot, b: Snapshot) => differences(a, b).length === 0;
  const ours = equal(stash.base, before) ? "Version stash was based on" : "Updated upstream";
  const options = { labels: { base: "Stash base", ours, theirs: "Stashed changes" } };

  let restaged: Snapshot | undefined;
  if (withIndex && !equal(stash.base, stash.staged) && !equal(before, stash.staged)) {
    const head = await resolveCommit(repo, "HEAD");
    const staged = differences(await snapshotOf(repo, head), index);
    if (staged.length > 0) throw new Obstructed(staged);
    const { files, conflicts } = await mergeSnapshots(
      repo,
      { base: stash.base, ours: before, theirs: stash.staged },
      options,
    );
    // Git patches the index, and a patch follows no rename and cannot be applied twice.
    const fits = (path: string) =>
      isSame(stash.base.get(path), before.get(path)) ||
      ([stash.base, stash.staged, before].every((side) => side.has(path)) &&
        !isSame(stash.staged.get(path), before.get(path)));
    if (conflicts.size > 0 || !differences(stash.base, stash.staged).every(fits))
      throw new Error("conflicts in index. Try without --index.");
    restaged = files;
    await resetHead(repo, head, "HEAD");
  }

  const merged = await applyChanges(tree, stash.base, stash.working, options);
  if (merged.conflicts.size === 0) {
    // The changes come back unstaged, except for new files, which would otherwise be untracked.
    const wanted = restaged ?? before;
    const paths = differences(merged.files, wanted).filter((path) => restaged || wanted.has(path));
    for (const path of paths) {
      const entry = wanted.get(path);
      stage(index, path, entry && { oid: entry.oid, mode: entry.mode });
    }
    dropBelow(index, paths);
  }
  await writeIndex(repo, index);
  if (stash.untracked.size > 0) await restoreUntracked(await Worktree.open(repo), stash.untracked);
  const messages = equal(stash.base, stash.working) ? ["Already up to date."] : merged.messages;
  return { ...merged, messages };
}

async function restoreUntracked(tree: Worktree, files: Snapshot): Promise<void> {
  const present = await tree.look(files.keys());
  if (present.size > 0)
    throw new Error(`could not restore untracked files from stash: ${listed(present.keys())} already exists`);
  // The index is not written, so the files stay untracked.
  tree.index.clear();
  await advance(tree, new Map(), files);
}

export async function stashPush(repo: Repository, { message }: Options<"stashPush">): Promise<void> {
  const stash = await setAside(repo, { message });
  if (!stash) throw new Error("there are no local changes to save");
  await storeStash(repo, stash.oid, stash.message);
}

export async function stashList(repo: Repository): Promise<string[]> {
  return (await readReflog(repo, STASH)).map(({ message }, position) => `stash@{${position}}: ${message}`);
}

export async function stashPop(
  repo: Repository,
  { index: position = 0 }: Options<"stashPop">,
): Promise<void> {
  const stash = (await readReflog(repo, STASH))[position];
  if (!stash) throw new Error(`there is no stash@{${position}}`);
  const { conflicts } = await applyStash(repo, stash.oid);
  if (conflicts.size > 0) throw new Error(`merge conflict in ${listed(conflicts.keys())}`);
  await dropStash(repo, position);
}
