// The subcommands for branches and tags.

import { UsageError } from "../../base/command-line.js";
import { atMost } from "./arguments.js";
import type { Commands, Invocation } from "./command.js";
import { lines } from "./format.js";

async function switchToNew({ git, args, place: { dir } }: Invocation): Promise<void> {
  const [name, startPoint] = args.operands(["<name>"], 2);
  await git.branch({ dir, name, startPoint, checkout: true });
}

export const refCommands: Commands = {
  branch: {
    usage: "[--show-current] [-d <name>...] [-f] [<name> [<start>]]",
    flags: ["--show-current", "-d|-D|--delete", "-f|--force"],
    async run({ git, args, place: { dir } }) {
      const mode = args.oneOf("--show-current", "--delete");
      if (mode === "--delete") {
        for (const name of args.several("<name>")) await git.branchDelete({ dir, name });
        return;
      }
      const [name, startPoint] = args.operands([], mode ? 0 : 2);
      if (name !== undefined) return git.branch({ dir, name, startPoint, force: args.has("--force") });
      const current = await git.currentBranch({ dir });
      if (mode) return current && `${current}\n`;
      const names = (await git.branchList({ dir })).toSorted();
      return lines(names.map((each) => `${each === current ? "*" : " "} ${each}`));
    },
  },

  tag: {
    usage: "[-d <name>...] [-f] [<name> [<ref>]]",
    flags: ["-d|--delete", "-f|--force"],
    async run({ git, args, place: { dir } }) {
      if (args.has("--delete")) {
        for (const name of args.several("<name>")) await git.tagDelete({ dir, name });
        return;
      }
      const [name, object] = args.operands([], 2);
      if (name !== undefined) return git.tag({ dir, name, object, force: args.has("--force") });
      return lines((await git.tagList({ dir })).toSorted());
    },
  },

  checkout: {
    usage: "[-f] <ref> [-- <path>...] | -b <name> [<start>]",
    flags: ["-f|--force", "-b"],
    async run(invocation) {
      const { git, args, place } = invocation;
      if (args.has("-b")) return switchToNew(invocation);
      const [ref, ...paths] = args.after ? atMost(1, args.before) : args.before;
      if (ref === undefined) throw new UsageError("missing <ref>");
      const force = args.has("--force");
      await git.checkout({ dir: place.dir, ref, paths: place.limit(args.after ?? paths), force });
    },
  },

  switch: {
    usage: "[-c] <name> [<start>]",
    flags: ["-c|--create"],
    async run(invocation) {
      const { git, args, place } = invocation;
      if (args.has("--create")) return switchToNew(invocation);
      await git.checkout({ dir: place.dir, ref: args.operands(["<name>"])[0] });
    },
  },
};
