import type { GitCommit, GitPerson } from "../../workspace/clients/git.js";
import { stageFiles } from "../commands/add.js";
import { commitOnHead, commitSummary, mergeHeads, refuseHooks, refuseSigning } from "../repo/commit.js";
import { now, parseMoment, signatures } from "../repo/identity.js";
import { dropBelow, Index, stage, writeIndex } from "../repo/index-file.js";
import { EMPTY_TREE, readCommit } from "../repo/objects.js";
import { Pathspec, sorted } from "../repo/paths.js";
import { readRef } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { resolveCommit } from "../repo/revisions.js";
import { lines } from "../repo/text.js";
import { snapshotOf, writeSnapshot } from "../repo/trees.js";
import { Worktree } from "../repo/worktree.js";
import type { Arguments } from "./arguments.js";
import { type Commands, type Invocation, Refusal } from "./command.js";
import { commitMessage } from "./commit-message.js";
import { requireKnown } from "./reset.js";
import { reportOn } from "./status.js";
import { longStatus } from "./status-long.js";

const EXCLUSIVE = [
  ["--message", "--file", "--reuse-message"],
  ["--fixup", "--file", "--reuse-message"],
  ["--all", "--include", "--only"],
  ["--reset-author", "--author"],
];

function checkOptions(args: Arguments, operation: string | undefined): void {
  for (const names of EXCLUSIVE) {
    const [first, second] = names.filter((name) => args.has(name));
    if (second) throw new Error(`options '${first}' and '${second}' cannot be used together`);
  }
  const [path] = args.words;
  if (path !== undefined && args.has("--all"))
    throw new Error(`paths '${path} ...' with -a does not make sense`);
  const mayBeBare = args.has("--amend") || args.has("--allow-empty");
  if (path === undefined && (args.has("--include") || (args.has("--only") && !mayBeBare)))
    throw new Error("No paths with --include/--only does not make sense.");
  if (operation && args.has("--amend"))
    throw new Error(`You are in the middle of a ${operation} -- cannot amend.`);
  if (operation && isPartial(args)) throw new Error(`cannot do a partial commit during a ${operation}.`);
}

const isPartial = (args: Arguments) =>
  args.has("--only") || (args.words.length > 0 && !args.has("--include"));

/** Stages what the command line asks for, and gives what is to be committed, which may be less than the index. */
async function chooseContent(
  tree: Worktree,
  { args, place }: Invocation,
  head: string | undefined,
): Promise<Index> {
  const { index, repo } = tree;
  const spec = Pathspec.typed(place, args.words);
  if (!isPartial(args)) {
    const paths = args.has("--all") || args.has("--include") ? spec.select(index.paths()) : [];
    requireKnown(spec, paths);
    if (paths.length > 0) await stageFiles(tree, paths);
    return index;
  }
  const committed = await snapshotOf(repo, head);
  const paths = args.words.length > 0 ? spec.select(index.paths(), committed.keys()) : [];
  requireKnown(spec, paths);
  const present = paths.filter((path) => !index.get(path)?.isSkipped);
  await stageFiles(tree, present);
  const partial = new Index(committed);
  for (const path of present) stage(partial, path, index.get(path));
  dropBelow(partial, present);
  return partial;
}

async function authorOf(
  repo: Repository,
  args: Arguments,
  source: GitCommit | undefined,
): Promise<GitPerson> {
  const [named, date] = [args.value("--author"), args.value("--date")];
  const [, name, email] = /^([^<>]*)<([^<>]*)>/.exec(named ?? "") ?? [];
  if (named !== undefined && !(name?.trim() && email))
    throw new Error(`--author '${named}' is not 'Name <email>'`);
  const given = name && email ? { name, email } : undefined;
  const fresh = given || !source ? (await signatures(repo, { author: given })).author : undefined;
  const person = {
    ...fresh,
    ...source?.author,
    ...(given && { name: fresh?.name, email: fresh?.email }),
  } as GitPerson;
  return date === undefined ? person : { ...person, ...(date === "now" ? now() : parseMoment(date)) };
}

function requireMerged({ conflicts }: Index): void {
  if (conflicts.size === 0) return;
  const message = [
    "error: Committing is not possible because you have unmerged files.",
    "hint: Fix them up in the work tree, and then use 'git add/rm <file>'",
    "hint: as appropriate to mark resolution and make a commit.",
    "fatal: Exiting because of an unresolved conflict.",
  ];
  throw new Refusal(128, lines(message), lines(sorted(conflicts.keys()).map((path) => `U\t${path}`)));
}

export const commitCommands: Commands = {
  commit: {
    usage:
      "[-a | -i | -o] [-m <message>... | -F <file> | -C <commit> | --fixup <commit>] [--amend] [--no-edit] [--allow-empty] " +
      "[--allow-empty-message] [--author <name-and-email> | --reset-author] [--date <date>] [-s] [--trailer <key:value>] " +
      "[--cleanup <mode>] [-n] [--no-gpg-sign] [-q] [<pathspec>...]",
    flags: [
      ...["-a|--all", "-i|--include", "-o|--only", "--amend", "--allow-empty", "--allow-empty-message"],
      ...[
        "-m|--message=",
        "-F|--file=",
        "-C|--reuse-message=",
        "--fixup=",
        "-e|--edit",
        "--no-edit",
        "--cleanup=",
      ],
      ...["--author=", "--reset-author", "--date=", "-s|--signoff", "--trailer="],
      ...["-n|--no-verify", "--verify", "--no-gpg-sign", "-q|--quiet"],
    ],
    async run(invocation) {
      const { call, args, place } = invocation;
      const repo = await Repository.open(call);
      const tree = await Worktree.open(repo);
      const amend = args.has("--amend");
      const [head, picked] = [await readRef(repo, "HEAD"), await readRef(repo, "CHERRY_PICK_HEAD")];
      const isMerging = (await mergeHeads(repo)).length > 0;
      if (amend && !head) throw new Error("You have nothing to amend.");
      checkOptions(args, isMerging ? "merge" : picked && "cherry-pick");
      if (args.toggle("verify") !== false)
        await refuseHooks(repo, ["pre-commit", "commit-msg"], " (--no-verify skips it)");
      await refuseHooks(repo, ["prepare-commit-msg"]);
      if (!args.has("--no-gpg-sign")) refuseSigning(repo);
      if (!/^utf-?8$/i.test(repo.config.get("i18n.commitEncoding") ?? "utf8"))
        throw new Error("an i18n.commitEncoding other than UTF-8 is not supported");

      const commitNamed = async (name: string | undefined) =>
        name ? readCommit(repo, await resolveCommit(repo, name)) : undefined;
      const reused = await commitNamed(args.value("--reuse-message") ?? (amend ? head : undefined));
      const credited = reused ?? (await commitNamed(picked));
      if (args.has("--reset-author") && !credited)
        throw new Error("--reset-author can be used only with -C, -c or --amend.");
      const source = args.has("--reset-author") ? undefined : credited;
      const author = await authorOf(repo, args, source);
      const { committer } = await signatures(repo, { author: args.has("--author") ? author : undefined });

      const content = await chooseContent(tree, invocation, head);
      requireMerged(content);
      const top = await writeSnapshot(repo, content);
      const parents = amend && head ? (await readCommit(repo, head)).parent : [head];
      const [base] = parents;
      const isEmpty = top === (base ? (await readCommit(repo, base)).tree : EMPTY_TREE);
      if (isEmpty && !isMerging && parents.length < 2 && !args.has("--allow-empty")) {
        content.treeAsRead = top;
        const request = { place, base: { oid: base }, refusedBy: amend ? "amend" : "commit" } as const;
        const status = await longStatus(await reportOn(tree.withIndex(content), request));
        const advice =
          amend || picked ? "The commit would be empty. Use --allow-empty to make it anyway." : "";
        throw new Refusal(1, advice, status);
      }

      const message = await commitMessage(repo, invocation, reused, committer);
      const made = await commitOnHead(repo, { tree: top, message, author, committer, amend });
      await writeIndex(repo, tree.index);
      return args.has("--quiet") ? "" : commitSummary(repo, made, source !== undefined || args.has("--date"));
    },
  },
};
