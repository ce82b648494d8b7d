import { UsageError } from "../../base/command-line.js";
import { abandonOperation, forgetMerge, mergeIntoHead, requireNoOperation } from "../commands/merge.js";
import { mergeTitle, proposeMerge } from "../commands/merge-message.js";
import { requireNoConflicts } from "../repo/apply-merge.js";
import { readCommit } from "../repo/objects.js";
import { headRef, readRef, shortName } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { findRevision, peelTo } from "../repo/revisions.js";
import { upstreamOf } from "../repo/upstream.js";
import { Worktree } from "../repo/worktree.js";
import { Arguments } from "./arguments.js";
import { type Command, type Commands, type Invocation, type Place, Refusal } from "./command.js";
import { commitCommands } from "./commit.js";
import { givenText } from "./commit-message.js";
import { reportOn } from "./status.js";
import { longStatus } from "./status-long.js";

export const STRATEGY_FLAGS = ["-X|--strategy-option=", "--strategy="];

export function favorOf(args: Arguments): "ours" | "theirs" | undefined {
  const strategy = args.values("--strategy").find((name) => name !== "ort");
  if (strategy !== undefined) throw new UsageError(`the strategy '${strategy}' is not supported`);
  const other = args.values("--strategy-option").find((name) => name !== "ours" && name !== "theirs");
  if (other !== undefined) throw new UsageError(`-X ${other} is not supported`);
  return args.value("--strategy-option") as "ours" | "theirs" | undefined;
}

/** What `git status` prints, or what `git commit` does when it has nothing to commit. */
export async function statusText(repo: Repository, place: Place, refusedBy?: "commit"): Promise<string> {
  return longStatus(await reportOn(await Worktree.open(repo), { place, refusedBy }));
}

/** Commits the merge, cherry-pick or revert that had stopped, with the message that was proposed. */
export async function concludeOperation(invocation: Invocation): Promise<string> {
  const commit = commitCommands.commit as Command;
  const args = new Arguments(["--no-edit", "--cleanup=strip"], commit.flags ?? []);
  return (await commit.run({ ...invocation, args })) as string;
}

async function defaultSource(repo: Repository): Promise<string> {
  const branch = await headRef(repo);
  const ref = branch && (await upstreamOf(repo, shortName(branch)))?.ref;
  if (!ref || repo.config.boolean("merge.defaultToUpstream") === false)
    throw new Error("No commit specified, and the current branch has no upstream.");
  return ref;
}

async function sourceOf(repo: Repository, name: string) {
  if (name === "FETCH_HEAD") {
    const [first, second] = (await repo.files.readText(repo.own(name))).matchAll(
      /^([0-9a-f]{40})\t\t(.*)$/gm,
    );
    const [, oid, description = ""] = first ?? [];
    if (!oid || second) throw new Error("FETCH_HEAD must name exactly one branch to merge");
    const message = await mergeTitle(repo, description.replace(/ of \.$/, ""));
    return { theirs: (await readCommit(repo, oid)).oid, label: oid, message, isStrayTag: false };
  }
  const oid = await findRevision(repo, name);
  const theirs = oid && (await peelTo(repo, oid, "commit"));
  if (!theirs) throw new Refusal(1, `merge: ${name} - not something we can merge`);
  return { theirs, label: name, ...(await proposeMerge(repo, name)) };
}

async function resume(repo: Repository, invocation: Invocation, step: string): Promise<string> {
  if (step !== "--quit" && !(await readRef(repo, "MERGE_HEAD")))
    throw new Error("There is no merge in progress (MERGE_HEAD missing).");
  if (step === "--continue") return concludeOperation(invocation);
  await (step === "--abort" ? abandonOperation(repo) : forgetMerge(repo));
  return "";
}

const STEPS = ["--continue", "--abort", "--quit"];
const OPTIONS = [
  ...[
    "--ff",
    "--no-ff",
    "--ff-only",
    "--squash",
    "--no-squash",
    "--commit",
    "--no-commit",
    "--no-edit",
    "--no-verify",
  ],
  ...["-m|--message=", "-F|--file=", "-q|--quiet", "--stat", "-n|--no-stat", "--allow-unrelated-histories"],
  ...["-X|--strategy-option=", "-s|--strategy="],
];

export const mergeCommands: Commands = {
  merge: {
    usage:
      "[--ff | --no-ff | --ff-only] [--squash] [--no-commit] [-m <message> | -F <file>] [--no-edit] [--no-verify] [-q] [--no-stat] " +
      `[-X ours | -X theirs] [--allow-unrelated-histories] [<commit>] | ${STEPS.join(" | ")}`,
    flags: [...OPTIONS, ...STEPS],
    async run(invocation) {
      const { call, args } = invocation;
      const repo = await Repository.open(call);
      const step = args.oneOf(...STEPS);
      if (step) {
        const names = OPTIONS.map((flag) => flag.replace(/.*\||=/g, ""));
        if (args.words.length + args.given(...names).length > 0)
          throw new UsageError(`${step} expects no arguments`);
        return resume(repo, invocation, step);
      }
      if (args.words.length > 1) throw new Error("merging several commits at once is not supported");
      const squash = args.toggle("squash");
      if (squash && args.toggle("commit"))
        throw new Error("options '--squash' and '--commit.' cannot be used together");
      requireNoConflicts(await Worktree.open(repo), "Merging");
      await requireNoOperation(repo);
      const word = args.words[0] ?? (await defaultSource(repo));
      const { isStrayTag, ...source } = await sourceOf(repo, word === "-" ? "@{-1}" : word);
      const [message, style] = [
        await givenText(repo, invocation),
        args.last("--ff", "--no-ff", "--ff-only")?.name,
      ];
      return mergeIntoHead(repo, {
        ...source,
        action: `merge ${source.label}`,
        message: message?.replace(/\n$/, "") ?? source.message,
        hasOwnMessage: message !== undefined,
        fastForward: style === "--ff-only" ? "only" : isStrayTag && !squash ? false : args.toggle("ff"),
        squash,
        noCommit: args.toggle("commit") === false,
        noVerify: args.has("--no-verify"),
        allowUnrelated: args.has("--allow-unrelated-histories"),
        quiet: args.has("--quiet"),
        stat: args.toggle("stat"),
        favor: favorOf(args),
      });
    },
  },
};
