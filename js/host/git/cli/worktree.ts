import { UsageError } from "../../base/command-line.js";
import type { Commands } from "./command.js";
import { lines } from "./format.js";

export const worktreeCommands: Commands = {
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
