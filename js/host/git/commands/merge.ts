import type { GitMergeOptions, GitMergeResult } from "../../workspace/clients/git.js";
import {
  applyChanges,
  conflictsComment,
  messagesOf,
  type Report,
  requireNoConflicts,
  requireNothingStaged,
} from "../repo/apply-merge.js";
import { treeChanges } from "../repo/changes.js";
import { abandonStaged, listed, Obstructed } from "../repo/checkout.js";
import { cleanMessage, refuseHooks, refuseSigning } from "../repo/commit.js";
import { countChanges, formatStat, formatSummary } from "../repo/diffstat.js";
import type { MergeOptions } from "../repo/file-merge.js";
import { signatures } from "../repo/identity.js";
import { writeIndex } from "../repo/index-file.js";
import { abbreviate, readCommit, writeCommit } from "../repo/objects.js";
import { branchRef, headRef, readRef, shortName, updateRef, writeRef } from "../repo/refs.js";
import { withRenames } from "../repo/renames.js";
import type { Repository } from "../repo/repository.js";
import { resolveCommit } from "../repo/revisions.js";
import { type Merged, mergedBase, mergeSnapshots } from "../repo/three-way.js";
import { snapshotOf, writeSnapshot } from "../repo/trees.js";
import { mergeBases } from "../repo/walk.js";
import { Worktree } from "../repo/worktree.js";
import { requireNotCheckedOut } from "../repo/worktrees.js";
import { switchFiles } from "./checkout.js";
import { squashMessage } from "./merge-message.js";
import { resetHead } from "./staging.js";

const MADE = "Merge made by the 'ort' strategy.";

export interface MergeRequest extends Pick<MergeOptions, "favor"> {
  /** A commit's oid. */
  theirs: string;
  /** What conflict markers call it. */
  label: string;
  /** For the reflog, such as `merge topic`. */
  action: string;
  /** Such as `Merge branch 'topic'`. See `mergeTitle`. */
  message: string;
  hasOwnMessage?: boolean;
  /** The default is `merge.ff`. */
  fastForward?: boolean | "only" | undefined;
  squash?: boolean | undefined;
  noCommit?: boolean;
  noVerify?: boolean;
  allowUnrelated?: boolean;
  quiet?: boolean;
  /** The default is `merge.stat`. */
  stat?: boolean | undefined;
}

export async function requireNoOperation(repo: Repository): Promise<void> {
  for (const [ref, operation] of Object.entries({ MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick" })) {
    if (await readRef(repo, ref))
      throw new Error(`You have not concluded your ${operation} (${ref} exists).`);
  }
}

/** Unlike `endOperation`, it leaves a revert or a squash that is under way. */
export async function forgetMerge(repo: Repository): Promise<void> {
  if (await repo.files.lstat(repo.own("MERGE_AUTOSTASH")))
    throw new Error("a merge that was begun with --autostash is not supported");
  for (const name of ["MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "AUTO_MERGE"])
    await repo.files.remove(repo.own(name));
}

/** `git merge`: into HEAD, leaving any conflict to be resolved. */
export async function mergeIntoHead(repo: Repository, request: MergeRequest): Promise<Report> {
  const { theirs, action, squash, quiet } = request;
  const { config } = repo;
  const tree = await Worktree.open(repo);
  requireNoConflicts(tree, "Merging");
  await requireNoOperation(repo);
  const ownOptions = `branch.${shortName((await headRef(repo)) ?? "HEAD")}.mergeOptions`;
  for (const key of [ownOptions, "merge.log", "merge.verifySignatures", "pull.twohead"]) {
    if ((config.get(key) ?? "false") !== "false") throw new Error(`the setting ${key} is not supported`);
  }
  const fastForward =
    request.fastForward ??
    (config.get("merge.ff") === "only" ? "only" : (config.boolean("merge.ff") ?? true));
  if (squash && request.fastForward === false)
    throw new Error("options '--squash' and '--no-ff.' cannot be used together");
  const report = (stdout: string, exitCode = 0, stderr = "") => ({ stdout, stderr, exitCode });
  const said = (text: string) => (quiet ? "" : `${text}\n`);

  const ours = await readRef(repo, "HEAD");
  if (!ours) {
    if (squash || !fastForward) throw new Error("only a fast-forward makes sense into an empty head");
    await switchFiles(tree, theirs);
    await updateRef(repo, "HEAD", theirs, "initial pull");
    return report("");
  }
  const bases = await mergeBases(repo, ours, theirs);
  if (bases.length === 0 && !request.allowUnrelated) throw new Error("refusing to merge unrelated histories");
  const isForward = fastForward && bases.includes(ours);
  if (fastForward === "only" && !isForward && !bases.includes(theirs))
    throw new Error("Not possible to fast-forward, aborting.");
  await writeRef(repo, "ORIG_HEAD", ours);
  if (bases.includes(theirs)) {
    await forgetMerge(repo);
    return report(said(`Already up to date.${squash ? " (nothing to squash)" : ""}`));
  }

  const noteSquash = async () => {
    await repo.files.write(repo.own("SQUASH_MSG"), await squashMessage(repo, ours, theirs));
    return "Squash commit -- not updating HEAD\n";
  };
  const finish = async (oid: string, outcome: string) => {
    const note = squash ? await noteSquash() : "";
    if (!squash) await updateRef(repo, "HEAD", oid, `${action}: ${outcome}`);
    await forgetMerge(repo);
    const showsStat = !quiet && (request.stat ?? config.boolean("merge.stat") ?? true);
    return said(outcome) + note + (showsStat ? await statBetween(repo, ours, oid) : "");
  };

  const updating = isForward
    ? said(`Updating ${await abbreviate(repo, ours)}..${await abbreviate(repo, theirs)}`)
    : "";
  let merged: Merged | undefined;
  try {
    if (isForward) await switchFiles(tree, theirs);
    else merged = await mergeFiles(tree, ours, bases, request);
  } catch (error) {
    if (!(error instanceof Obstructed) || config.boolean("merge.autoStash")) throw error;
    if (isForward) return report(updating, 1, error.explain("merge"));
    return report("", 2, `${error.explain("merge")}Merge with strategy ort failed.\n`);
  }
  if (!merged) {
    const ignored = request.hasOwnMessage ? " (no commit created; -m option ignored)" : "";
    return report(updating + (await finish(theirs, `Fast-forward${ignored}`)));
  }

  const isClean = merged.conflicts.size === 0;
  if (isClean && !squash && !request.noCommit) {
    refuseSigning(repo);
    await refuseHooks(repo, [
      "prepare-commit-msg",
      ...(request.noVerify ? [] : ["pre-merge-commit", "commit-msg"]),
    ]);
    const message = cleanMessage(request.message);
    if (!message) throw new Error("Empty commit message.");
    const fields = { message, tree: await writeSnapshot(repo, merged.files), parent: [ours, theirs] };
    const oid = await writeCommit(repo, { ...fields, ...(await signatures(repo)) });
    return report(messagesOf(merged) + (await finish(oid, MADE)));
  }
  const stdout = messagesOf(merged) + (squash ? await noteSquash() : "");
  if (!squash) {
    await writeRef(repo, "MERGE_HEAD", theirs);
    await repo.files.write(repo.own("MERGE_MODE"), fastForward ? "" : "no-ff");
  }
  const draft = squash ? await repo.files.readText(repo.own("MERGE_MSG")) : `${request.message}\n`;
  if (!squash || !isClean) await repo.files.write(repo.own("MERGE_MSG"), draft + conflictsComment(merged));
  if (isClean)
    return report(stdout, 0, "Automatic merge went well; stopped before committing as requested\n");
  return report(`${stdout}Automatic merge failed; fix conflicts and then commit the result.\n`, 1);
}

async function mergeFiles(
  tree: Worktree,
  ours: string,
  bases: string[],
  { theirs, label, favor }: MergeRequest,
) {
  const { repo } = tree;
  requireNothingStaged(tree, await snapshotOf(repo, ours));
  const base = await mergedBase(repo, bases, { attributesOf: (path) => tree.attributes(path) });
  const labels = { base: base.label, ours: "HEAD", theirs: label };
  const merged = await applyChanges(tree, base.snapshot, await snapshotOf(repo, theirs), { labels, favor });
  await writeIndex(repo, tree.index);
  return merged;
}

async function statBetween(repo: Repository, from: string, to: string): Promise<string> {
  const [before, after] = [await readCommit(repo, from), await readCommit(repo, to)];
  const changes = await withRenames(repo, await treeChanges(repo, before.tree, after.tree));
  return formatStat(await countChanges(repo, changes)) + (await formatSummary(repo, changes));
}

/** `git reset --merge`, by which a merge, cherry-pick or revert is given up. */
export async function abandonOperation(repo: Repository, revision = "HEAD"): Promise<void> {
  const tree = await Worktree.open(repo);
  const oid = await resolveCommit(repo, revision);
  await abandonStaged(tree, await snapshotOf(repo, oid));
  await writeIndex(repo, tree.index);
  await resetHead(repo, oid, revision);
}

/** The method, which can merge into any branch, and fails on a conflict. */
export async function merge(repo: Repository, options: GitMergeOptions): Promise<GitMergeResult> {
  const { fastForward = true, fastForwardOnly } = options;
  const current = (await headRef(repo)) ?? "HEAD";
  const target = options.ours === undefined || options.ours === "HEAD" ? current : branchRef(options.ours);
  const ours = await readRef(repo, target);
  if (!ours && target !== current) throw new Error(`branch '${options.ours}' not found`);
  const theirs = await resolveCommit(repo, options.theirs);
  const tree = repo.isBare ? undefined : await Worktree.open(repo);
  if (target === current) await requireNoOperation(repo);
  else await requireNotCheckedOut(repo, target, "cannot merge into the branch");

  async function moveTo(oid: string, outcome: string): Promise<string> {
    if (target === current && tree) await switchFiles(tree, oid);
    await updateRef(repo, target, oid, `merge ${options.theirs}: ${outcome}`);
    return oid;
  }

  const bases = ours ? await mergeBases(repo, ours, theirs) : [];
  if (bases.includes(theirs)) return { oid: ours, alreadyMerged: true };
  if (!ours || (bases.includes(ours) && (fastForward || fastForwardOnly))) {
    return { oid: await moveTo(theirs, "Fast-forward"), fastForward: true };
  }
  if (fastForwardOnly) throw new Error("a fast-forward is not possible");
  if (bases.length === 0) throw new Error("the histories have no commit in common");

  const people = await signatures(repo, options);
  const attributesOf = tree && ((path: string) => tree.attributes(path));
  const base = await mergedBase(repo, bases, { attributesOf });
  const { files, conflicts } = await mergeSnapshots(
    repo,
    { base: base.snapshot, ours: await snapshotOf(repo, ours), theirs: await snapshotOf(repo, theirs) },
    { labels: { base: base.label, ours: shortName(target), theirs: options.theirs }, attributesOf },
  );
  if (conflicts.size > 0) throw new Error(`merge conflict in ${listed(conflicts.keys())}`);
  const message = cleanMessage(
    options.message?.trim() || `Merge branch '${shortName(options.theirs)}' into ${shortName(target)}`,
  );
  const fields = { message, tree: await writeSnapshot(repo, files), parent: [ours, theirs] };
  return { oid: await moveTo(await writeCommit(repo, { ...fields, ...people }), MADE) };
}
