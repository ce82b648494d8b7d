import { inBatches } from "../../base/batches.js";
import { UsageError } from "../../base/command-line.js";
import { codeOf, messageOf } from "../../base/errors.js";
import {
  createBranch,
  deleteBranch,
  planBranch,
  renameBranch,
  track,
  upstreamFor,
} from "../commands/branches.js";
import { abbreviate } from "../repo/objects.js";
import { previousCheckout } from "../repo/reflog.js";
import { BRANCHES, deleteRef, headRef, REMOTES, readRef, shortName } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { findRefName } from "../repo/revisions.js";
import { lines } from "../repo/text.js";
import { columnsOf } from "../repo/text-width.js";
import { upstreamOf, writeUpstream } from "../repo/upstream.js";
import { checkedOutBranches } from "../repo/worktrees.js";
import type { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";
import { formatRef, type ListedRef, refField } from "./ref-format.js";
import { FILTERS, filtered, inOrder, LIST_FLAGS, LIST_USAGE, nameMatcher, refsUnder } from "./ref-list.js";
import { detachedLine } from "./status-head.js";

const ACTIONS = [
  "--delete",
  "-D",
  "--move",
  "-M",
  "--set-upstream-to",
  "--unset-upstream",
  "--show-current",
] as const;

function actionOf(args: Arguments) {
  const actions = new Set(
    ACTIONS.filter((name) => args.has(name)).map(
      (name) => ({ "-D": "--delete", "-M": "--move" })[name as string] ?? name,
    ),
  );
  if (["--list", ...FILTERS].some((name) => args.has(name))) actions.add("--list");
  if (actions.size > 1) throw new UsageError(`${[...actions].join(" and ")} cannot be used together`);
  return [...actions][0] ?? (args.words.length > 0 ? "create" : "--list");
}

/** Puts the branch that was checked out before in the place of `@{-1}`. */
export async function expandedBranch(repo: Repository, name: string): Promise<string> {
  const steps = /^@\{-(\d+)\}$/.exec(name)?.[1];
  return (steps && (await previousCheckout(repo, Number(steps)))) || name;
}

async function details(repo: Repository, item: ListedRef, level: number, elsewhere: string | undefined) {
  const field = (name: string) => refField(repo, item, name);
  const tracking = [
    level > 1 && (await field("upstream:short")),
    await field("upstream:track,nobracket"),
  ].filter(Boolean);
  const notes = [
    level > 1 && elsewhere && `(${elsewhere})`,
    tracking.length > 0 && `[${tracking.join(": ")}]`,
  ];
  return [await field("objectname:short"), ...notes.filter(Boolean), await field("subject")].join(" ");
}

async function detachedLabel(repo: Repository, head: string): Promise<string> {
  const rebased = (await repo.files.readText(repo.own("rebase-merge/head-name"))).trim();
  if (rebased) return `no branch, rebasing ${shortName(rebased)}`;
  const line = await detachedLine(repo, head);
  return line.startsWith("HEAD") ? line : "no branch";
}

async function list(repo: Repository, args: Arguments): Promise<string> {
  const scope = args.last("--all", "--remotes")?.name;
  const [current, head] = [await headRef(repo), await readRef(repo, "HEAD")];
  const matches = nameMatcher(args.words, true);
  const all = [
    ...(scope === "--remotes" ? [] : await refsUnder(repo, BRANCHES)),
    ...(scope ? await refsUnder(repo, REMOTES) : []),
  ].filter(({ ref }) => matches(shortName(ref)));
  const isDetached = head && !current && scope !== "--remotes" && matches("HEAD");
  const detached = isDetached ? [{ ref: `(${await detachedLabel(repo, head)})`, oid: head }] : [];
  const items = await filtered(repo, args, [...detached, ...(await inOrder(repo, args, all, "branch.sort"))]);
  const format = args.value("--format");
  if (format !== undefined) return lines(await inBatches(items, (item) => formatRef(repo, item, format)));

  const nameOf = ({ ref }: ListedRef) =>
    (scope === "--all" && ref.startsWith(REMOTES) ? "remotes/" : "") + shortName(ref);
  const level = args.given("--verbose").length;
  const width = items.reduce((most, item) => Math.max(most, columnsOf(nameOf(item))), 0);
  const inUse = await checkedOutBranches(repo);
  const rows = await inBatches(items, async (item) => {
    const isCurrent = item.ref === current || item === detached[0];
    const elsewhere = isCurrent || inUse.get(item.ref)?.isAway ? undefined : inUse.get(item.ref)?.dir;
    const name = nameOf(item) + " ".repeat(level > 0 ? width - columnsOf(nameOf(item)) : 0);
    const target = await refField(repo, item, "symref:short");
    const rest = target
      ? ` -> ${target}`
      : level > 0
        ? ` ${await details(repo, item, level, elsewhere)}`
        : "";
    return `${isCurrent ? "*" : elsewhere ? "+" : " "} ${name}${rest}`;
  });
  return lines(rows);
}

/** Like git, it goes on after a branch that must stay. */
async function remove(repo: Repository, args: Arguments) {
  if (args.words.length === 0) throw new Error("branch name required");
  if (args.has("--all")) throw new Error("cannot use -a with -d");
  const isRemote = args.has("--remotes");
  const removeOne = async (name: string) => {
    if (!isRemote) return deleteBranch(repo, name, args.has("-D") || args.has("--force"));
    const oid = await readRef(repo, REMOTES + name);
    if (!oid) throw new Error(`remote-tracking branch '${name}' not found`);
    await deleteRef(repo, REMOTES + name);
    return oid;
  };
  let [stdout, stderr] = ["", ""];
  for (const word of args.words) {
    const name = await expandedBranch(repo, word);
    try {
      const was = await abbreviate(repo, await removeOne(name));
      if (!args.has("--quiet"))
        stdout += `Deleted ${isRemote ? "remote-tracking " : ""}branch ${name} (was ${was}).\n`;
    } catch (error) {
      if (codeOf(error)) throw error;
      stderr += `error: ${messageOf(error)}\n`;
    }
  }
  return { stdout, stderr, exitCode: Number(stderr !== "") };
}

async function namedOrCurrent(repo: Repository, name: string | undefined): Promise<string> {
  if (name !== undefined && name !== "HEAD") return expandedBranch(repo, name);
  const current = await headRef(repo);
  if (!current) throw new Error("HEAD does not point to any branch");
  return shortName(current);
}

async function changeUpstream(repo: Repository, args: Arguments): Promise<string> {
  const name = await namedOrCurrent(repo, args.operands([], 1)[0]);
  const start = args.value("--set-upstream-to");
  if (start === undefined) {
    if (!(await upstreamOf(repo, name))) throw new Error(`branch '${name}' has no upstream information`);
    await writeUpstream(repo, name, undefined);
    return "";
  }
  if (!(await readRef(repo, BRANCHES + name))) throw new Error(`branch '${name}' does not exist`);
  if (!(await findRefName(repo, start)))
    throw new Error(`the requested upstream branch '${start}' does not exist`);
  const upstream = await upstreamFor(repo, start);
  if (!upstream)
    throw new Error(`cannot set up tracking information; starting point '${start}' is not a branch`);
  return track(repo, name, upstream);
}

export const branchCommands: Commands = {
  branch: {
    usage:
      `[-a | -r] [-v | -vv] [--list [<pattern>...]] ${LIST_USAGE} | --show-current | [-f] [--[no-]track] <name> [<start>]` +
      " | (-d | -D) [-r] <name>... | (-m | -M) [<old>] <new> | (-u <upstream> | --unset-upstream) [<name>]",
    flags: [
      ...[
        "-a|--all",
        "-r|--remotes",
        "-v|--verbose",
        "-l|--list",
        "--show-current",
        "--no-color",
        "--no-column",
        ...LIST_FLAGS,
      ],
      ...["-d|--delete", "-D", "-m|--move", "-M", "-f|--force", "-q|--quiet", "-t|--track", "--no-track"],
      ...["-u|--set-upstream-to=", "--unset-upstream"],
    ],
    readsOnly: (args) => ["--list", "--show-current"].includes(actionOf(args)),
    async run({ call, args }) {
      const repo = await Repository.open(call);
      const force = args.has("--force") || args.has("-M");
      const said = (text: string) => (args.has("--quiet") ? "" : text);
      switch (actionOf(args)) {
        case "--list":
          return list(repo, args);
        case "--show-current": {
          const current = await headRef(repo);
          return current ? `${shortName(current)}\n` : "";
        }
        case "--delete":
          return remove(repo, args);
        case "--move": {
          const [first, second] = args.words;
          if (first === undefined || args.words.length > 2)
            throw new Error("a rename takes one or two branch names");
          return renameBranch(repo, await namedOrCurrent(repo, second && first), second ?? first, force);
        }
        case "create": {
          if (args.has("--all") || args.has("--remotes"))
            throw new Error("the -a and -r options do not take a branch name: use --list <pattern>");
          const [name, start = shortName((await headRef(repo)) ?? "HEAD")] = args.operands(["<name>"], 2);
          const isImplied =
            args.words.length === 1 && (await findRefName(repo, start)) !== (await headRef(repo));
          const request = { name, start: isImplied ? "HEAD" : start, force, track: args.toggle("track") };
          return said(await createBranch(repo, await planBranch(repo, request)));
        }
        default:
          return said(await changeUpstream(repo, args));
      }
    },
  },
};
