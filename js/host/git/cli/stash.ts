import { UsageError } from "../../base/command-line.js";
import { codeOf, messageOf } from "../../base/errors.js";
import { planBranch } from "../commands/branches.js";
import { switchTo } from "../commands/checkout.js";
import { applyStash, dropStash, readStash, STASH, setAside, storeStash } from "../commands/stash.js";
import { PathspecNotFoundError } from "../errors.js";
import { messagesOf, type Report } from "../repo/apply-merge.js";
import { changesBetween } from "../repo/changes.js";
import { Obstructed } from "../repo/checkout.js";
import { readCommit } from "../repo/objects.js";
import { Pathspec } from "../repo/paths.js";
import { readReflog } from "../repo/reflog.js";
import { deleteRef } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { findRevision } from "../repo/revisions.js";
import { type Arguments, atMost } from "./arguments.js";
import { requireResolved } from "./checkout.js";
import { type Commands, type Outcome, type Place, Refusal } from "./command.js";
import { DIFF_FLAGS, DiffOptions } from "./diff-options.js";
import { statusText } from "./merge.js";
import { printReflog, REFLOG_FLAGS } from "./reflog.js";

interface Context {
  repo: Repository;
  args: Arguments;
  place: Place;
  /** The words after the action. */
  words: string[];
}

interface Stash {
  name: string;
  oid: string;
  /** Absent for a commit that is not named by its place in the list. */
  position?: number | undefined;
}

async function findStash(repo: Repository, words: string[]): Promise<Stash> {
  const [word = "0"] = atMost(1, words);
  const name = /^\d+$/.test(word) ? `${STASH}@{${word}}` : word;
  const digits = /^(?:refs\/)?stash@\{(\d+)\}$/.exec(name)?.[1];
  const entries = await readReflog(repo, STASH);
  if (digits && entries.length === 0) throw new Error("No stash entries found.");
  if (digits && !entries[Number(digits)])
    throw new Refusal(128, `fatal: log for 'stash' only has ${entries.length} entries`);
  const oid = await findRevision(repo, name);
  if (!oid) throw new Error(`${name} is not a valid reference`);
  if ((await readCommit(repo, oid)).parent.length < 2)
    throw new Refusal(128, `fatal: '${name}' is not a stash-like commit`);
  return { name, oid, position: digits ? Number(digits) : undefined };
}

const said = ({ args }: Context, text: string) => (args.has("--quiet") ? "" : `${text}\n`);

async function push(context: Context, message: string | undefined, paths: string[]): Promise<string> {
  const { repo, args, place } = context;
  const scope = args.last("--include-untracked", "--all")?.name;
  const [onlyStaged, keepIndex] = [args.has("--staged"), args.toggle("keep-index") ?? false];
  if (onlyStaged && (scope || keepIndex)) throw new Error("--staged cannot be used with -u, -a or -k");
  const untracked = scope === "--all" ? "all" : scope !== undefined;
  await requireResolved(repo);
  const stash = await setAside(repo, {
    message,
    spec: Pathspec.typed(place, paths),
    untracked,
    keepIndex,
    onlyStaged,
  });
  if (!stash) return said(context, "No local changes to save");
  await storeStash(repo, stash.oid, stash.message);
  return said(context, `Saved working directory and index state ${stash.message}`);
}

async function drop(context: Context, { name, oid, position }: Stash): Promise<string> {
  if (position === undefined) throw new Error(`'${name}' is not a stash reference`);
  await dropStash(context.repo, position);
  return said(context, `Dropped ${name} (${oid})`);
}

async function apply(
  context: Context,
  stash: Stash,
  drops: boolean,
  withIndex = context.args.has("--index"),
): Promise<Report> {
  const { repo, args, place } = context;
  const status = async () => (args.has("--quiet") ? "" : statusText(repo, place));
  const kept = drops ? "The stash entry is kept in case you need it again.\n" : "";
  await requireResolved(repo, kept);
  const merged = await applyStash(repo, stash.oid, withIndex).catch(async (error) => {
    if (!(error instanceof Obstructed)) throw error;
    throw new Refusal(1, error.explain("merge"), (await status()) + kept);
  });
  const stdout = (args.has("--quiet") ? "" : messagesOf(merged)) + (await status());
  if (merged.conflicts.size === 0)
    return { stdout: stdout + (drops ? await drop(context, stash) : ""), stderr: "", exitCode: 0 };
  return { stdout: stdout + kept, stderr: withIndex ? "Index was not unstashed.\n" : "", exitCode: 1 };
}

async function show({ repo, args, words }: Context): Promise<Uint8Array> {
  const { base, working, untracked } = await readStash(repo, (await findStash(repo, words)).oid);
  const scope = args.last("--include-untracked", "--only-untracked")?.name;
  const isPlain = args.given(...namesOf(DIFF_FLAGS)).length === 0;
  const diff = new DiffOptions(repo, args, !isPlain || repo.config.boolean("stash.showPatch") === true);
  if (isPlain && repo.config.boolean("stash.showStat") !== false) diff.formats.add("--stat");
  const changes =
    scope === "--only-untracked"
      ? changesBetween(new Map(), untracked)
      : changesBetween(base, scope ? new Map([...working, ...untracked]) : working);
  return Buffer.from(await diff.format(await diff.select(await diff.pair(changes))), "latin1");
}

async function branch(context: Context): Promise<Report> {
  const [{ repo }, [name, ...rest]] = [context, context.words];
  if (name === undefined) throw new Error("No branch name specified");
  const stash = await findStash(repo, rest);
  const create = await planBranch(repo, {
    name,
    start: (await readCommit(repo, stash.oid)).parent[0] as string,
  });
  await switchTo(repo, { ...create, create });
  return apply(context, stash, stash.position !== undefined, true);
}

const namesOf = (flags: string[]) => flags.map((flag) => flag.replace(/.*\||\[?=\]?$/g, ""));
const PUSH_FLAGS = [
  "-q|--quiet",
  "-m|--message=",
  "-u|--include-untracked",
  "-a|--all",
  "-k|--keep-index",
  "--no-keep-index",
  "-S|--staged",
];
const APPLY_FLAGS = ["-q|--quiet", "--index"];

const ACTIONS: Record<string, { flags: string[]; run(context: Context): Promise<Outcome> }> = {
  push: {
    flags: PUSH_FLAGS,
    run: (context) => push(context, context.args.value("--message"), context.words),
  },
  save: {
    flags: PUSH_FLAGS,
    run: (context) => push(context, context.words.join(" ") || context.args.value("--message"), []),
  },
  list: {
    flags: REFLOG_FLAGS,
    async run({ repo, args, words }) {
      atMost(0, words);
      return printReflog(repo, args, STASH, "stash", "%gd: %gs");
    },
  },
  show: { flags: ["-u|--include-untracked", "--only-untracked", ...DIFF_FLAGS], run: show },
  apply: {
    flags: APPLY_FLAGS,
    run: async (context) => apply(context, await findStash(context.repo, context.words), false),
  },
  pop: {
    flags: APPLY_FLAGS,
    run: async (context) => apply(context, await findStash(context.repo, context.words), true),
  },
  drop: {
    flags: ["-q|--quiet"],
    run: async (context) => drop(context, await findStash(context.repo, context.words)),
  },
  branch: { flags: [], run: branch },
  clear: {
    flags: [],
    async run({ repo, words }) {
      atMost(0, words);
      await deleteRef(repo, STASH);
      return "";
    },
  },
};

const FLAGS = [...new Set(Object.values(ACTIONS).flatMap(({ flags }) => flags))];

export const stashCommands: Commands = {
  stash: {
    usage:
      "[push] [-q] [-m <message>] [-u | -a] [-k] [--staged] [-- <pathspec>...] | save [<options>] [<message>] | list [<log options>]" +
      " | show [-u] [<diff options>] [<stash>] | (apply | pop) [-q] [--index] [<stash>] | drop [<stash>] | branch <name> [<stash>] | clear",
    flags: FLAGS,
    readsOnly: (args) => ["list", "show"].includes(args.before[0] ?? ""),
    async run({ call, args, place }) {
      const [name = "push"] = args.before;
      const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined;
      if (!action) throw new Error(`'stash ${name}' is not supported. Paths come after 'push' or '--'.`);
      const [stray] = args.given(...namesOf(FLAGS).filter((flag) => !namesOf(action.flags).includes(flag)));
      if (stray) throw new UsageError(`${stray.name} is not supported with stash ${name}`);
      const repo = await Repository.open(call);
      return action
        .run({ repo, args, place, words: args.words.slice(Math.min(args.before.length, 1)) })
        .catch((error) => {
          if (
            error instanceof Refusal ||
            error instanceof UsageError ||
            (codeOf(error) && !(error instanceof PathspecNotFoundError))
          )
            throw error;
          throw new Refusal(1, `error: ${messageOf(error)}`);
        });
    },
  },
};
