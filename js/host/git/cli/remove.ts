// The subcommands that delete files.

import { inBatches } from "../../base/batches.js";
import { findLitter, removeLitter } from "../commands/clean.js";
import { PathspecNotFoundError } from "../errors.js";
import { stage, writeIndex } from "../repo/index-file.js";
import { Pathspec, parentOf, parentsOf, relativeTo, sorted } from "../repo/paths.js";
import { readRef } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { lines } from "../repo/text.js";
import { isSame, Mode, snapshotOf } from "../repo/trees.js";
import { Worktree } from "../repo/worktree.js";
import { type Commands, type Place, Refusal } from "./command.js";
import { pathPrinter } from "./status.js";

/** Refuses to lose content that no commit has, unless a copy stays. */
async function requireSaved(tree: Worktree, paths: string[], keepsFiles: boolean): Promise<void> {
  const head = await snapshotOf(tree.repo, await readRef(tree.repo, "HEAD"));
  const files = await tree.look(paths);
  const problems = new Map<string, string[]>();
  for (const path of paths) {
    const [staged, file] = [tree.index.get(path), files.get(path)];
    if (!staged || !file || (keepsFiles && staged.isIntended)) continue;
    const [isEdited, isStaged] = [
      staged.isIntended || !isSame(staged, file),
      !isSame(staged, head.get(path)),
    ];
    if (keepsFiles ? !(isEdited && isStaged) : !(isEdited || isStaged)) continue;
    const problem =
      isEdited && isStaged
        ? "staged content different from both the\nfile and the HEAD"
        : isStaged
          ? "changes staged in the index"
          : "local modifications";
    if (!problems.get(problem)?.push(path)) problems.set(problem, [path]);
  }
  const messages = Array.from(problems, ([problem, all]) => [
    `error: the following ${all.length === 1 ? "file has" : "files have"} ${problem}:`,
    ...all.map((path) => `    ${path}`),
    problem.includes("both")
      ? "(use -f to force removal)"
      : "(use --cached to keep the file, or -f to force removal)",
  ]);
  if (messages.length > 0) throw new Refusal(1, lines(messages.flat()));
}

/** Removes files, and then the directories that they leave empty, other than the working directory. */
async function removeFiles(tree: Worktree, paths: string[], { cwd }: Place): Promise<void> {
  const { files } = tree.repo;
  await inBatches(paths, async (path) => {
    const stat = await tree.stat(path);
    if (stat?.isDirectory) throw new Error(`git rm: '${path}': Is a directory`);
    if (stat) await files.remove(tree.absolute(path));
  });
  // Git prunes upwards, and stops at a directory that is already gone.
  const starts = await inBatches(new Set(paths.map(parentOf)), async (parent) =>
    parent && (await tree.stat(parent))?.isDirectory ? parentsOf(`${parent}/`) : [],
  );
  for (const path of sorted(new Set(starts.flat())).reverse()) {
    if (tree.absolute(path) !== cwd) await files.prune(tree.absolute(path));
  }
}

export const removeCommands: Commands = {
  rm: {
    usage: "[-r] [-f] [-n] [-q] [--cached] [--ignore-unmatch] <pathspec>...",
    flags: ["-r", "-f|--force", "-n|--dry-run", "-q|--quiet", "--cached", "--ignore-unmatch"],
    readsOnly: (args) => args.has("--dry-run"),
    async run({ call, args, place }) {
      if (args.words.length === 0) throw new Error("No pathspec was given. Which files should I remove?");
      const tree = await Worktree.open(await Repository.open(call));
      const { index } = tree;
      const spec = Pathspec.typed(place, args.words);
      const paths = sorted(spec.select(index.paths()));
      const [missing] = args.has("--ignore-unmatch") ? [] : spec.unmatched(paths);
      if (missing) throw new PathspecNotFoundError(missing.spelling);
      for (const path of paths) {
        const entry = index.get(path);
        if (entry?.isSkipped)
          throw new Refusal(1, `'${path}' is marked skip-worktree, so it will not be removed`);
        if (entry?.mode === Mode.submodule && !args.has("--cached"))
          throw new Error(`removing the submodule '${path}' is supported only with --cached`);
        const above =
          !args.has("-r") &&
          spec.matching(path).find((item) => item.path === "" || path.startsWith(`${item.path}/`));
        if (above) throw new Error(`not removing '${above.spelling}' recursively without -r`);
      }
      if (!args.has("--force")) await requireSaved(tree, paths, args.has("--cached"));
      if (!args.has("--dry-run")) {
        for (const path of paths) stage(index, path, undefined);
        if (!args.has("--cached")) await removeFiles(tree, paths, place);
        await writeIndex(tree.repo, index);
      }
      return args.has("--quiet") ? "" : lines(paths.map((path) => `rm '${path}'`));
    },
  },

  clean: {
    usage: "(-f [-f] | -n) [-d] [-x | -X] [-e <pattern>] [-q] [<pathspec>...]",
    flags: ["-f|--force", "-n|--dry-run", "-d", "-x", "-X", "-e|--exclude=", "-q|--quiet"],
    readsOnly: (args) => args.has("--dry-run"),
    async run({ call, args, place }) {
      const repo = await Repository.open(call);
      const isDryRun = args.has("--dry-run");
      if (!isDryRun && !args.has("--force") && repo.config.boolean("clean.requireForce") !== false)
        throw new Error("clean.requireForce is true and -f not given: refusing to clean");
      if (args.has("-x") && args.has("-X")) throw new Error("options '-x' and '-X' cannot be used together");
      const tree = await Worktree.open(repo);
      const here = relativeTo(place.dir, place.cwd);
      const paths = await findLitter(tree, {
        spec: Pathspec.typed(place, args.words.length > 0 ? args.words : ["."]),
        directories: args.has("-d") || args.words.length > 0,
        repositories: args.given("--force").length > 1,
        withIgnored: args.has("-x"),
        onlyIgnored: args.has("-X"),
        patterns: args.values("--exclude"),
        kept: here && `${here}/`,
      });
      if (!isDryRun) await removeLitter(tree, paths);
      const shown = pathPrinter(repo, place);
      const verb = isDryRun ? "Would remove" : "Removing";
      return args.has("--quiet") ? "" : lines(paths.map((path) => `${verb} ${shown(path)}`));
    },
  },
};
