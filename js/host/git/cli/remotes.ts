// The subcommands that name remotes and talk to them.

import { UsageError } from "../../base/command-line.js";
import type { GitPushResult } from "../../workspace/clients/git.js";
import type { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";
import { lines } from "./format.js";
import { FAST_FORWARD_FLAGS, fastForwardOptions } from "./history.js";

/** Reads `[<remote> | <url>] [<ref>]`. A remote's name cannot have a colon. */
function targetOf(args: Arguments) {
  const [target, ref] = args.operands([], 2);
  return { target: target?.includes(":") ? { url: target } : { remote: target }, ref };
}

function refspecOptions(refspec: string) {
  const [source, destination, ...extra] = refspec.replace(/^\+/, "").split(":");
  if (extra.length > 0 || (destination ?? source) === "") {
    throw new UsageError("the ref must be <ref>, <src>:<dst> or :<dst>");
  }
  return { ref: source || destination, remoteRef: destination, force: refspec[0] === "+", delete: !source };
}

function refusalOf({ error, refs }: GitPushResult): string {
  const refused = Object.entries(refs).filter(([, { ok }]) => !ok);
  const reasons = refused.map(([ref, result]) => `${ref}: ${result.error ?? "refused"}`);
  return reasons.join("; ") || error || "the remote refused the push";
}

export const remoteCommands: Commands = {
  fetch: {
    usage: "[--depth <n>] [--[no-]single-branch] [--[no-]tags] [--prune] [<remote> | <url>] [<ref>]",
    flags: ["--depth=", "--single-branch", "--no-single-branch", "--tags", "--no-tags", "-p|--prune"],
    async run({ git, args, place: { dir } }) {
      const { target, ref } = targetOf(args);
      await git.fetch({
        dir,
        ...target,
        ref,
        depth: args.integer("--depth", 1),
        singleBranch: args.toggle("single-branch"),
        tags: args.toggle("tags"),
        prune: args.has("--prune"),
      });
    },
  },

  pull: {
    usage: "[--ff-only | --no-ff] [<remote> | <url>] [<ref>]",
    flags: FAST_FORWARD_FLAGS,
    async run({ git, args, place: { dir }, env }) {
      // The branch that is named is the remote's. It is always merged into the current one.
      const { target, ref: remoteRef } = targetOf(args);
      await git.pull({ dir, ...target, remoteRef, env, ...fastForwardOptions(args) });
    },
  },

  push: {
    usage: "[-f] [-d] [<remote> | <url>] [<ref> | <src>:<dst>]",
    flags: ["-f|--force", "-d|--delete"],
    async run({ git, args, place: { dir } }) {
      const { target, ref } = targetOf(args);
      if (args.has("--delete") && ref === undefined)
        throw new UsageError("--delete needs a remote and a ref");
      const refspec = ref === undefined ? undefined : refspecOptions(ref);
      const result = await git.push({
        dir,
        ...target,
        ...refspec,
        force: args.has("--force") || refspec?.force,
        delete: args.has("--delete") || refspec?.delete,
      });
      if (!result.ok) throw new Error(refusalOf(result));
    },
  },

  remote: {
    usage: "[-v] | add [-f] <name> <url> | remove <name>",
    flags: ["-v|--verbose", "-f|--force"],
    async run({ git, args, place: { dir } }) {
      const [action] = args.words;
      if (action === "add") {
        const [, name, url] = args.operands([action, "<name>", "<url>"]);
        return git.remoteAdd({ dir, name, url, force: args.has("--force") });
      }
      if (action === "remove" || action === "rm") {
        return git.remoteRemove({ dir, name: args.operands([action, "<name>"])[1] });
      }
      if (action !== undefined) throw new UsageError(`unknown action '${action}'`);
      const remotes = (await git.remoteList({ dir })).toSorted((a, b) => (a.name < b.name ? -1 : 1));
      if (!args.has("--verbose")) return lines(remotes.map(({ name }) => name));
      return lines(remotes.flatMap(({ name, url }) => [`${name}\t${url} (fetch)`, `${name}\t${url} (push)`]));
    },
  },
};
