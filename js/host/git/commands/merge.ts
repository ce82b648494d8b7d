import type { GitMergeOptions, GitMergeResult } from "../../workspace/clients/git.js";
import { signatures } from "../repo/identity.js";
import { writeCommit } from "../repo/objects.js";
import { branchRef, headRef, readRef, resolveCommit, shortName, writeRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { baseSnapshot, mergeBases, mergeSnapshots } from "../repo/three-way.js";
import { snapshotOf, writeSnapshot } from "../repo/trees.js";
import { switchFiles } from "./branches.js";

export async function merge(repo: Repository, options: GitMergeOptions): Promise<GitMergeResult> {
  const { fastForward = true, fastForwardOnly } = options;
  const current = (await headRef(repo)) ?? "HEAD";
  const target = options.ours === undefined || options.ours === "HEAD" ? current : branchRef(options.ours);
  const ours = await readRef(repo, target);
  if (!ours && target !== current) throw new Error(`branch '${options.ours}' not found`);
  const theirs = await resolveCommit(repo, options.theirs);

  async function moveTo(oid: string): Promise<string> {
    if (target === current && !repo.isBare) await switchFiles(repo, oid);
    await writeRef(repo, target, oid);
    return oid;
  }

  const bases = ours ? await mergeBases(repo, ours, theirs) : [];
  if (bases.includes(theirs)) return { oid: ours, alreadyMerged: true };
  if (!ours || (bases.includes(ours) && (fastForward || fastForwardOnly))) {
    return { oid: await moveTo(theirs), fastForward: true };
  }
  if (fastForwardOnly) throw new Error("a fast-forward is not possible");
  if (bases.length === 0) throw new Error("the histories have no commit in common");

  const people = await signatures(repo, options);
  const base = await baseSnapshot(repo, bases);
  const merged = await mergeSnapshots(
    repo,
    base,
    await snapshotOf(repo, ours),
    await snapshotOf(repo, theirs),
  );
  const message =
    options.message?.trim() || `Merge branch '${shortName(options.theirs)}' into ${shortName(target)}`;
  const tree = await writeSnapshot(repo, merged);
  return { oid: await moveTo(await writeCommit(repo, { message, tree, parent: [ours, theirs], ...people })) };
}
