// The subcommands that work on the index and the working tree.

import { UsageError } from "../../base/command-line.js";
import type { GitStatusEntry } from "../../workspace/clients/git.js";
import { UNDER } from "../commands/options.js";
import { Pathspec } from "../repo/paths.js";
import { atMost } from "./arguments.js";
import type { Commands, Invocation } from "./command.js";
import { diffStat, lines, quotePath } from "./format.js";

/** Without a `--`, the paths begin at the first word that is no revision but names a file that git sees. */
async function revisionsAndPaths({ git, args, place }: Invocation, mostRevisions: number) {
  const { dir } = place;
  const split = (revisions: string[], paths: string[]) => ({
    revisions: atMost(mostRevisions, revisions),
    paths: place.limit(paths),
  });
  if (args.after) return split(args.before, args.after);
  for (const [at, ref] of args.before.slice(0, mostRevisions + 1).entries()) {
    if (await git.revParse({ dir, ref }).catch(() => undefined)) continue;
    const known = [...(await git.lsFiles({ dir })), ...(await git.status({ dir })).map(({ path }) => path)];
    const spec = new Pathspec(dir, [place.fromTop(ref)]);
    if (known.some((path) => spec.matches(path)))
      return split(args.before.slice(0, at), args.before.slice(at));
  }
  return split(args.before, []);
}

function statusLine({ path, index, worktree }: GitStatusEntry, short: boolean): string[] {
  const tracked = (codes: string) => `${short ? "" : "1 "}${codes} ${quotePath(path)}`;
  if (worktree !== "?") return [tracked(index + worktree)];
  // A file that has left the index and is still there is both a staged deletion and untracked.
  return [...(index === " " ? [] : [tracked(`${index} `)]), `${short ? "??" : "?"} ${quotePath(path)}`];
}

export const worktreeCommands: Commands = {
  status: {
    usage: "[-s | --short] [--porcelain[=v1|v2]]",
    flags: ["-s|--short", "--porcelain[=]"],
    async run({ git, args, place }) {
      args.operands([]);
      const version = args.value("--porcelain")?.replace(/^v/, "");
      if (![undefined, "1", "2"].includes(version)) throw new UsageError("--porcelain takes v1 or v2");
      const short = version ? version === "1" : args.has("--short");
      const entries = await git.status({ dir: place.dir });
      const shown = (path: string) => (version === "1" ? path : place.fromCwd(path));
      return lines(entries.flatMap((entry) => statusLine({ ...entry, path: shown(entry.path) }, short)));
    },
  },

  add: {
    usage: "[-A | --all] [-f] <path>...",
    flags: ["-A|--all", "-f|--force"],
    async run({ git, args, place }) {
      const paths = place.limit(args.has("--all") ? args.words : args.several("<path>")) ?? [];
      await git.add({ dir: place.dir, paths, all: paths.length === 0, force: args.has("--force") });
    },
  },

  rm: {
    usage: "[--cached] <path>...",
    flags: ["--cached"],
    async run({ git, args, place }) {
      await git.rm({ dir: place.dir, paths: args.several("<path>").map((path) => place.fromTop(path)) });
    },
  },

  diff: {
    usage: "[--stat | --name-only | --name-status] [<ref> [<ref>]] [-- <path>...]",
    flags: ["--stat", "--name-only", "--name-status"],
    async run(invocation) {
      const { git, args, place } = invocation;
      const summary = args.oneOf("--stat", "--name-only", "--name-status");
      const { revisions, paths } = await revisionsAndPaths(invocation, 2);
      const range = revisions.length === 1 ? revisions[0]?.split("..", 2) : undefined;
      if (range?.[1]?.startsWith(".")) throw new UsageError("a range with three dots is not supported");
      const [ref, to] = range?.map((end) => end || "HEAD") ?? revisions;
      const options = { dir: place.dir, ref, to, paths };
      if (!summary) return git.diff(options);
      const entries = await git.diffSummary(options);
      if (summary === "--stat") return diffStat(entries);
      const named = summary === "--name-only";
      return lines(entries.map(({ status, path }) => (named ? "" : `${status}\t`) + quotePath(path)));
    },
  },

  reset: {
    usage: "[--hard] [<ref>] [-- <path>...]",
    flags: ["--hard"],
    async run(invocation) {
      const { revisions, paths } = await revisionsAndPaths(invocation, 1);
      const hard = invocation.args.has("--hard");
      if (hard && paths) throw new UsageError("--hard takes no paths");
      await invocation.git.reset({ dir: invocation.place.dir, ref: revisions[0], paths, hard });
    },
  },

  clean: {
    usage: "(-f | -n) [-d]",
    flags: ["-f|--force", "-n|--dry-run", "-d"],
    async run({ git, args, place }) {
      args.operands([]);
      const dryRun = args.has("--dry-run");
      if (!dryRun && !args.has("--force"))
        throw new UsageError("give -f to remove files, or -n to list them");
      const options = { dir: place.dir, directories: args.has("-d"), dryRun, [UNDER]: place.fromTop(".") };
      const removed = await git.clean(options);
      const verb = dryRun ? "Would remove" : "Removing";
      return lines(removed.map((path) => `${verb} ${quotePath(place.fromCwd(path))}`));
    },
  },

  stash: {
    usage: "[push [-m <message>] | list | pop [stash@{<n>}]]",
    flags: ["-m|--message="],
    async run({ git, args, place: { dir } }) {
      const [action = "push", entry = "0"] = args.operands([], args.words[0] === "pop" ? 2 : 1);
      if (!["push", "list", "pop"].includes(action)) throw new UsageError(`unknown action '${action}'`);
      if (action !== "push" && args.has("--message")) throw new UsageError("only push takes a message");
      if (action === "list") return lines(await git.stashList({ dir }));
      const index = entry.replace(/^stash@\{(\d+)\}$/, "$1");
      if (!/^\d+$/.test(index)) throw new UsageError(`'${entry}' is not a stash entry`);
      if (action === "pop") await git.stashPop({ dir, index: Number(index) });
      else await git.stashPush({ dir, message: args.value("--message") });
    },
  },
};
