// checkout and switch.

import { posix } from "node:path";
import { freeBranchRef, planBranch } from "../commands/branches.js";
import {
  checkOutPaths,
  type Destination,
  guessRemoteBranch,
  startUnborn,
  switchTo,
} from "../commands/checkout.js";
import { PathspecNotFoundError } from "../errors.js";
import { firstLine } from "../repo/apply-merge.js";
import { changesBetween, statusOf } from "../repo/changes.js";
import { Obstructed, restore } from "../repo/checkout.js";
import { readIndex, stage, writeIndex } from "../repo/index-file.js";
import { abbreviate, readCommit } from "../repo/objects.js";
import { Pathspec } from "../repo/paths.js";
import { pathQuoter } from "../repo/quote.js";
import { BRANCHES, headRef, readRef, shortName } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { findRefName, findRevision, resolveCommit } from "../repo/revisions.js";
import { lines } from "../repo/text.js";
import { type Entry, isSame, snapshotOf } from "../repo/trees.js";
import { Worktree } from "../repo/worktree.js";
import type { Arguments } from "./arguments.js";
import { expandedBranch } from "./branch.js";
import { type Commands, type Invocation, Refusal } from "./command.js";
import { describeHead, trackingLines } from "./status-head.js";

const SHARED_FLAGS = [
  "-q|--quiet",
  "-d|--detach",
  "--orphan=",
  "-t|--track",
  "--no-track",
  "--guess",
  "--no-guess",
];
const OPERATIONS = {
  MERGE_HEAD: "merging",
  "rebase-merge": "rebasing",
  "rebase-apply": "rebasing",
  CHERRY_PICK_HEAD: "cherry-picking",
  REVERT_HEAD: "reverting",
  "sequencer/todo": "cherry-picking or reverting",
};

interface Request {
  command: "checkout" | "switch";
  revision: string | undefined;
  /** The branch to make, and whether it may exist already. */
  newBranch: string | undefined;
  resets: boolean;
}

const withoutDash = (repo: Repository, word: string) => expandedBranch(repo, word === "-" ? "@{-1}" : word);

async function guess(repo: Repository, args: Arguments, name: string): Promise<string | undefined> {
  const mayGuess = args.toggle("guess") ?? repo.config.boolean("checkout.guess") ?? true;
  const isPlain =
    args.given("-b", "-B", "--create", "--force-create", "--detach", "--orphan", "--track", "--no-track")
      .length === 0;
  return mayGuess && isPlain && !(await findRevision(repo, name)) ? guessRemoteBranch(repo, name) : undefined;
}

async function destinationOf(repo: Repository, args: Arguments, request: Request): Promise<Destination> {
  const { command, revision, newBranch, resets } = request;
  const name = revision ?? "HEAD";
  const guessed = revision && (await guess(repo, args, revision));
  if (revision && !guessed && !(await findRevision(repo, revision)))
    throw new Error(`invalid reference: ${revision}`);
  const orphan = args.value("--orphan");
  if (orphan !== undefined) {
    if (command === "switch" && revision) throw new Error("'--orphan' cannot take <start-point>");
    const commit =
      command === "switch"
        ? undefined
        : revision
          ? await resolveCommit(repo, name)
          : await readRef(repo, "HEAD");
    return { ref: await freeBranchRef(repo, orphan), commit, name: orphan };
  }
  if (guessed || newBranch !== undefined) {
    const [start, track] = guessed ? [guessed, true] : [name, args.toggle("track")];
    const create = await planBranch(repo, {
      name: newBranch ?? name,
      start,
      track,
      force: resets,
      isCheckedOut: true,
    });
    const keepsFiles =
      !revision && (command === "switch" || !(resets || args.has("--quiet") || args.has("--force")));
    return { ...create, create, keepsFiles };
  }
  const branch = name.includes("@{") ? shortName((await findRefName(repo, name)) ?? name) : name;
  const tip = await readRef(repo, BRANCHES + branch);
  const commit = tip ?? (await resolveCommit(repo, name));
  if (args.has("--detach")) return { commit, name, keepsFiles: command === "switch" && !revision };
  if (tip) return { ref: BRANCHES + branch, commit, name: branch };
  if (command === "switch")
    throw new Error(
      revision ? `a branch is expected, got '${name}': give --detach` : "missing branch or commit argument",
    );
  return { commit, name, stays: name === "HEAD" || name === "@" };
}

/** What `git diff-index --name-status HEAD` would print. */
async function localChanges(repo: Repository, commit: string): Promise<string> {
  const tree = await Worktree.open(repo);
  const [committed, files, quote] = [
    await snapshotOf(repo, commit),
    await tree.look(tree.index.keys()),
    pathQuoter(repo),
  ];
  // A file that is back as it was committed still counts, while something else is staged.
  for (const [path, entry] of tree.index)
    if (isSame(files.get(path), committed.get(path)) && files.has(path)) files.set(path, entry);
  return lines(
    changesBetween(committed, files).map((change) => `${statusOf(change)}\t${quote(change.path)}`),
  );
}

async function announcement(
  repo: Repository,
  { ref, commit, name, create, stays }: Destination,
  from: string | undefined,
) {
  if (stays) return "";
  if (!ref) {
    const { oid, message } = await readCommit(repo, commit as string);
    return `HEAD is now at ${await abbreviate(repo, oid)} ${firstLine(message)}\n`;
  }
  if (ref === from) return `${create ? "Reset branch" : "Already on"} '${name}'\n`;
  const isNew = create ? !create.exists : !(await readRef(repo, ref));
  return `Switched to ${isNew ? "a new " : create ? "and reset " : ""}branch '${name}'\n`;
}

/** `more` is printed after the unmerged paths. */
export async function requireResolved(repo: Repository, more = ""): Promise<void> {
  const unmerged = Array.from((await readIndex(repo)).conflicts.keys(), (path) => `${path}: needs merge`);
  if (unmerged.length > 0)
    throw new Refusal(1, "error: you need to resolve your current index first", lines(unmerged) + more);
}

async function changeBranch(repo: Repository, args: Arguments, request: Request) {
  const isQuiet = args.has("--quiet");
  const given = args
    .given("-b", "-B", "--create", "--force-create", "--orphan", "--detach")
    .map(({ name }) => name);
  if (new Set(given).size > 1) throw new Error(`${given.join(" and ")} cannot be used together`);
  if (args.toggle("track") !== undefined && request.newBranch === undefined) {
    request.newBranch = /^(?:refs\/)?(?:remotes\/)?[^/]*\/(.+)/.exec(request.revision ?? "")?.[1];
    if (given.length > 0 || !request.newBranch)
      throw new Error("--track needs a new branch's name, or a remote's branch");
  }
  const [from, head] = [await headRef(repo), await readRef(repo, "HEAD")];
  if (!head && !request.revision && request.newBranch !== undefined && !repo.isBare) {
    await startUnborn(repo, request.newBranch, request.resets);
    return { stderr: isQuiet ? "" : `Switched to a new branch '${request.newBranch}'\n` };
  }
  const to = { ...(await destinationOf(repo, args, request)), force: args.has("--force") };
  if (!to.force && !to.keepsFiles) await requireResolved(repo);
  const tracking = await switchTo(repo, to).catch((error) => {
    throw error instanceof Obstructed ? new Refusal(1, error.explain("checkout")) : error;
  });
  if (isQuiet) return "";
  const changes = to.force || to.keepsFiles || !to.commit ? "" : await localChanges(repo, to.commit);
  const { upstream } = await describeHead(repo);
  const standing = upstream && (!tracking || to.create?.exists) ? lines(trackingLines(upstream)) : "";
  const left =
    !from && head && head !== to.commit ? `Previous HEAD position was ${await abbreviate(repo, head)}\n` : "";
  return { stdout: changes + tracking + standing, stderr: left + (await announcement(repo, to, from)) };
}

async function checkOutStaged(repo: Repository, args: Arguments, spec: Pathspec): Promise<void> {
  const tree = await Worktree.open(repo);
  const { index } = tree;
  const paths = spec.select(index.paths()).filter((path) => !index.get(path)?.isSkipped);
  const [unmatched] = spec.unmatched(paths);
  if (unmatched) throw new PathspecNotFoundError(unmatched.spelling);
  const side = args.last("--ours", "--theirs")?.name;
  const [conflicts, wanted] = [new Map(index.conflicts), new Map<string, Entry>()];
  for (const path of paths) {
    const entry = index.get(path) ?? (side && conflicts.get(path)?.[side === "--ours" ? 1 : 2]);
    if (entry) wanted.set(path, entry);
    else if (side) throw new Refusal(1, `error: path '${path}' does not have ${side.slice(2, -1)} version`);
    else if (!args.has("--force")) throw new Refusal(1, `error: path '${path}' is unmerged`);
  }
  await restore(tree, wanted, [...wanted.keys()]);
  // Only the files change.
  for (const [path, entry] of wanted)
    if (entry.isIntended || conflicts.has(path)) stage(index, path, entry.isIntended ? entry : undefined);
  for (const [path, conflict] of conflicts) index.conflicts.set(path, conflict);
  await writeIndex(repo, index);
}

/** Without a `--`, the first word is a revision if it can be one. */
async function splitWords(repo: Repository, { args, place }: Invocation) {
  const [word, ...rest] = args.before;
  const first = word && (await withoutDash(repo, word));
  if (args.after) {
    if (rest.length > 0) throw new Error(`only one reference expected, ${args.before.length} given.`);
    return { revision: first, paths: args.after };
  }
  if (!first) return { revision: undefined, paths: args.before };
  const isFile = async () => (await repo.files.lstat(posix.resolve(place.cwd, first))) !== undefined;
  if (await findRevision(repo, first)) {
    if (rest.length > 0 && (await isFile()))
      throw new Error(`ambiguous argument '${first}': both revision and filename`);
    return { revision: first, paths: rest };
  }
  if (rest.length > 0 || !(await guess(repo, args, first)))
    return { revision: undefined, paths: args.before };
  if (await isFile())
    throw new Error(
      `'${first}' could be both a local file and a tracking branch. Please use -- to disambiguate`,
    );
  return { revision: first, paths: [] };
}

export const checkoutCommands: Commands = {
  checkout: {
    usage:
      "[-q] [-f] [--detach] [--[no-]guess] [<branch> | <commit> | -] | (-b | -B | --orphan) <name> [--[no-]track] [<start>]" +
      " | --track <remote>/<branch> | [-f] [--ours | --theirs | <revision>] [--] <pathspec>...",
    flags: [...SHARED_FLAGS, "-f|--force", "-b=", "-B=", "--ours", "--theirs"],
    async run(invocation) {
      const { call, args, place } = invocation;
      const repo = await Repository.open(call);
      const { revision, paths } = await splitWords(repo, invocation);
      const side = args.last("--ours", "--theirs")?.name;
      if (side && (revision || paths.length === 0))
        throw new Error(`'${side}' is only for checking paths out of the index`);
      if (paths.length === 0) {
        const newBranch = args.value("-b") ?? args.value("-B");
        return changeBranch(repo, args, { command: "checkout", revision, newBranch, resets: args.has("-B") });
      }
      const [option] = args.given("-b", "-B", "--orphan", "--detach", "--track", "--no-track");
      if (option) throw new Error(`'${paths[0]}' is not a commit, and ${option.name} takes no paths`);
      const spec = Pathspec.typed(place, paths);
      await (revision ? checkOutPaths(repo, revision, spec) : checkOutStaged(repo, args, spec)).catch(
        (error) => {
          throw error instanceof PathspecNotFoundError
            ? new Refusal(1, `error: pathspec '${error.path}' did not match any file(s) known to git`)
            : error;
        },
      );
    },
  },

  switch: {
    usage:
      "[-q] [-f] [--[no-]guess] (<branch> | -) | --detach [<commit>] | (-c | -C) <name> [--[no-]track] [<start>]" +
      " | --track <remote>/<branch> | --orphan <name>",
    flags: [...SHARED_FLAGS, "-f|--discard-changes|--force", "-c|--create=", "-C|--force-create="],
    async run({ call, args }) {
      const repo = await Repository.open(call);
      const [word, extra] = args.words;
      if (extra !== undefined) throw new Error("only one reference expected");
      for (const [name, doing] of Object.entries(OPERATIONS)) {
        if (await repo.files.lstat(repo.own(name))) throw new Error(`cannot switch branch while ${doing}`);
      }
      if (word === "") throw new Error("invalid reference: ");
      const newBranch = args.value("--create") ?? args.value("--force-create");
      const revision = word && (await withoutDash(repo, word));
      return changeBranch(repo, args, {
        command: "switch",
        revision,
        newBranch,
        resets: args.has("--force-create"),
      });
    },
  },
};
