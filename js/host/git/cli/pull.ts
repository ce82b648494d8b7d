import { mergeIntoHead, requireNoOperation } from "../commands/merge.js";
import { mergeTitle } from "../commands/merge-message.js";
import { quieted, rebase, uncommittedWork } from "../commands/rebase.js";
import { describeFetched } from "../remote/fetch.js";
import { currentBranch } from "../remote/remotes.js";
import { type Report, requireNoConflicts } from "../repo/apply-merge.js";
import { booleanOf } from "../repo/config.js";
import { readCommit } from "../repo/objects.js";
import { BRANCHES, readRef } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { trackingRef, upstreamOf } from "../repo/upstream.js";
import { mergeBases } from "../repo/walk.js";
import { Worktree } from "../repo/worktree.js";
import type { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";
import { actionOf, FETCH_FLAGS, FETCH_USAGE, fetchAsTyped } from "./fetch.js";

const DIVERGENT = `hint: The branches have diverged. Give --no-rebase to merge them, or --rebase, or set pull.rebase.
fatal: Need to specify how to reconcile divergent branches.`;

/** `undefined` where nothing says. */
function reconciliation({ config }: Repository, args: Arguments, branch: string | undefined) {
  const typed = args.toggle("rebase");
  const setting = config.get(`branch.${branch}.rebase`) ?? config.get("pull.rebase");
  const mode = typed === undefined ? setting : typed ? (args.value("--rebase") ?? "true") : "false";
  if (/^(merges|interactive|m|i)$/.test(mode ?? "")) throw new Error(`--rebase=${mode} is not supported`);
  const rebases = mode === undefined ? undefined : booleanOf("pull.rebase", mode);
  const flag = args.oneOf("--ff", "--no-ff", "--ff-only");
  if (flag) return { rebases, fastForward: flag === "--ff-only" ? ("only" as const) : flag === "--ff" };
  if (config.get("pull.ff") !== "only") return { rebases, fastForward: config.boolean("pull.ff") };
  return { rebases, fastForward: typed === undefined ? ("only" as const) : true };
}

function whyNothing({ config }: Repository, args: Arguments, branch: string | undefined): string {
  const [remote, refspec] = args.words;
  const merge = config.get(`branch.${branch}.merge`);
  if (refspec) return "None of the fetched refs can be merged.";
  if (!branch) return "You are not currently on a branch. Name one: git pull <remote> <branch>";
  if (!merge)
    return "There is no tracking information for the current branch. Name one: git pull <remote> <branch>";
  if (remote && remote !== config.get(`branch.${branch}.remote`))
    return `'${remote}' is not the branch's remote, so name a branch too.`;
  return `The branch's upstream is '${merge}', but no such ref was fetched.`;
}

/** The remote-tracking branch of what is pulled. */
async function pulledRef(repo: Repository, args: Arguments, branch: string | undefined) {
  const [remote = "", name] = args.words;
  if (name) return trackingRef(repo, remote, BRANCHES + name);
  return branch && (await upstreamOf(repo, branch))?.ref;
}

export const pullCommands: Commands = {
  pull: {
    usage: `[--rebase [--[no-]autostash] | --no-rebase] [--ff | --ff-only | --no-ff] [--no-edit] [--no-commit] [--squash] [--no-stat] [--allow-unrelated-histories] ${FETCH_USAGE}`,
    flags: [
      ...FETCH_FLAGS,
      ...[
        "-r|--rebase[=]",
        "--no-rebase",
        "--ff",
        "--ff-only",
        "--no-ff",
        "--no-edit",
        "--no-commit",
        "--squash",
      ],
      ...[
        "--stat",
        "-n|--no-stat",
        "--allow-unrelated-histories",
        "--no-verify",
        "--autostash",
        "--no-autostash",
      ],
    ],
    async run({ call, args }) {
      const repo = await Repository.open(call);
      const [branch, ours] = [await currentBranch(repo), await readRef(repo, "HEAD")];
      const { rebases, fastForward } = reconciliation(repo, args, branch);
      const tree = await Worktree.open(repo);
      requireNoConflicts(tree, "Pulling");
      await requireNoOperation(repo);
      if (args.has("--autostash") && !rebases)
        throw new Error("--autostash without --rebase is not supported");
      const stashes = args.toggle("autostash") ?? repo.config.boolean("rebase.autoStash");
      const dirt = rebases && ours && (await uncommittedWork(tree));
      if (dirt && !stashes) throw new Error(`cannot pull with rebase: ${dirt} Please commit or stash them.`);

      const action = actionOf("pull", args);
      const fetched = await fetchAsTyped(repo, args, action);
      // What was fetched stays, however the rest ends.
      const after = ({ stdout, stderr, exitCode }: Report) => ({
        stdout: fetched.stdout + stdout,
        stderr: fetched.stderr + stderr,
        exitCode,
      });
      const stop = (exitCode: number, message: string) =>
        after({ stdout: "", stderr: `${message}\n`, exitCode });
      const [head, other] = fetched.merges;
      if (fetched.exitCode !== 0) return fetched;
      if (!head) return stop(1, whyNothing(repo, args, branch));
      if (other) throw new Error("pulling several branches at once is not supported");

      const theirs = (await readCommit(repo, head.oid)).oid;
      const bases = ours ? await mergeBases(repo, ours, theirs) : [];
      const isForward = !ours || bases.includes(ours);
      if (!isForward && !bases.includes(theirs)) {
        if (fastForward === "only") return stop(128, "fatal: Not possible to fast-forward, aborting.");
        if (fastForward === undefined && rebases === undefined) return stop(128, DIVERGENT);
      }
      if (rebases && (!isForward || dirt)) {
        const onto = { oid: theirs, name: theirs };
        const forkedFrom = await pulledRef(repo, args, branch);
        const report = await rebase(repo, { upstream: theirs, onto, forkedFrom, stashes, action });
        return after(args.has("--quiet") ? quieted(report) : report);
      }
      const allowUnrelated = args.has("--allow-unrelated-histories");
      if (ours && bases.length === 0 && !allowUnrelated)
        return stop(128, "fatal: refusing to merge unrelated histories");
      return after(
        await mergeIntoHead(repo, {
          theirs,
          label: head.oid,
          action,
          message: await mergeTitle(repo, describeFetched(head, fetched.url)),
          fastForward: rebases || !ours ? "only" : fastForward,
          squash: args.has("--squash"),
          noCommit: args.has("--no-commit"),
          noVerify: args.has("--no-verify"),
          quiet: args.has("--quiet"),
          stat: args.toggle("stat"),
          allowUnrelated,
        }),
      );
    },
  },
};
