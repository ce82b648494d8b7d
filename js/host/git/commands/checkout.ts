import { advance, listed, restore } from "../repo/checkout.js";
import { endOperation } from "../repo/commit.js";
import { writeIndex } from "../repo/index-file.js";
import { Pathspec } from "../repo/paths.js";
import { BRANCHES, headRef, isRefName, pointRef, readRef, shortName, writeRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { findRevision, resolveAs, resolveCommit } from "../repo/revisions.js";
import { snapshotOf, snapshotOfTree } from "../repo/trees.js";
import { trackingRef } from "../repo/upstream.js";
import { Worktree } from "../repo/worktree.js";
import { checkedOutBranches } from "../repo/worktrees.js";
import { createBranch, freeBranchRef, type NewBranch, planBranch } from "./branches.js";
import type { Options } from "./options.js";

/** Brings the files and the index from HEAD to `commit`. HEAD itself is the caller's to move. */
export async function switchFiles(tree: Worktree, commit: string | undefined, force = false): Promise<void> {
  const { repo, index } = tree;
  if (!force && index.conflicts.size > 0)
    throw new Error(`you need to resolve your current index first: ${listed(index.conflicts.keys())}`);
  const target = await snapshotOf(repo, commit);
  // After a clone that checked nothing out, there is no index, and no file counts as deleted.
  const isFirst = index.size === 0 && !(await repo.files.stat(repo.own("index")));
  if (force) await restore(tree, target);
  else await advance(tree, await snapshotOf(repo, isFirst ? undefined : await readRef(repo, "HEAD")), target);
  await writeIndex(repo, index);
}

export interface Destination {
  /** A branch's full name. Without one, HEAD is detached. */
  ref?: string | undefined;
  /** Without one, the files become those of no commit. */
  commit: string | undefined;
  /** What the reflog calls it. */
  name: string;
  force?: boolean | undefined;
  /** Makes or resets the branch. */
  create?: NewBranch | undefined;
  /** Set when the files stay as they are, whatever state they are in. */
  keepsFiles?: boolean;
  /** Set when HEAD stays as it is. */
  stays?: boolean;
}

/** Changes the files, the index and HEAD. Gives what was said about tracking. */
export async function switchTo(repo: Repository, to: Destination): Promise<string> {
  const [oldRef, oldCommit] = [await headRef(repo), await readRef(repo, "HEAD")];
  const user = to.ref && to.ref !== oldRef ? (await checkedOutBranches(repo)).get(to.ref) : undefined;
  if (user && user.gitdir !== repo.gitdir)
    throw new Error(`'${to.name}' is already used by worktree at '${user.dir}'`);
  if (!to.keepsFiles) await switchFiles(await Worktree.open(repo), to.commit, to.force);
  const said = to.create ? await createBranch(repo, to.create) : "";
  const reason = `checkout: moving from ${oldRef ? shortName(oldRef) : oldCommit} to ${to.name}`;
  if (!to.stays) await pointRef(repo, "HEAD", (to.ref ?? to.commit) as string, reason);
  await endOperation(repo);
  return said;
}

/** The remote-tracking branch that `name` would be made from, if that is clear. */
export async function guessRemoteBranch(repo: Repository, name: string): Promise<string | undefined> {
  const found = new Map<string, string>();
  for (const remote of isRefName(name) ? repo.config.subsections("remote") : []) {
    const ref = await trackingRef(repo, remote, BRANCHES + name);
    if (ref && (await readRef(repo, ref))) found.set(remote, ref);
  }
  if (found.size < 2) return [...found.values()][0];
  const preferred = found.get(repo.config.get("checkout.defaultRemote") ?? "");
  if (!preferred) throw new Error(`'${name}' matched multiple (${found.size}) remote tracking branches`);
  return preferred;
}

/** Copies files of a revision to the index and the working tree. Those that it lacks stay. */
export async function checkOutPaths(repo: Repository, revision: string, spec: Pathspec): Promise<void> {
  const tree = await Worktree.open(repo);
  const source = await snapshotOfTree(repo, await resolveAs(repo, revision, "tree"));
  const chosen = spec.select(source.keys());
  spec.requireAll(chosen);
  await restore(tree, source, chosen);
  await writeIndex(repo, tree.index);
}

export async function checkout(repo: Repository, { ref, paths, force }: Options<"checkout">): Promise<void> {
  if (paths?.length) return checkOutPaths(repo, ref, new Pathspec(repo.dir, paths));
  const name = ref.startsWith(BRANCHES) ? shortName(ref) : ref;
  const tip = await readRef(repo, BRANCHES + name);
  const start =
    tip || ref === "HEAD" || (await findRevision(repo, ref))
      ? undefined
      : await guessRemoteBranch(repo, name);
  const create = start ? await planBranch(repo, { name, start, track: true }) : undefined;
  const commit = tip ?? create?.commit ?? (await resolveCommit(repo, ref));
  const local = tip || create ? BRANCHES + name : undefined;
  await switchTo(repo, { ref: local, commit, name, force, create, stays: ref === "HEAD" });
}

export async function branch(repo: Repository, options: Options<"branch">): Promise<void> {
  const { startPoint: start = "HEAD", checkout, force } = options;
  const name = options.name.replace(/^refs\/heads\//, "");
  if (checkout && start === "HEAD" && !(await readRef(repo, "HEAD"))) return startUnborn(repo, name, force);
  const create = await planBranch(repo, { name, start, force, track: false, isCheckedOut: checkout });
  if (checkout) await switchTo(repo, { ...create, create });
  else await createBranch(repo, create);
}

/** Renames a current branch that has no commit yet. */
export async function startUnborn(repo: Repository, name: string, force = false): Promise<void> {
  await writeRef(repo, "HEAD", `ref: ${await freeBranchRef(repo, name, force)}`);
}
