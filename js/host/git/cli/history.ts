// The subcommands that make and show commits.

import { UsageError } from "../../base/command-line.js";
import type { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";
import { abbreviate, commitBlock, formatCommit, lines, splitMessage } from "./format.js";

export const FAST_FORWARD_FLAGS = ["--ff-only", "--no-ff"] as const;

export function fastForwardOptions(args: Arguments) {
  const choice = args.oneOf(...FAST_FORWARD_FLAGS);
  return { fastForward: choice !== "--no-ff", fastForwardOnly: choice === "--ff-only" };
}

/** Each `-m` is a paragraph. */
function messageOf(args: Arguments): string | undefined {
  return args.has("--message") ? args.values("--message").join("\n\n") : undefined;
}

function authorOf(args: Arguments) {
  const text = args.value("--author");
  if (text === undefined) return undefined;
  const [, name, email] = /^([^<>]+)<([^<>]+)>$/.exec(text.trim()) ?? [];
  if (!name || !email) throw new UsageError("--author must look like 'Name <email>'");
  return { name: name.trim(), email };
}

function logFormat(args: Arguments): string | undefined {
  const format = args.value("--format") ?? (args.has("--oneline") ? "oneline" : undefined);
  if (format === "oneline") return "%h %s";
  if (format === undefined || /^t?format:|%/.test(format)) return format?.replace(/^t?format:/, "");
  throw new UsageError("the format must be 'oneline' or have a placeholder");
}

export const historyCommands: Commands = {
  commit: {
    usage: '-m <message> [-a] [--amend] [--author "Name <email>"]',
    flags: ["-m|--message=", "-a|--all", "--amend", "--author="],
    async run({ git, args, place: { dir }, env }) {
      args.operands([]);
      const [message, author] = [messageOf(args), authorOf(args)];
      if (!message) throw new UsageError("missing -m <message>");
      if (args.has("--all") && message.trim())
        await git.add({ dir, paths: [], all: true, trackedOnly: true });
      const { oid } = await git.commit({ dir, message, author, amend: args.has("--amend"), env });
      return `[${abbreviate(oid)}] ${splitMessage(message).subject}\n`;
    },
  },

  log: {
    usage: "[-n <n> | -<n>] [--oneline | --format=<format>] [<ref>]",
    flags: ["-<n>|--max-count|-n=", "--oneline", "--pretty|--format="],
    async run({ git, args, place: { dir } }) {
      const [ref] = args.operands([], 1);
      const [depth, format] = [args.integer("-n", 0), logFormat(args)];
      const commits = (await git.log({ dir, ref, depth: depth === 0 ? 1 : depth })).slice(0, depth);
      if (format === undefined) return commits.map(commitBlock).join("\n");
      return lines(commits.map((commit) => formatCommit(format, commit)));
    },
  },

  show: {
    usage: "[<ref>]",
    async run({ git, args, place: { dir } }) {
      const [ref = "HEAD"] = args.operands([], 1);
      return commitBlock(await git.show({ dir, ref }));
    },
  },

  merge: {
    usage: "[--ff-only | --no-ff] [-m <message>] <ref>",
    flags: [...FAST_FORWARD_FLAGS, "-m|--message="],
    async run({ git, args, place: { dir }, env }) {
      const [theirs] = args.operands(["<ref>"]);
      const merged = await git.merge({
        dir,
        theirs,
        message: messageOf(args),
        env,
        ...fastForwardOptions(args),
      });
      if (merged.alreadyMerged || !merged.oid) return "Already up to date.\n";
      return `${merged.fastForward ? "Fast-forward to" : "Merge commit"} ${abbreviate(merged.oid)}\n`;
    },
  },
};
