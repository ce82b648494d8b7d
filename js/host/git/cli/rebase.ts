import { UsageError } from "../../base/command-line.js";
import { abortRebase, continueRebase, quieted, rebase, skipCommit } from "../commands/rebase.js";
import type { Report } from "../repo/apply-merge.js";
import { headRef, shortName } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { findRefName, resolveCommit } from "../repo/revisions.js";
import { upstreamOf } from "../repo/upstream.js";
import type { Arguments } from "./arguments.js";
import { type Commands, Refusal } from "./command.js";

const STEPS = { "--continue": continueRebase, "--skip": skipCommit, "--abort": abortRebase };

const OPTIONS = ["--onto", "--fork-point", "--no-fork-point", "--autostash", "--no-autostash", "--quiet"];

async function defaultUpstream(repo: Repository): Promise<string> {
  const ref = await headRef(repo);
  const upstream = ref && (await upstreamOf(repo, shortName(ref)))?.ref;
  if (upstream) return upstream;
  const cause = ref
    ? "There is no tracking information for the current branch."
    : "You are not currently on a branch.";
  throw new Refusal(1, `${cause}\nPlease specify which branch you want to rebase against.`);
}

async function start(repo: Repository, args: Arguments): Promise<Report> {
  const [typed, branch] = args.operands([], 2);
  const name = typed === "-" ? "@{-1}" : (typed ?? (await defaultUpstream(repo)));
  const upstream = await resolveCommit(repo, name);
  const ontoName = args.value("--onto") ?? name;
  const onto = { name: ontoName, oid: await resolveCommit(repo, ontoName) };
  const usesForkPoint =
    args.toggle("fork-point") ?? repo.config.boolean("rebase.forkPoint") ?? typed === undefined;
  return rebase(repo, {
    upstream,
    onto,
    branch,
    stashes: args.toggle("autostash"),
    forkedFrom: usesForkPoint ? await findRefName(repo, name) : undefined,
  });
}

export const rebaseCommands: Commands = {
  rebase: {
    usage:
      "[-q] [--onto <newbase>] [--[no-]fork-point] [--[no-]autostash] [<upstream> [<branch>]] | --continue | --skip | --abort",
    flags: [
      "--onto=",
      "--fork-point",
      "--no-fork-point",
      "--autostash",
      "--no-autostash",
      "-q|--quiet",
      ...Object.keys(STEPS),
    ],
    async run({ call, args }) {
      const repo = await Repository.open(call);
      const step = args.oneOf(...(Object.keys(STEPS) as (keyof typeof STEPS)[]));
      if (step && args.words.length + args.given(...OPTIONS).length > 0)
        throw new UsageError(`${step} takes no other arguments`);
      const report = await (step ? STEPS[step](repo) : start(repo, args));
      return args.has("--quiet") ? quieted(report) : report;
    },
  },
};
