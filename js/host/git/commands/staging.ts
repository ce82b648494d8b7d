import type { GitStatusEntry } from "../../workspace/clients/git.js";
import { GitError } from "../errors.js";
import type { Change } from "../repo/changes.js";
import { listed, restore } from "../repo/checkout.js";
import { commitOnHead, endOperation } from "../repo/commit.js";
import { signatures } from "../repo/identity.js";
import { dropBelow, type Index, stage, writeIndex } from "../repo/index-file.js";
import { readCommit } from "../repo/objects.js";
import { Pathspec, sorted } from "../repo/paths.js";
import { readRef, updateRef, writeRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { resolveCommit } from "../repo/revisions.js";
import { statusAgainst } from "../repo/status.js";
import { type Entry, isSame, type Snapshot, snapshotOf, writeSnapshot } from "../repo/trees.js";
import { Worktree } from "../repo/worktree.js";
import type { Options } from "./options.js";

function changeLetter(before: Entry | undefined, after: Entry | undefined): "A" | "M" | "D" {
  if (!before) return "A";
  return after ? "M" : "D";
}

export async function status(repo: Repository): Promise<GitStatusEntry[]> {
  const [head, tree] = await Promise.all([readRef(repo, "HEAD"), Worktree.open(repo)]);
  const found = await statusAgainst(tree, head, { untracked: "all" });
  const letters = (changes: Change[]) =>
    new Map(changes.map(({ path, before, after }) => [path, changeLetter(before, after)]));
  const index = new Map<string, GitStatusEntry["index"]>(letters(found.staged));
  const worktree = new Map<string, GitStatusEntry["worktree"]>(letters(found.unstaged));
  for (const path of found.untracked) if (!path.endsWith("/")) worktree.set(path, "?");
  for (const path of found.unmerged) for (const side of [index, worktree]) side.set(path, "U");
  return sorted(new Set([...index.keys(), ...worktree.keys()])).map((path) => ({
    path,
    index: index.get(path) ?? " ",
    worktree: worktree.get(path) ?? " ",
  }));
}

export async function rm(repo: Repository, { paths }: Options<"rm">): Promise<void> {
  if (paths.length === 0) return;
  const { index } = await Worktree.open(repo);
  const spec = new Pathspec(repo.dir, paths);
  const chosen = spec.select(index.paths());
  spec.requireAll(chosen);
  for (const path of chosen) stage(index, path, undefined);
  await writeIndex(repo, index);
}

export async function commit(repo: Repository, options: Options<"commit">): Promise<{ oid: string }> {
  const { amend } = options;
  if (!options.message?.trim()) throw new GitError("EMSG", "the commit message is empty");
  const people = await signatures(repo, options);
  const { index } = await Worktree.open(repo);
  if (index.conflicts.size > 0)
    throw new Error(`there are unresolved conflicts in ${listed(index.conflicts.keys())}`);
  const replaced = amend && !options.author && (await readRef(repo, "HEAD"));
  if (replaced) people.author = (await readCommit(repo, replaced)).author;
  const lines = options.message.replaceAll("\r", "").replace(/\n{3,}/g, "\n\n");
  const message = lines.replace(/^\n+/, "").replace(/\n*$/, "\n");
  const tree = await writeSnapshot(repo, index);
  const { oid } = await commitOnHead(repo, { tree, message, amend, ...people });
  // So that it names the new tree, which spares `status` from reading any.
  await writeIndex(repo, index);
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
    await resetHead(repo, oid, ref);
  } else {
    resetEntries(tree.index, target, new Pathspec(repo.dir, paths));
    // Or the next commit would record a merge that has been taken out of the index.
    if (!paths?.length) await endOperation(repo);
  }
  await writeIndex(repo, tree.index);
}

/** Makes the index have what `target` has, wherever `spec` matches. */
export function resetEntries(index: Index, target: Snapshot, spec: Pathspec): void {
  const added: string[] = [];
  for (const path of spec.select(index.paths(), target.keys())) {
    const [staged, wanted] = [index.get(path), target.get(path)];
    if (staged && !staged.isIntended && isSame(staged, wanted)) continue;
    if (!staged) added.push(path);
    stage(index, path, wanted && { oid: wanted.oid, mode: wanted.mode, isSkipped: staged?.isSkipped });
  }
  if (added.length > 0) dropBelow(index, added);
}

/** Moves HEAD as every kind of reset does. `oid` is absent on a branch with no commits. */
export async function resetHead(repo: Repository, oid: string | undefined, spelling: string): Promise<void> {
  const head = await readRef(repo, "HEAD");
  if (head) await writeRef(repo, "ORIG_HEAD", head);
  if (oid) await updateRef(repo, "HEAD", oid, `reset: moving to ${spelling}`);
  await endOperation(repo);
}
