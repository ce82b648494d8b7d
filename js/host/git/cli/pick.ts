// cherry-pick and revert.

import { inBatches } from "../../base/batches.js";
import { UsageError } from "../../base/command-line.js";
import type { GitCommit } from "../../workspace/clients/git.js";
import { abandonOperation } from "../commands/merge.js";
import {
  applyCommit,
  conflictsComment,
  firstLine,
  messagesOf,
  type Report,
  requireNoConflicts,
  requireNothingStaged,
} from "../repo/apply-merge.js";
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
import { abbreviate, readCommit } from "../repo/objects.js";
import { readRef, writeRef } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { forgetSeries, readSeries, type Series, writeSeries } from "../repo/sequencer.js";
import { differences, snapshotOf, writeSnapshot } from "../repo/trees.js";
import { listCommits } from "../repo/walk.js";
import { Worktree } from "../repo/worktree.js";
import type { Arguments } from "./arguments.js";
import type { Command, Commands, Invocation, Place } from "./command.js";
import { withTrailer } from "./commit-message.js";
import { concludeOperation, favorOf, STRATEGY_FLAGS, statusText } from "./merge.js";
import { findNamed } from "./revision-words.js";

type Action = Series["action"];

const COMMAND = { pick: "cherry-pick", revert: "revert" };
const STOPPED_AT = { pick: "CHERRY_PICK_HEAD", revert: "REVERT_HEAD" };

const nextSteps = (action: Action) =>
  `hint: Run "git ${COMMAND[action]}" with --continue when that is settled, or with --skip or --abort.\n`;

class NoSuchParent extends Error {}

function parentFor({ oid, parent }: GitCommit, mainline: string | undefined): string | undefined {
  if (parent.length > 1 && !mainline)
    throw new NoSuchParent(`commit ${oid} is a merge but no -m option was given.`);
  if (parent.length > 0 && Number(mainline) > parent.length)
    throw new NoSuchParent(`commit ${oid} does not have parent ${mainline}`);
  return parent[Number(mainline ?? 1) - 1];
}

function revertMessage(commit: GitCommit, parent: string | undefined): string {
  const subject = firstLine(commit.message);
  const title = /^Revert "(?!Revert ")/.test(subject)
    ? subject.replace("Revert", "Reapply")
    : `Revert "${subject}"`;
  const side = commit.parent.length > 1 ? `, reversing\nchanges made to ${parent}` : "";
  return `${title}\n\nThis reverts commit ${commit.oid}${side}.\n`;
}

async function messageFor(repo: Repository, commit: GitCommit, { action, options }: Series): Promise<string> {
  let message =
    action === "revert"
      ? revertMessage(commit, parentFor(commit, options.mainline))
      : commit.message.replace(/^\s*\n/, "");
  if (options["record-origin"])
    message = withTrailer(message, `(cherry picked from commit ${commit.oid})`, "#");
  if (!options.signoff) return message;
  const { name, email } = (await signatures(repo)).committer;
  return withTrailer(message, `Signed-off-by: ${name} <${email}>`, "#");
}

async function pickOne(repo: Repository, place: Place, commit: GitCommit, series: Series): Promise<Report> {
  const { action, options } = series;
  const tree = await Worktree.open(repo);
  const head = await snapshotOf(repo, await readRef(repo, "HEAD"));
  requireNoConflicts(tree, action === "pick" ? "Cherry-picking" : "Reverting");
  if (await readRef(repo, "MERGE_HEAD"))
    throw new Error("You have not concluded your merge (MERGE_HEAD exists).");
  if (!options["no-commit"]) requireNothingStaged(tree, head);
  const parent = parentFor(commit, options.mainline);
  const favor = options["strategy-option"] as "ours" | "theirs" | undefined;
  const merged = await applyCommit(tree, commit, { parent, reverts: action === "revert", favor });
  await writeIndex(repo, tree.index);
  const [message, stdout] = [await messageFor(repo, commit, series), messagesOf(merged)];
  const stop = async (isMarked: boolean) => {
    await repo.files.write(repo.own("MERGE_MSG"), message + conflictsComment(merged));
    if (isMarked) await writeRef(repo, STOPPED_AT[action], commit.oid);
  };

  if (merged.conflicts.size > 0 || options["no-commit"]) {
    await stop(action === "revert" || !options["no-commit"]);
    if (merged.conflicts.size === 0) return { stdout, stderr: "", exitCode: 0 };
    const what = `${action === "pick" ? "apply" : "revert"} ${await abbreviate(repo, commit.oid)}... ${firstLine(commit.message)}`;
    return { stdout, stderr: `error: could not ${what}\n${nextSteps(action)}`, exitCode: 1 };
  }
  if (differences(head, merged.files).length === 0) {
    const wasEmpty =
      differences(await snapshotOf(repo, commit.parent[0]), await snapshotOf(repo, commit.oid)).length === 0;
    if (!wasEmpty && options["drop-redundant-commits"])
      return { stdout, stderr: `dropping ${commit.oid} -- patch contents already upstream\n`, exitCode: 0 };
    if (!options[wasEmpty ? "allow-empty" : "keep-redundant-commits"]) {
      await stop(action === "pick");
      const stderr = action === "pick" ? `The previous cherry-pick is now empty.\n${nextSteps(action)}` : "";
      return { stdout: stdout + (await statusText(repo, place, "commit")), stderr, exitCode: 1 };
    }
  }
  refuseSigning(repo);
  await refuseHooks(repo, ["prepare-commit-msg"]);
  const { author, committer } = await signatures(repo);
  const made = await commitOnHead(repo, {
    tree: await writeSnapshot(repo, merged.files),
    message: options.signoff || options["record-origin"] ? cleanMessage(message) : message,
    author: action === "pick" ? commit.author : author,
    committer,
    action: COMMAND[action],
  });
  return { stdout: stdout + (await commitSummary(repo, made, true)), stderr: "", exitCode: 0 };
}

async function pickAll(repo: Repository, place: Place, series: Series, stdout = ""): Promise<Report> {
  const all = { stdout, stderr: "", exitCode: 0 };
  for (const [at, commit] of series.commits.entries()) {
    // As in git, the commits that were made so far stay.
    const report = await pickOne(repo, place, commit, series).catch((error) => {
      if (!(error instanceof Obstructed || error instanceof NoSuchParent)) throw error;
      return { stdout: "", stderr: `error: ${error.message}\n${nextSteps(series.action)}`, exitCode: 128 };
    });
    all.stdout += report.stdout;
    all.stderr += report.stderr;
    if (report.exitCode === 0) continue;
    await writeSeries(repo, { ...series, commits: series.commits.slice(at) });
    return { ...all, exitCode: report.exitCode };
  }
  await forgetSeries(repo);
  return all;
}

function optionsOf(args: Arguments): Series["options"] {
  const empty = args.has("--keep-redundant-commits") ? "keep" : (args.value("--empty") ?? "stop");
  if (!["stop", "drop", "keep"].includes(empty))
    throw new UsageError(`invalid value for '--empty': '${empty}'`);
  const on = (isOn: boolean) => (isOn ? "true" : undefined);
  return {
    "no-commit": on(args.has("--no-commit")),
    "allow-empty": on(args.has("--allow-empty") || empty === "keep"),
    "drop-redundant-commits": on(empty === "drop"),
    "keep-redundant-commits": on(empty === "keep"),
    signoff: on(args.has("--signoff")),
    "record-origin": on(args.has("-x")),
    mainline: args.integer("--mainline", 1)?.toString(),
    "strategy-option": favorOf(args),
  };
}

async function begin(repo: Repository, place: Place, args: Arguments, action: Action): Promise<Report> {
  const found = await inBatches(args.several("<commit>"), async (word) => {
    const named = await findNamed(repo, word === "-" ? "@{-1}" : word, place.cwd);
    if (!named) throw new Error(`bad revision '${word}'`);
    return inBatches(named, async ({ oid, isExcluded }) => ({
      commit: await readCommit(repo, oid),
      isExcluded,
    }));
  });
  const named = found.flat();
  const oidsOf = (excluded: boolean) =>
    named.filter(({ isExcluded = false }) => isExcluded === excluded).map(({ commit }) => commit.oid);
  let commits = [...new Map(named.map(({ commit }) => [commit.oid, commit])).values()];
  if (oidsOf(true).length > 0) {
    commits = await listCommits(repo, oidsOf(false), { exclude: oidsOf(true) });
    if (action === "pick") commits.reverse();
  }
  if (!commits[0]) throw new Error("empty commit set passed");
  const series = { action, commits, options: optionsOf(args), start: await readRef(repo, "HEAD") };
  if (named.length === 1) return pickOne(repo, place, commits[0], series);
  const other = await readSeries(repo);
  if (other) throw new Error(`${COMMAND[other.action]} is already in progress`);
  if (!series.start)
    throw new Error(`a series cannot begin on a branch without commits: ${COMMAND[action]} one first`);
  return pickAll(repo, place, series);
}

async function resume(
  repo: Repository,
  invocation: Invocation,
  action: Action,
  step: string,
): Promise<Report | string> {
  const series = await readSeries(repo);
  const stoppedIn = (await readRef(repo, STOPPED_AT.pick))
    ? "pick"
    : (await readRef(repo, STOPPED_AT.revert)) && "revert";
  if (step === "--quit") {
    await forgetSeries(repo);
    await endOperation(repo);
    return "";
  }
  if (!series && !stoppedIn) throw new Error("no cherry-pick or revert in progress");
  if (step === "--abort") {
    if (!series?.hasMoved) await abandonOperation(repo, series?.start ?? (await readRef(repo, "HEAD")));
    await forgetSeries(repo);
    return {
      stdout: "",
      stderr: series?.hasMoved
        ? "warning: You seem to have moved HEAD. Not rewinding, check your HEAD!\n"
        : "",
      exitCode: 0,
    };
  }
  if ((series?.action ?? (step === "--skip" ? stoppedIn : action)) !== action)
    throw new Error(`no ${COMMAND[action]} in progress`);
  let stdout = "";
  if (step === "--skip") {
    if (!stoppedIn && series?.hasMoved) throw new Error("there is nothing to skip: try --continue");
    await abandonOperation(repo, await readRef(repo, "HEAD"));
  } else if (stoppedIn) stdout = await concludeOperation(invocation);
  if (!series) return stdout;
  requireNothingStaged(await Worktree.open(repo), await snapshotOf(repo, await readRef(repo, "HEAD")));
  return pickAll(repo, invocation.place, { ...series, commits: series.commits.slice(1) }, stdout);
}

const STEPS = ["--continue", "--skip", "--abort", "--quit"];

function command(action: Action, usage: string, ownFlags: string[]): Command {
  const flags = ["-n|--no-commit", "-m|--mainline=", "-s|--signoff", ...STRATEGY_FLAGS, ...ownFlags];
  return {
    usage: `[-n] [-m <parent>] [-s] [--no-edit] [-X ours | -X theirs] ${usage}<commit>... | ${STEPS.join(" | ")}`,
    flags: [...flags, "--no-edit", ...STEPS],
    async run(invocation) {
      const { call, args, place } = invocation;
      const repo = await Repository.open(call);
      const step = args.oneOf(...STEPS);
      if (!step) return begin(repo, place, args, action);
      args.operands([]);
      const option = Object.entries(optionsOf(args)).find(([, value]) => value)?.[0];
      if (option) throw new Error(`the option ${option} cannot be used with ${step}`);
      return resume(repo, invocation, action, step);
    },
  };
}

export const pickCommands: Commands = {
  "cherry-pick": command("pick", "[-x] [--allow-empty] [--empty=(stop|drop|keep)] ", [
    "-x",
    "--allow-empty",
    "--empty=",
    "--keep-redundant-commits",
  ]),
  revert: command("revert", "", []),
};
