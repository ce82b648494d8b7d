// The subcommands that read and write objects, refs and settings directly.

import { UsageError } from "../../base/command-line.js";
import { Pathspec } from "../repo/paths.js";
import type { Commands, Invocation } from "./command.js";
import { lines, quotePath, treeLine } from "./format.js";

/** As in git, the path of `<rev>:<path>` starts at the top of the repository unless it starts with a dot. */
async function objectNamed({ git, place }: Invocation, name: string) {
  const colon = name.indexOf(":");
  const oid = colon < 0 ? name : name.slice(0, colon);
  const path = colon < 0 ? undefined : name.slice(colon + 1);
  const filepath = path && /^\.\.?\//.test(path) ? place.fromTop(path) : path;
  return git.catFile({ dir: place.dir, oid, filepath });
}

export const plumbingCommands: Commands = {
  "rev-parse": {
    usage: "[--abbrev-ref] <rev> | --show-toplevel",
    flags: ["--abbrev-ref", "--show-toplevel"],
    async run({ git, args, place: { dir } }) {
      const mode = args.oneOf("--abbrev-ref", "--show-toplevel");
      if (mode === "--show-toplevel") {
        args.operands([]);
        return `${await git.repoRoot({ dir })}\n`;
      }
      const [ref] = args.operands(["<rev>"]);
      if (mode && ref === "HEAD") return `${(await git.currentBranch({ dir })) ?? ref}\n`;
      const oid = await git.revParse({ dir, ref });
      const isName = !/[~^]/.test(ref) && !(ref.length >= 4 && oid.startsWith(ref));
      return `${mode && isName ? ref.replace(/^refs\/(heads|tags|remotes)\//, "") : oid}\n`;
    },
  },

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

  "ls-files": {
    usage: "[--ref <ref>]",
    flags: ["--ref="],
    async run({ git, args, place }) {
      args.operands([]);
      const here = new Pathspec(place.dir, [place.cwd]);
      const paths = await git.lsFiles({ dir: place.dir, ref: args.value("--ref") });
      return lines(here.select(paths).map((path) => quotePath(place.fromCwd(path))));
    },
  },

  "ls-tree": {
    usage: "<ref> [<path>]",
    async run({ git, args, place }) {
      const [ref, typed = "."] = args.operands(["<ref>"], 2);
      const path = place.fromTop(typed);
      const entries = await git.lsTree({ dir: place.dir, ref, path: path === "." ? undefined : path });
      return lines(entries.map(treeLine));
    },
  },

  "hash-object": {
    usage: "--stdin [-w]",
    flags: ["--stdin", "-w"],
    async run({ git, args, place: { dir }, stdin }) {
      args.operands([]);
      if (!args.has("--stdin")) throw new UsageError("missing --stdin");
      return `${await git.hashObject({ dir, content: stdin, write: args.has("-w") })}\n`;
    },
  },

  "cat-file": {
    usage: "(-p | -t | -s) <oid>[:<path>]",
    flags: ["-p", "-t", "-s"],
    async run(invocation) {
      const { git, args, place } = invocation;
      const mode = args.oneOf("-p", "-t", "-s");
      if (!mode) throw new UsageError("missing -p, -t or -s");
      const { oid, bytes, type = "blob" } = await objectNamed(invocation, args.operands(["<oid>"])[0]);
      if (mode === "-t") return `${type}\n`;
      if (mode === "-s") return `${bytes.length}\n`;
      if (type === "tree") return lines((await git.lsTree({ dir: place.dir, ref: oid })).map(treeLine));
      return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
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
