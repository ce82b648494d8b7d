import { applyCommit, conflictsComment, firstLine, messagesOf, type Report } from "../repo/apply-merge.js";
import { Obstructed } from "../repo/checkout.js";
import {
  cleanMessage,
  commitOnHead,
  commitSummary,
  endOperation,
  refuseHooks,
  refuseSigning,
} from "../repo/commit.js";
import { signatures } from "../repo/identity.js";
import { writeIndex } from "../repo/index-file.js";
import { abbreviate } from "../repo/objects.js";
import { changesOf, findForkPoint, isInPlace, planPicks } from "../repo/rebase-plan.js";
import {
  forgetRebase,
  isRebasing,
  type Progress,
  readOrigin,
  readProgress,
  writeProgress,
} from "../repo/rebase-state.js";
import { BRANCHES, headRef, pointRef, readRef, shortName, updateRef, writeRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { resolveCommit } from "../repo/revisions.js";
import { differences, snapshotOf, writeSnapshot } from "../repo/trees.js";
import { commitAt } from "../repo/walk.js";
import { Worktree } from "../repo/worktree.js";
import { requireNotCheckedOut } from "../repo/worktrees.js";
import { switchFiles } from "./checkout.js";
import { applyStash, setAside, storeStash } from "./stash.js";

const ADVICE = `hint: Resolve the conflicts, mark each with "git add" or "git rm", and run "git rebase --continue".
hint: "git rebase --skip" leaves this commit out, and "git rebase --abort" goes back to the start.
`;

export interface RebaseOptions {
  /** The commit whose history is not picked. */
  upstream: string;
  /** The commit to build on, and what the reflog calls it. */
  onto: { oid: string; name: string };
  /** What to rebase, as the user named it. The default is HEAD. */
  branch?: string | undefined;
  /** A ref whose earlier values are not picked either. */
  forkedFrom?: string | undefined;
  /** Puts local changes aside for the time. The default is `rebase.autoStash`. */
  stashes?: boolean | undefined;
  /** How each line of the reflog starts. */
  action?: string;
}

const success = (stdout = ""): Report => ({ stdout, stderr: "", exitCode: 0 });
const failure = (stderr: string): Report => ({ stdout: "", stderr, exitCode: 1 });

/** For `--quiet`. Warnings are still given. */
export function quieted(report: Report): Report {
  const news = /^(Successfully rebased .*|.* is up to date\.)\n/m;
  return { ...report, stdout: report.stdout.replace(news, ""), stderr: report.stderr.replace(news, "") };
}

async function hasUnstaged(tree: Worktree): Promise<boolean> {
  const { index } = tree;
  if (index.conflicts.size > 0 || index.staged().size < index.size) return true;
  return differences(index, await tree.look(index.keys())).length > 0;
}

async function hasStaged({ repo, index }: Worktree): Promise<boolean> {
  return differences(await snapshotOf(repo, await readRef(repo, "HEAD")), index).length > 0;
}

/** Why a rebase cannot start from these files, if it cannot. */
export async function uncommittedWork(tree: Worktree): Promise<string | undefined> {
  if (await hasUnstaged(tree)) return "You have unstaged changes.";
  return (await hasStaged(tree)) ? "Your index contains uncommitted changes." : undefined;
}

async function refuseSettings(repo: Repository): Promise<void> {
  refuseSigning(repo);
  await refuseHooks(repo, ["pre-rebase", "prepare-commit-msg"]);
  for (const key of ["rebase.updateRefs", "rebase.rebaseMerges"]) {
    if (repo.config.get(key)?.endsWith("cousins") || repo.config.boolean(key))
      throw new Error(`${key} is not supported`);
  }
}

/** Brings back what `--autostash` put aside. It stays in the list of stashes unless that goes well. */
async function withStashBack(repo: Repository, stash: string | undefined, report: Report): Promise<Report> {
  if (!stash) return report;
  const merged = await applyStash(repo, stash).catch((error) => {
    if (!(error instanceof Obstructed)) throw error;
  });
  if (merged?.conflicts.size === 0) return { ...report, stderr: `${report.stderr}Applied autostash.\n` };
  await storeStash(repo, stash, "autostash");
  const warning = "Applying autostash resulted in conflicts.\nYour changes are safe in the stash.\n";
  return { ...report, stderr: report.stderr + warning };
}

export async function rebase(repo: Repository, options: RebaseOptions): Promise<Report> {
  const { upstream, onto, branch, forkedFrom, action = "rebase" } = options;
  if (await isRebasing(repo))
    throw new Error('a rebase is already under way. Try "git rebase (--continue | --abort | --skip)"');
  await refuseSettings(repo);
  const current = await headRef(repo);
  const named =
    branch !== undefined && (await readRef(repo, BRANCHES + branch)) ? BRANCHES + branch : undefined;
  const ref = branch === undefined ? current : named;
  if (ref && ref !== current) await requireNotCheckedOut(repo, ref, "cannot rebase branch");
  const head = await resolveCommit(repo, ref ?? branch ?? "HEAD");
  const tree = await Worktree.open(repo);
  const dirt = await uncommittedWork(tree);
  const stashes =
    (options.stashes ?? repo.config.boolean("rebase.autoStash")) && tree.index.conflicts.size === 0;
  if (dirt && !stashes)
    return failure(`error: cannot rebase: ${dirt}\nerror: Please commit or stash them.\n`);
  const stash = dirt && (await setAside(repo, { message: "autostash" }))?.oid;
  const report = success(stash && `Created autostash: ${await abbreviate(repo, stash)}\n`);

  const range = {
    head,
    upstream,
    onto: onto.oid,
    forkPoint: forkedFrom && (await findForkPoint(repo, forkedFrom, head)),
  };
  const moveTo = async (commit: string, target: string, reason: string) => {
    await switchFiles(await Worktree.open(repo), commit);
    await pointRef(repo, "HEAD", target, reason);
  };
  try {
    if (await isInPlace(repo, range)) {
      if (branch !== undefined) await moveTo(head, ref ?? head, `${action}: checkout ${branch}`);
      const name = branch ?? (ref && shortName(ref));
      report.stdout += `${name ? `Current branch ${name}` : "HEAD"} is up to date.\n`;
      return await withStashBack(repo, stash, report);
    }
    const { picks: todo, applied } = await planPicks(repo, range);
    const progress: Progress = { ref, head, onto: onto.oid, stash, done: [], todo };
    // Commits that are already in their place are kept.
    const kept = todo.findIndex(({ parent }, at) => parent[0] !== (todo[at - 1]?.oid ?? onto.oid));
    progress.done = todo.splice(0, kept < 0 ? todo.length : kept);
    const start = progress.done.at(-1)?.oid ?? onto.oid;
    await moveTo(start, start, `${action} (start): checkout ${onto.name}`);
    await writeRef(repo, "ORIG_HEAD", head);
    for (const { oid } of applied)
      report.stderr += `warning: skipped previously applied commit ${await abbreviate(repo, oid)}\n`;
    return await pickAll(repo, progress, report, action);
  } catch (error) {
    if (!(error instanceof Obstructed)) throw error;
    return withStashBack(repo, stash, failure(`${error.explain("checkout")}error: could not detach HEAD\n`));
  }
}

/** Stock git would stop half way. Here the whole call fails, and so changes nothing. */
function refuseObstacles(error: unknown): never {
  if (!(error instanceof Obstructed)) throw error;
  throw new Error(`${error.message}. Move or remove them first: stopping a rebase for that is not supported`);
}

async function pickAll(
  repo: Repository,
  progress: Progress,
  report: Report,
  action: string,
): Promise<Report> {
  const { ref, onto, done, todo } = progress;
  const { committer } = await signatures(repo);
  let head = await commitAt(repo, await resolveCommit(repo, "HEAD"));
  for (const [at, commit] of todo.entries()) {
    const { oid, author, message, parent } = commit;
    done.push(commit);
    await repo.files.remove(repo.own("REBASE_HEAD"));
    await endOperation(repo);
    const tree = await Worktree.open(repo);
    if (parent[0] === head.oid) {
      await switchFiles(tree, oid).catch(refuseObstacles);
      await updateRef(repo, "HEAD", oid, "rebase: fast-forward");
      head = commit;
      continue;
    }
    const merged = await applyCommit(tree, commit).catch(refuseObstacles);
    await writeIndex(repo, tree.index);
    if (merged.conflicts.size > 0) {
      const draft = message + conflictsComment(merged);
      await writeProgress(repo, { ...progress, todo: todo.slice(at + 1) }, draft);
      await repo.files.write(repo.own("MERGE_MSG"), draft);
      await writeRef(repo, "REBASE_HEAD", oid);
      const stderr = `error: could not apply ${await abbreviate(repo, oid)}... ${firstLine(message)}\n${ADVICE}`;
      return { stdout: report.stdout + messagesOf(merged), stderr: report.stderr + stderr, exitCode: 1 };
    }
    const result = await writeSnapshot(repo, tree.index);
    if (result === head.tree && (await changesOf(repo, commit)).length > 0)
      report.stderr += `dropping ${oid} ${firstLine(message)} -- patch contents already upstream\n`;
    else
      head = await commitOnHead(repo, {
        tree: result,
        message,
        author,
        committer,
        action: `${action} (pick)`,
      });
  }
  if (ref) {
    if ((await readRef(repo, ref)) !== progress.head)
      throw new Error(`${ref} has moved since the rebase began, which is not supported`);
    await updateRef(repo, ref, head.oid, `${action} (finish): ${ref} onto ${onto}`);
    await pointRef(repo, "HEAD", ref, `${action} (finish): returning to ${ref}`);
  }
  await forgetRebase(repo);
  report.stderr += `Successfully rebased and updated ${ref ?? "detached HEAD"}.\n`;
  return withStashBack(repo, progress.stash, report);
}

/** Commits what is staged as the commit that it stopped at, and picks the rest. */
export async function continueRebase(repo: Repository): Promise<Report> {
  const progress = await readProgress(repo);
  await refuseSettings(repo);
  const tree = await Worktree.open(repo);
  if (await hasUnstaged(tree)) {
    const unmerged = Array.from(tree.index.conflicts.keys(), (path) => `${path}: needs merge\n`).join("");
    const stdout = `${unmerged}You must edit all merge conflicts and then\nmark them as resolved using git add\n`;
    return { ...failure(""), stdout };
  }
  const report = success();
  if (await hasStaged(tree)) {
    const [stopped, message] = [progress.done.at(-1), cleanMessage(progress.message, "#")];
    if (!stopped || !message)
      return failure("error: you have staged changes, and no message to commit them with\n");
    const { committer } = await signatures(repo);
    const fields = {
      tree: await writeSnapshot(repo, tree.index),
      message,
      author: stopped.author,
      committer,
    };
    report.stdout = await commitSummary(
      repo,
      await commitOnHead(repo, { ...fields, action: "rebase (continue)" }),
    );
  }
  await endOperation(repo);
  return pickAll(repo, progress, report, "rebase");
}

export async function skipCommit(repo: Repository): Promise<Report> {
  await readProgress(repo);
  await switchFiles(await Worktree.open(repo), await readRef(repo, "HEAD"), true);
  return continueRebase(repo);
}

export async function abortRebase(repo: Repository): Promise<Report> {
  const { ref, head, stash } = await readOrigin(repo);
  await switchFiles(await Worktree.open(repo), head, true);
  const reason = `rebase (abort): returning to ${ref ?? head}`;
  if (ref) await updateRef(repo, ref, head, reason);
  await pointRef(repo, "HEAD", ref ?? head, reason);
  await endOperation(repo);
  await repo.files.remove(repo.own("REBASE_HEAD"));
  await forgetRebase(repo);
  return withStashBack(repo, stash, success());
}
