import { stageFiles } from "../commands/add.js";
import { PathspecNotFoundError } from "../errors.js";
import { writeIndex } from "../repo/index-file.js";
import { Pathspec, parentsOf, sorted } from "../repo/paths.js";
import { Repository } from "../repo/repository.js";
import { lines } from "../repo/text.js";
import { Mode } from "../repo/trees.js";
import { findUntracked } from "../repo/untracked.js";
import { Worktree } from "../repo/worktree.js";
import { type Commands, Refusal } from "./command.js";

/** Throws for a word that names nothing. What exists is no mistake, even if it is ignored or empty. */
async function requireFound(tree: Worktree, spec: Pathspec, found: string[]): Promise<void> {
  for (const { path, spelling, needsDirectory } of spec.unmatched(found)) {
    if (path === "") continue;
    for (const parent of parentsOf(path)) {
      if (tree.index.get(parent)?.mode === Mode.submodule)
        throw new Error(`Pathspec '${spelling}' is in submodule '${parent}'`);
      if ((await tree.stat(parent))?.isSymbolicLink)
        throw new Error(`pathspec '${spelling}' is beyond a symbolic link`);
    }
    const stat = await tree.stat(path);
    if (!stat || (needsDirectory && !stat.isDirectory)) throw new PathspecNotFoundError(spelling);
  }
}

function changeModes({ index }: Worktree, spec: Pathspec, change: string): void {
  if (change !== "+x" && change !== "-x")
    throw new Error(`--chmod param '${change}' must be either -x or +x`);
  for (const [path, entry] of spec.items.length > 0 ? index : []) {
    if (!spec.matches(path) || entry.isSkipped) continue;
    if (entry.mode === Mode.link || entry.mode === Mode.submodule)
      throw new Error(`cannot chmod ${change} '${path}'`);
    index.set(path, { ...entry, mode: change === "+x" ? Mode.executable : Mode.file });
  }
}

export const addCommands: Commands = {
  add: {
    usage: "[-A | -u] [-N] [-f] [-n] [-v] [--chmod=(+|-)x] [<pathspec>...]",
    flags: [
      "-A|--all",
      "-u|--update",
      "-N|--intent-to-add",
      "-f|--force",
      "-n|--dry-run",
      "-v|--verbose",
      "--chmod=",
    ],
    readsOnly: (args) => args.has("--dry-run"),
    async run({ call, args, place }) {
      const tree = await Worktree.open(await Repository.open(call));
      const { index } = tree;
      const [onlyTracked, isDryRun] = [args.has("--update"), args.has("--dry-run")];
      if (onlyTracked && args.has("--all")) throw new Error("options '-A' and '-u' cannot be used together");
      if (args.words.length === 0 && !onlyTracked && !args.has("--all"))
        return { stderr: "Nothing specified, nothing added.\nhint: Maybe you wanted to say 'git add .'?\n" };

      const spec = Pathspec.typed(place, args.words);
      const tracked = sorted(spec.select(index.paths()));
      const found = onlyTracked
        ? undefined
        : await findUntracked(tree, { spec, withIgnored: args.has("--force") });
      const untracked = sorted(found ? [...found.files, ...found.repositories] : []);
      if (onlyTracked) spec.requireAll(tracked);
      else await requireFound(tree, spec, [...tracked, ...untracked]);
      const skipped = tracked.filter((path) => index.get(path)?.isSkipped);

      const changed = await stageFiles(tree, [...tracked, ...untracked], {
        isDryRun,
        onlyIntends: args.has("--intent-to-add"),
      });
      const [onlySkipped] =
        skipped.length > 0
          ? spec.unmatched([...tracked.filter((path) => !index.get(path)?.isSkipped), ...untracked])
          : [];
      if (onlySkipped?.path)
        throw new Refusal(
          1,
          `'${onlySkipped.spelling}' is marked skip-worktree, so it will not be updated in the index`,
        );
      const chmod = args.value("--chmod");
      if (chmod !== undefined) changeModes(tree, spec, chmod);
      if (!isDryRun) await writeIndex(tree.repo, index);

      const named = new Set(spec.paths.flatMap((path) => [...parentsOf(path), path]));
      const passed = found
        ? [...found.ignored, ...found.ignoredDirectories.map((path) => path.slice(0, -1))]
        : [];
      const ignored = sorted(passed.filter((path) => named.has(path)));
      const warnings = (found?.repositories ?? []).map(
        (path) => `warning: adding embedded git repository: ${path.slice(0, -1)}`,
      );
      if (ignored.length > 0) {
        const heading = "The following paths are ignored by one of your .gitignore files:";
        warnings.push([heading, ...ignored, "hint: Use -f if you really want to add them."].join("\n"));
      }
      const nested = new Set(found?.repositories);
      const told = (path: string) =>
        `${index.has(path) ? "add" : "remove"} '${path}${nested.has(`${path}/`) ? "/" : ""}'`;
      return {
        stdout: isDryRun || args.has("--verbose") ? lines(changed.map(told)) : "",
        stderr: lines(warnings),
        exitCode: ignored.length > 0 ? 1 : 0,
      };
    },
  },
};
