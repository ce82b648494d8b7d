import { appendReflog, NO_OID, readReflog, writeReflog } from "../repo/reflog.js";
import * as refs from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { findRefName, resolveCommit } from "../repo/revisions.js";
import { trackedRef, type Upstream, upstreamOf, writeUpstream } from "../repo/upstream.js";
import { isAncestor } from "../repo/walk.js";
import { checkedOutBranches, requireNotCheckedOut } from "../repo/worktrees.js";
import type { Options } from "./options.js";

export async function currentBranch(repo: Repository, { fullname }: Options<"currentBranch">) {
  const ref = await refs.headRef(repo);
  return ref && !fullname ? refs.shortName(ref) : ref;
}

export function branchList(repo: Repository): Promise<string[]> {
  return refs.listRefs(repo, refs.BRANCHES);
}

/** The full name for a new branch. */
export async function freeBranchRef(repo: Repository, name: string, force = false): Promise<string> {
  const ref = refs.BRANCHES + refs.checkedName("branch", name);
  if (!force && (await refs.readRef(repo, ref))) throw new Error(`a branch named '${name}' already exists`);
  return ref;
}

/** What a branch would track, if `start` is a local branch or stands for a remote's. */
export async function upstreamFor(repo: Repository, start: string): Promise<Upstream | undefined> {
  const named = await findRefName(repo, start);
  const ref = named && (await refs.followRef(repo, named)).ref;
  if (!ref) return undefined;
  const found: Upstream[] = [];
  for (const remote of repo.config.subsections("remote")) {
    const merge = await trackedRef(repo, remote, ref);
    if (merge) found.push({ remote, merge });
  }
  if (found.length > 1) throw new Error(`not tracking: ambiguous information for ref '${ref}'`);
  return found[0] ?? (ref.startsWith(refs.BRANCHES) ? { remote: ".", merge: ref } : undefined);
}

/** Gives what git says of it. */
export async function track(repo: Repository, name: string, upstream: Upstream): Promise<string> {
  const isLocal = upstream.remote === ".";
  if (isLocal && upstream.merge === refs.BRANCHES + name) return "";
  await writeUpstream(repo, name, upstream);
  const rebases = ["always", isLocal ? "local" : "remote"].includes(
    repo.config.get("branch.autoSetupRebase") ?? "",
  );
  if (rebases) await repo.configure(`branch.${name}.rebase`, "true");
  const shown = (isLocal ? "" : `${upstream.remote}/`) + refs.shortName(upstream.merge);
  return `branch '${name}' set up to track '${shown}'${rebases ? " by rebasing" : ""}.\n`;
}

interface BranchRequest {
  name: string;
  start: string;
  force?: boolean | undefined;
  /** The default is `branch.autoSetupMerge`. */
  track?: boolean | undefined;
  /** Set when the files are about to follow, so that the current branch may be reset. */
  isCheckedOut?: boolean | undefined;
}

export interface NewBranch {
  name: string;
  ref: string;
  commit: string;
  start: string;
  upstream: Upstream | undefined;
  exists: boolean;
}

/** Checks all that can be checked before anything changes. */
export async function planBranch(repo: Repository, request: BranchRequest): Promise<NewBranch> {
  const { name, start } = request;
  const ref = await freeBranchRef(repo, name, request.force);
  const exists = (await refs.readRef(repo, ref)) !== undefined;
  if (exists && !request.isCheckedOut)
    await requireNotCheckedOut(repo, ref, "cannot force update the branch");
  const commit = await resolveCommit(repo, start);
  const policy =
    request.track === undefined
      ? (repo.config.get("branch.autoSetupMerge") ?? "true")
      : String(request.track);
  if (policy !== "false" && (await refs.meaningsOf(repo, start)).length > 1)
    throw new Error(`ambiguous object name: '${start}'`);
  let upstream = policy === "false" ? undefined : await upstreamFor(repo, start);
  if (request.track && !upstream)
    throw new Error(`cannot set up tracking information; starting point '${start}' is not a branch`);
  if (policy === "inherit") upstream = upstream && (await upstreamOf(repo, refs.shortName(upstream.merge)));
  else if (upstream?.remote === "." && !request.track && policy !== "always") upstream = undefined;
  else if (policy === "simple" && upstream?.merge !== ref) upstream = undefined;
  return { name, ref, commit, start, upstream, exists };
}

/** Gives what git says about tracking. */
export async function createBranch(
  repo: Repository,
  { name, ref, commit, start, upstream, exists }: NewBranch,
) {
  await refs.updateRef(repo, ref, commit, `branch: ${exists ? "Reset to" : "Created from"} ${start}`);
  return upstream ? track(repo, name, upstream) : "";
}

/** Gives the oid that it had. Without `force`, its upstream, or else HEAD, must hold all of its commits. */
export async function deleteBranch(
  repo: Repository,
  name: string,
  force: boolean | undefined,
): Promise<string> {
  const ref = refs.BRANCHES + name;
  await requireNotCheckedOut(repo, ref, "cannot delete branch");
  const oid = await refs.readRef(repo, ref);
  if (!oid) throw new Error(`branch '${name}' not found`);
  if (!force) {
    const upstream = (await upstreamOf(repo, name))?.ref;
    const keeper = (upstream && (await refs.readRef(repo, upstream))) ?? (await refs.readRef(repo, "HEAD"));
    if (!keeper || !(await isAncestor(repo, oid, keeper)))
      throw new Error(`the branch '${name}' is not fully merged`);
  }
  await refs.deleteRef(repo, ref);
  await moveSettings(repo, name, undefined);
  return oid;
}

async function moveSettings(repo: Repository, from: string, to: string | undefined): Promise<void> {
  if (!repo.config.subsections("branch").includes(from)) return;
  await repo.config.edit((file) => file.moveSection(`branch.${from}`, to && `branch.${to}`));
}

export async function branchDelete(
  repo: Repository,
  { name, force }: Options<"branchDelete">,
): Promise<void> {
  await deleteBranch(repo, refs.shortName(refs.branchRef(name)), force);
}

export async function renameBranch(
  repo: Repository,
  from: string,
  to: string,
  force: boolean,
): Promise<void> {
  const oldRef = refs.BRANCHES + from;
  const oid = await refs.readRef(repo, oldRef);
  const user = (await checkedOutBranches(repo)).get(oldRef);
  const isCurrent = oldRef === (await refs.headRef(repo));
  if (!oid && !user && !isCurrent) throw new Error(`no branch named '${from}'`);
  if (user?.isAway) throw new Error(`branch ${oldRef} is being rebased or bisected at ${user.dir}`);
  const ref = await freeBranchRef(repo, to, force || from === to);
  if (from !== to && (await refs.readRef(repo, ref)))
    await requireNotCheckedOut(repo, ref, "cannot force update the branch");
  if (oid) {
    const reason = `Branch: renamed ${oldRef} to ${ref}`;
    const log = await readReflog(repo, oldRef);
    await refs.deleteRef(repo, oldRef);
    await refs.deleteRef(repo, ref);
    await refs.writeRef(repo, ref, oid);
    if (log.length > 0) await writeReflog(repo, ref, log);
    await appendReflog(repo, ref, oid, oid, reason);
    if (isCurrent) {
      await appendReflog(repo, "HEAD", oid, NO_OID, reason);
      await appendReflog(repo, "HEAD", from === to ? oid : undefined, oid, reason);
    }
  }
  if (isCurrent) await refs.writeRef(repo, "HEAD", `ref: ${ref}`);
  if (user && user.gitdir !== repo.gitdir) await repo.files.write(`${user.gitdir}/HEAD`, `ref: ${ref}\n`);
  if (from !== to) await moveSettings(repo, from, to);
}
