// The subcommands that read and write objects, refs and settings directly.

import { UsageError } from "../../base/command-line.js";
import type { Commands } from "./command.js";
import { lines } from "./format.js";

export const plumbingCommands: Commands = {
  "symbolic-ref": {
    usage: "[--short] [-q] [HEAD]",
    flags: ["--short", "-q|--quiet"],
    async run({ git, args, place: { dir } }) {
      const [ref = "HEAD"] = args.operands([], 1);
      if (ref !== "HEAD") throw new UsageError("only HEAD can be read");
      const branch = await git.currentBranch({ dir, fullname: !args.has("--short") });
      if (branch !== undefined) return `${branch}\n`;
      if (args.has("--quiet")) return { exitCode: 1 };
      throw new Error("ref HEAD is not a symbolic ref");
    },
  },

  "update-ref": {
    usage: "[--force] <ref> <oid>",
    flags: ["--force"],
    async run({ git, args, place: { dir } }) {
      const [ref, value] = args.operands(["<ref>", "<oid>"]);
      await git.updateRef({ dir, ref, value, force: args.has("--force") });
    },
  },

  config: {
    usage: "[--get | --get-all | --add | --unset] <key> [<value>]",
    flags: ["--get", "--get-all", "--add", "--unset"],
    async run({ git, args, place: { dir } }) {
      const mode = args.oneOf("--get", "--get-all", "--add", "--unset");
      const [path, value] =
        mode === "--add" ? args.operands(["<key>", "<value>"]) : args.operands(["<key>"], mode ? 1 : 2);
      if (value !== undefined || mode === "--unset") {
        return git.configSet({ dir, path, value, append: mode === "--add" });
      }
      const values = [(await git.configGet({ dir, path, all: mode === "--get-all" })) ?? []].flat();
      return values.length > 0 ? lines(values) : { exitCode: 1 };
    },
  },
};
