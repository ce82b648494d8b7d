// The subcommands that turn names into oids, and oids into names.

import { posix } from "node:path";
import { UsageError } from "../../base/command-line.js";
import { isWithin } from "../../base/paths.js";
import { changesBetween } from "../repo/changes.js";
import { describeCommit } from "../repo/describe.js";
import { abbreviate } from "../repo/objects.js";
import { followRef, unambiguousName } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { findRefName, resolveCommit } from "../repo/revisions.js";
import { lines } from "../repo/text.js";
import { snapshotOf } from "../repo/trees.js";
import { isAncestor, mergeBases } from "../repo/walk.js";
import { Worktree } from "../repo/worktree.js";
import { type Commands, type Invocation, Refusal } from "./command.js";
import { nameMatcher } from "./ref-list.js";
import { findNamed, type Named, requirePath } from "./revision-words.js";

const isInWorktree = (repo: Repository, cwd: string) => !repo.isBare && !isWithin(repo.gitdir, cwd);

/** The questions that `rev-parse` answers about the repository. */
const FACTS: Record<string, (repo: Repository, cwd: string) => string | boolean> = {
  "--show-toplevel": (repo, cwd) => {
    if (!isInWorktree(repo, cwd)) throw new Error("this operation must be run in a work tree");
    return repo.dir;
  },
  "--show-prefix": ({ dir }, cwd) => (cwd === dir ? "" : `${posix.relative(dir, cwd)}/`),
  "--show-cdup": ({ dir }, cwd) => (cwd === dir ? "" : `${posix.relative(cwd, dir)}/`),
  "--git-dir": ({ gitdir }, cwd) =>
    gitdir === cwd ? "." : gitdir === posix.join(cwd, ".git") ? ".git" : gitdir,
  "--absolute-git-dir": ({ gitdir }) => gitdir,
  "--git-common-dir": ({ gitdir, commondir }, cwd) =>
    gitdir === commondir ? posix.relative(cwd, gitdir) || "." : commondir,
  "--is-inside-work-tree": isInWorktree,
  "--is-inside-git-dir": ({ gitdir }, cwd) => isWithin(gitdir, cwd),
  "--is-bare-repository": ({ isBare }) => isBare,
  "--is-shallow-repository": ({ shallow }) => shallow.size > 0,
  "--show-object-format": () => "sha1",
};

/** An option bears on the words after it, except on the one word of `--verify`, which is printed last. */
async function spell(
  repo: Repository,
  { args }: Invocation,
  { name, oid, isExcluded, role }: Named,
  at: number,
) {
  const option = (flag: string) => args.given(flag).findLast((given) => given.at <= at);
  const sign = isExcluded ? "^" : "";
  if ((option("--abbrev-ref") || option("--symbolic-full-name")) && role !== "base") {
    const named = await findRefName(repo, name);
    const ref = named && (await followRef(repo, named)).ref;
    return ref ? [sign + (option("--abbrev-ref") ? await unambiguousName(repo, ref) : ref)] : [];
  }
  const short = option("--short");
  return [sign + (short ? await abbreviate(repo, oid, args.integer("--short", 0)) : oid)];
}

async function revParse(invocation: Invocation) {
  const { args, place, call } = invocation;
  const repo = await Repository.open(call);
  const verifiedFrom = args.given("--verify", "--short")[0]?.at ?? Number.POSITIVE_INFINITY;
  const rows: string[] = [];
  let isPastRevisions = false;
  for (let at = 0; at <= args.before.length; at++) {
    for (const fact of args.given(...Object.keys(FACTS)))
      if (fact.at === at) rows.push(String(FACTS[fact.name]?.(repo, place.cwd)));
    const word = args.before[at];
    if (word === undefined || at >= verifiedFrom) continue;
    const named = isPastRevisions ? undefined : await findNamed(repo, word, place.cwd);
    const ends = named?.some(({ role }) => role)
      ? named.toReversed()
      : named?.toSorted((a, b) => Number(!!a.isExcluded) - Number(!!b.isExcluded));
    for (const each of ends ?? []) rows.push(...(await spell(repo, invocation, each, at)));
    if (named) continue;
    isPastRevisions = true;
    rows.push(word);
    await requirePath(repo, place, word).catch((error) => {
      throw new Refusal(128, `fatal: ${error.message}`, lines(rows));
    });
  }
  if (verifiedFrom > args.before.length)
    return lines([...rows, ...(args.after ? ["--", ...args.after] : [])]);
  const [word, extra] = args.before.slice(verifiedFrom);
  const finding = word === undefined || extra !== undefined ? undefined : findNamed(repo, word, place.cwd);
  const [named, other] = (await (args.has("--quiet") ? finding?.catch(() => undefined) : finding)) ?? [];
  if (named && !other)
    return lines([...rows, ...(await spell(repo, invocation, named, Number.POSITIVE_INFINITY))]);
  throw args.has("--quiet")
    ? new Refusal(1, "", lines(rows))
    : new Refusal(128, "fatal: Needed a single revision", lines(rows));
}

async function isDirty(repo: Repository, head: string): Promise<boolean> {
  const worktree = await Worktree.open(repo);
  const [old, { index }] = [await snapshotOf(repo, head), worktree];
  return [index, await worktree.look(index.paths())].some((now) => changesBetween(old, now).length > 0);
}

export const namingCommands: Commands = {
  "rev-parse": {
    usage: `[--verify [-q]] [--short[=<n>]] [--abbrev-ref | --symbolic-full-name] [<rev> | <range> | ${Object.keys(FACTS).join(" | ")}]...`,
    flags: [
      "--verify",
      "-q|--quiet",
      "--short[=]",
      "--abbrev-ref",
      "--symbolic-full-name",
      ...Object.keys(FACTS),
    ],
    readsOnly: true,
    run: revParse,
  },

  "merge-base": {
    usage: "[--all] <commit> <commit>... | --is-ancestor <commit> <commit>",
    flags: ["-a|--all", "--is-ancestor"],
    readsOnly: true,
    async run({ call, args }) {
      const repo = await Repository.open(call);
      const asks = args.oneOf("--all", "--is-ancestor") === "--is-ancestor";
      args.operands(["<commit>", "<commit>"], asks ? 2 : Number.POSITIVE_INFINITY);
      const [first = "", ...others] = await Promise.all(args.words.map((word) => resolveCommit(repo, word)));
      if (asks) return { exitCode: (await isAncestor(repo, first, others[0] as string)) ? 0 : 1 };
      const bases = await mergeBases(repo, first, ...others);
      return {
        stdout: lines(args.has("--all") ? bases : bases.slice(0, 1)),
        exitCode: bases.length > 0 ? 0 : 1,
      };
    },
  },

  describe: {
    usage:
      "[--tags] [--all] [--always] [--long] [--abbrev=<n>] [--exact-match] [--first-parent] [--match <pattern>] " +
      "[--exclude <pattern>] [--dirty[=<mark>] | <commit>...]",
    flags: [
      "--tags",
      "--all",
      "--always",
      "--long",
      "--abbrev[=]",
      "--exact-match",
      "--first-parent",
      "--match=",
      "--exclude=",
      "--dirty[=]",
    ],
    readsOnly: true,
    async run({ call, args }) {
      const repo = await Repository.open(call);
      const isWanted = nameMatcher(args.values("--match"), true);
      const isUnwanted = nameMatcher(args.values("--exclude"), true);
      const digits = args.integer("--abbrev", 0);
      if (digits === 0 && args.has("--long"))
        throw new Error("--long and --abbrev=0 cannot be used together");
      if (args.has("--dirty") && args.words.length > 0) throw new UsageError("--dirty takes no commit");
      const rows: string[] = [];
      for (const word of args.words.length > 0 ? args.words : ["HEAD"]) {
        const oid = await resolveCommit(repo, word);
        const found = await describeCommit(repo, oid, {
          among: args.has("--all") ? "refs" : args.has("--tags") ? "tags" : "annotated",
          accepts: (name) => isWanted(name) && !(args.has("--exclude") && isUnwanted(name)),
          firstParent: args.has("--first-parent"),
        });
        if (args.has("--exact-match") && found?.distance !== 0)
          throw new Error(`no tag exactly matches '${oid}'`);
        if (!found && !args.has("--always"))
          throw new Error(`No tags can describe '${oid}'. Try --tags or --always, or create some tags.`);
        const short = await abbreviate(repo, oid, digits === 0 ? 40 : digits);
        const isBare = digits === 0 || (found?.distance === 0 && !args.has("--long"));
        const mark =
          args.has("--dirty") && (await isDirty(repo, oid)) ? (args.value("--dirty") ?? "-dirty") : "";
        rows.push((found ? found.name + (isBare ? "" : `-${found.distance}-g${short}`) : short) + mark);
      }
      return lines(rows);
    },
  },
};
