import { posix } from "node:path";
import { isStorable, requireInCheckout } from "../commands/add.js";
import { dropBelow, type IndexEntry, stage, writeIndex } from "../repo/index-file.js";
import { parentOf, parentsOf, relativeTo } from "../repo/paths.js";
import { Repository } from "../repo/repository.js";
import { lines } from "../repo/text.js";
import { Mode } from "../repo/trees.js";
import { Worktree } from "../repo/worktree.js";
import type { Commands } from "./command.js";

interface Move {
  from: string;
  to: string;
}

/** Plans the moves of one command line. */
class Moves {
  readonly planned: Move[] = [];
  /** The same for each tracked file that goes along. */
  readonly tracked: Move[] = [];
  readonly #targets = new Set<string>();
  readonly #below = new Map<string, string[]>();

  constructor(
    readonly tree: Worktree,
    sources: string[],
  ) {
    for (const source of sources) this.#below.set(source, []);
    for (const path of tree.index.paths())
      for (const parent of parentsOf(path)) this.#below.get(parent)?.push(path);
  }

  /** Gives what is wrong with the move, or else plans it. */
  async plan({ from, to }: Move, force: boolean, wantsDirectory: boolean): Promise<string | undefined> {
    const { index } = this.tree;
    const [source, target] = [await this.tree.stat(from), await this.tree.stat(to)];
    if (!source) return "bad source";
    if (to === from || to.startsWith(`${from}/`)) return "can not move directory into itself";
    if (source.isDirectory && target) return "destination already exists";
    const paths = source.isDirectory && !index.has(from) ? (this.#below.get(from) ?? []) : [from];
    if (paths.length === 0) return "source directory is empty";
    if (paths.some((path) => index.conflicts.has(path))) return "conflicted";
    if (!paths.every((path) => index.has(path))) return "not under version control";
    if (target && !force) return "destination exists";
    if (target?.isDirectory) return "Cannot overwrite";
    if (this.#targets.has(to)) return "multiple sources for the same target";
    if (wantsDirectory && !source.isDirectory) return "destination directory does not exist";
    for (const path of paths) {
      const entry = index.get(path) as IndexEntry;
      if (entry.mode === Mode.submodule || entry.isSkipped)
        throw new Error(`moving '${path}', a submodule or a skip-worktree file, is not supported`);
      if (!(await this.tree.stat(path))) return "bad source";
    }
    this.#targets.add(to);
    this.planned.push({ from, to });
    for (const path of paths) this.tracked.push({ from: path, to: to + path.slice(from.length) });
    return undefined;
  }

  async carryOut(): Promise<void> {
    const { tree } = this;
    const { index, repo } = tree;
    await requireInCheckout(
      repo,
      this.tracked.map(({ to }) => to),
    );
    for (const { from, to } of this.planned) {
      if (parentOf(to) && !(await tree.stat(parentOf(to)))?.isDirectory)
        throw new Error(`renaming '${from}' failed: No such file or directory`);
      await repo.files.rename(tree.absolute(from), tree.absolute(to));
    }
    for (const { from, to } of this.tracked) {
      const entry = index.get(from);
      if (!entry) throw new Error(`cannot move both '${from}' and its parent directory`);
      if (!isStorable(to, entry)) throw new Error(`git does not allow the path '${to}'`);
      stage(index, from, undefined);
      stage(index, to, entry);
    }
    dropBelow(index, this.#targets);
    await writeIndex(repo, index);
  }
}

export const moveCommands: Commands = {
  mv: {
    usage: "[-f] [-k] [-n] [-v] <source>... <destination>",
    flags: ["-f|--force", "-k", "-n|--dry-run", "-v|--verbose"],
    readsOnly: (args) => args.has("--dry-run"),
    async run({ call, args, place }) {
      const words = args.operands(["<source>", "<destination>"], Infinity) as string[];
      const tree = await Worktree.open(await Repository.open(call));
      const sources = words.map((word) => relativeTo(place.dir, place.fromTop(word)));
      const destination = sources.pop() as string;
      const isInto = destination === "" || (await tree.stat(destination))?.isDirectory === true;
      if (!isInto && sources.length > 1) throw new Error(`destination '${destination}' is not a directory`);

      const moves = new Moves(tree, sources);
      const checked: string[] = [];
      for (const from of sources) {
        const to = isInto ? posix.join(destination, posix.basename(from)) : destination;
        checked.push(`Checking rename of '${from}' to '${to}'`);
        const problem = await moves.plan(
          { from, to },
          args.has("--force"),
          !isInto && !!words.at(-1)?.endsWith("/"),
        );
        if (problem && !args.has("-k")) throw new Error(`${problem}, source=${from}, destination=${to}`);
      }
      const named = new Set(sources);
      const inner = moves.tracked.filter(({ from }) => !named.has(from));
      const renamed = [...moves.planned, ...inner].map(({ from, to }) => `Renaming ${from} to ${to}`);
      if (args.has("--dry-run"))
        return lines([
          ...checked,
          ...inner.map(({ from, to }) => `Checking rename of '${from}' to '${to}'`),
          ...renamed,
        ]);
      await moves.carryOut();
      return args.has("--verbose") ? lines(renamed) : "";
    },
  },
};
