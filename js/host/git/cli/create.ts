// The subcommands that make a repository.

import { posix } from "node:path";
import { UsageError } from "../../base/command-line.js";
import { branchesRefspec, checkedUrl, createRepository } from "../commands/setup.js";
import { checkOutClone, cloneRefs, trackStart } from "../remote/clone.js";
import { checkedName } from "../repo/refs.js";
import { findGitdir, Repository } from "../repo/repository.js";
import { directoryFor } from "../repo/urls.js";
import type { Commands } from "./command.js";

export const createCommands: Commands = {
  init: {
    usage: "[-q] [-b <branch>] [--bare] [<dir>]",
    flags: ["-q|--quiet", "-b|--initial-branch=", "--bare"],
    standalone: true,
    async run({ call: here, args, place }) {
      const [directory = "."] = args.operands([], 1);
      const call = { ...here, dir: posix.resolve(place.cwd, directory) };
      const [bare, defaultBranch] = [args.has("--bare"), args.value("--initial-branch")];
      const isAgain = (await findGitdir(call.files, call.dir)) !== undefined;
      const repo = await (isAgain ? Repository.open(call) : createRepository(call, { bare, defaultBranch }));
      if (repo.isBare !== bare)
        throw new Error(`${call.dir} already has a repository that is ${bare ? "not " : ""}bare`);
      const said = `${isAgain ? "Reinitialized existing" : "Initialized empty"} Git repository in ${posix.join(repo.gitdir, "/")}\n`;
      return {
        stdout: args.has("--quiet") ? "" : said,
        stderr:
          isAgain && defaultBranch ? `warning: re-init: ignored --initial-branch=${defaultBranch}\n` : "",
      };
    },
  },

  clone: {
    usage:
      "[-q] [--depth <n>] [-b <branch>] [-o <name>] [--[no-]single-branch] [--[no-]tags] [--bare] [-n] <url> [<dir>]",
    flags: [
      ...["-q|--quiet", "--depth=", "-b|--branch=", "-o|--origin=", "--bare", "-n|--no-checkout"],
      ...["--single-branch", "--no-single-branch", "--tags", "--no-tags", "--no-progress"],
    ],
    standalone: true,
    async run({ call, args, place }) {
      const bare = args.has("--bare");
      const [url, directory = directoryFor(url, bare)] = args.operands(["<url>"], 2);
      if (directory === undefined) throw new UsageError("the URL suggests no directory name, so give one");
      const dir = posix.resolve(place.cwd, directory);
      const present = await call.files.stat(dir);
      if (present && (!present.isDirectory || (await call.files.list(dir)).length > 0)) {
        throw new Error(`destination path '${directory}' already exists and is not an empty directory.`);
      }
      const [remote, depth] = [
        checkedName("remote", args.value("--origin") ?? "origin"),
        args.integer("--depth", 1),
      ];
      const [singleBranch, tags] = [
        args.toggle("single-branch") ?? depth !== undefined,
        args.toggle("tags") ?? true,
      ];
      const repo = await createRepository({ ...call, dir }, { bare });
      await repo.configure(`remote.${remote}.url`, checkedUrl(url));
      if (!tags) await repo.configure(`remote.${remote}.tagOpt`, "--no-tags");
      const { start, commit, isEmpty, only } = await cloneRefs(repo, {
        remote,
        ref: args.value("--branch"),
        depth,
        singleBranch,
        tags,
      });
      let stderr = args.has("--quiet")
        ? ""
        : `Cloning into ${bare ? "bare repository " : ""}'${directory}'...\n`;
      if (isEmpty) stderr += "warning: You appear to have cloned an empty repository.\n";
      if (bare) return { stderr };
      await repo.configure(`remote.${remote}.fetch`, singleBranch ? only : branchesRefspec(remote));
      await trackStart(repo, remote, start);
      if (!commit && !isEmpty)
        stderr += "warning: remote HEAD refers to nonexistent ref, unable to checkout\n";
      if (commit && !args.has("--no-checkout")) await checkOutClone(repo, commit);
      return { stderr };
    },
  },
};
