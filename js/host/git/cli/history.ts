// The subcommands that make and show commits.

import { UsageError } from "../../base/command-line.js";
import type { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";
import { abbreviate, splitMessage } from "./format.js";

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
