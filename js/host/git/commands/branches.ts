import { advance, restore } from "../repo/checkout.js";
import { writeIndex } from "../repo/index-file.js";
import { Pathspec } from "../repo/paths.js";
import * as refs from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { snapshotOf } from "../repo/trees.js";
import { Worktree } from "../repo/worktree.js";
import type { Options } from "./options.js";

export async function currentBranch(repo: Repository, { fullname }: Options<"currentBranch">) {
  const ref = await refs.headRef(repo);
  return ref && !fullname ? refs.shortName(ref) : ref;
}

/** Brings the files and the index from HEAD to `commit`. HEAD itself is the caller's to move. */
export async function switchFiles(repo: Repository, commit: string, force = false): Promise<void> {
  const tree = await Worktree.open(repo);
  const target = await snapshotOf(repo, commit);
  if (force) await restore(tree, target);
  else await advance(tree, await snapshotOf(repo, await refs.readRef(repo, "HEAD")), target);
  await writeIndex(repo, tree.index);
}

export async function setUpstream(repo: Repository, name: string, remote: string | undefined): Promise<void> {
  await repo.configure(`branch.${name}.remote`, remote);
  await repo.configure(`branch.${name}.merge`, remote && refs.BRANCHES + name);
}

export async function branch(repo: Repository, options: Options<"branch">): Promise<void> {
  const { name, startPoint = "HEAD", checkout, force } = options;
  const ref = refs.branchRef(name);
  if (await refs.readRef(repo, ref)) {
    if (!force) throw new Error(`a branch named '${name}' already exists`);
    if (!checkout && !repo.isBare && ref === (await refs.headRef(repo))) {
      throw new Error(`cannot move the current branch '${name}'`);
    }
  }
  const isUnborn = startPoint === "HEAD" && !(await refs.readRef(repo, "HEAD"));
  if (!(checkout && isUnborn)) {
    const oid = await refs.resolveCommit(repo, startPoint);
    if (checkout) await switchFiles(repo, oid);
    await refs.writeRef(repo, ref, oid);
  }
  if (checkout) await refs.writeRef(repo, "HEAD", `ref: ${ref}`);
}

export async function branchDelete(repo: Repository, { name }: Options<"branchDelete">): Promise<void> {
  const ref = refs.branchRef(name);
  if (!(await refs.readRef(repo, ref))) throw new Error(`branch '${name}' not found`);
  if (ref === (await refs.headRef(repo))) throw new Error(`cannot delete the current branch '${name}'`);
  await refs.deleteRef(repo, ref);
  await setUpstream(repo, refs.shortName(ref), undefined);
}

export function branchList(repo: Repository): Promise<string[]> {
  return refs.listRefs(repo, refs.BRANCHES);
}

export async function tag(repo: Repository, { name, object = "HEAD", force }: Options<"tag">): Promise<void> {
  const ref = refs.TAGS + refs.checkedName("tag", name);
  if (!force && (await refs.readRef(repo, ref))) throw new Error(`tag '${name}' already exists`);
  await refs.writeRef(repo, ref, await refs.resolveRevision(repo, object));
}

export async function tagDelete(repo: Repository, { name }: Options<"tagDelete">): Promise<void> {
  if (!(await refs.readRef(repo, refs.TAGS + name))) throw new Error(`tag '${name}' not found`);
  await refs.deleteRef(repo, refs.TAGS + name);
}

export function tagList(repo: Repository): Promise<string[]> {
  return refs.listRefs(repo, refs.TAGS);
}

export async function updateRef(repo: Repository, options: Options<"updateRef">): Promise<void> {
  const { ref, value, force, symbolic } = options;
  const checkFull = (name: string) => {
    if (!refs.checkedName("ref", name).startsWith("refs/"))
      throw new Error(`'${name}' does not start with refs/`);
    return name;
  };
  if (ref !== "HEAD") checkFull(ref);
  if (!force && (await refs.readRef(repo, ref))) throw new Error(`'${ref}' already exists`);
  if (symbolic) {
    if (value === ref) throw new Error(`'${ref}' cannot name itself`);
    return refs.writeRef(repo, ref, `ref: ${checkFull(value)}`);
  }
  const resolve = ref === "HEAD" || ref.startsWith(refs.BRANCHES) ? refs.resolveCommit : refs.resolveRevision;
  const oid = await resolve(repo, String(value));
  await (ref === "HEAD" ? refs.moveHead(repo, oid) : refs.writeRef(repo, ref, oid));
}

export async function checkout(repo: Repository, { ref, paths, force }: Options<"checkout">): Promise<void> {
  if (paths?.length) return restorePaths(repo, ref, paths);
  const name = ref.startsWith(refs.BRANCHES) ? refs.shortName(ref) : ref;
  const local = refs.BRANCHES + name;
  if (ref !== "HEAD" && !(await refs.readRef(repo, local)) && !(await refs.findRevision(repo, ref))) {
    await trackRemoteBranch(repo, name);
  }
  const branchTip = await refs.readRef(repo, local);
  const oid = branchTip ?? (await refs.resolveCommit(repo, ref));
  await switchFiles(repo, oid, force);
  if (ref !== "HEAD") await refs.writeRef(repo, "HEAD", branchTip ? `ref: ${local}` : oid);
}

/** Makes a local branch of `name`, if exactly one remote has such a branch. */
async function trackRemoteBranch(repo: Repository, name: string): Promise<void> {
  const tracking = await refs.listRefs(repo, "refs/remotes/");
  const [only, ...others] = tracking.filter((ref) => ref.slice(ref.indexOf("/") + 1) === name);
  if (!only || others.length > 0) return;
  await branch(repo, { name, startPoint: `refs/remotes/${only}` });
  await setUpstream(repo, name, only.slice(0, only.indexOf("/")));
}

async function restorePaths(repo: Repository, ref: string, paths: readonly string[]): Promise<void> {
  const tree = await Worktree.open(repo);
  const spec = new Pathspec(repo.dir, paths);
  const source = await snapshotOf(repo, await refs.resolveCommit(repo, ref));
  const chosen = spec.select(source.keys());
  spec.requireAll(chosen);
  await restore(tree, source, chosen);
  // Files of a directory that one of the restored files has replaced.
  const restored = new Pathspec(repo.dir, chosen);
  for (const path of chosen.length > 0 ? restored.select(tree.index.keys()) : []) {
    if (!source.has(path)) tree.index.delete(path);
  }
  await writeIndex(repo, tree.index);
}
