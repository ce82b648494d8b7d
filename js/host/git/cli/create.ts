// The subcommands that make a repository.

import { posix } from "node:path";
import { UsageError } from "../../base/command-line.js";
import { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";

/** Where a clone goes when the command line does not say. */
function directoryFor(url: string): string | undefined {
  const path = URL.canParse(url) ? new URL(url).pathname : url;
  const name = path.split("/").findLast((segment) => segment !== "" && segment !== ".git");
  const directory = name?.replace(/\.git$/, "");
  return directory === "." || directory === ".." ? undefined : directory;
}

export const createCommands = {
  init: {
    usage: "[-b <branch>] [--bare] [<dir>]",
    flags: ["-b|--initial-branch=", "--bare"],
    standalone: true,
    async run({ git, args, place }) {
      const [directory = "."] = args.operands([], 1);
      const dir = posix.resolve(place.cwd, directory);
      const bare = args.has("--bare");
      await git.init({ dir, bare, defaultBranch: args.value("--initial-branch") });
      return `Initialized empty Git repository in ${posix.join(dir, bare ? "/" : ".git/")}\n`;
    },
  },

  clone: {
    usage: "[--depth <n>] [-b <ref>] [--[no-]single-branch] [--[no-]tags] <url> [<dir>]",
    flags: ["--depth=", "-b|--branch=", "--single-branch", "--no-single-branch", "--tags", "--no-tags"],
    standalone: true,
    async run({ git, args, place }) {
      const [url, directory = directoryFor(url)] = args.operands(["<url>"], 2);
      if (!directory) throw new UsageError("the URL suggests no directory name, so give one");
      const dir = posix.resolve(place.cwd, directory);
      await git.clone({
        url,
        dir,
        ref: args.value("--branch"),
        depth: args.integer("--depth", 1),
        singleBranch: args.toggle("single-branch"),
        noTags: args.toggle("tags") !== true,
      });
      return `Cloning into '${dir}'...\n`;
    },
  },
} satisfies Commands;

/** Every word of a command line that could name the directory of a new repository. */
export function newDirectories([name, ...rest]: readonly string[]): string[] {
  if (name !== "init" && name !== "clone") return [];
  const { words } = new Arguments(rest, createCommands[name].flags);
  if (name === "init") return words;
  const [url = "", ...directories] = words;
  return directories.length > 0 ? directories : [directoryFor(url) ?? "."];
}
