import { inBatches } from "../../base/batches.js";
import type { Stat } from "../../workspace/fs/types.js";
import { excludes, type IgnoreOptions, Ignores } from "./ignores.js";
import { Pathspec, parentsOf, sorted } from "./paths.js";
import { Mode } from "./trees.js";
import type { Worktree } from "./worktree.js";

export interface UntrackedOptions extends IgnoreOptions {
  spec?: Pathspec;
  entersIgnored?: boolean;
  /** Leaves a directory that will be shown as one line, once it is known to hold such a file. */
  settlesFor?: "any file" | "an ignored file";
}

/** What matches the pathspec and is not in the index. Every directory here ends in a slash. */
export interface Untracked {
  files: string[];
  /** Other repositories, which are not entered. */
  repositories: string[];
  /** Those with no tracked file below them, at every depth. */
  directories: Set<string>;
  /** Ignored files and repositories. */
  ignored: string[];
  /** The outermost ignored directories, even if they only lead to what matches or hold tracked files. */
  ignoredDirectories: string[];
  /** What was met, and is not wholly untracked and in the pathspec. */
  passedOver: string[];
}

interface Visit {
  directory: string;
  isIgnored: boolean;
}

export async function findUntracked(tree: Worktree, options: UntrackedOptions = {}): Promise<Untracked> {
  const { index, repo } = tree;
  const { spec = new Pathspec(repo.dir), entersIgnored, settlesFor } = options;
  const ignores = new Ignores(tree, options);
  const found: Untracked = {
    files: [],
    repositories: [],
    directories: new Set(),
    ignored: [],
    ignoredDirectories: [],
    passedOver: [],
  };
  const tracked = index.directories();

  async function visit({ directory, isIgnored }: Visit): Promise<Visit[]> {
    const isWhole = !tracked.has(directory) && spec.matches(`${directory}/`);
    if (!tracked.has(directory) && (await tree.nested(directory))) {
      (isWhole ? (isIgnored ? found.ignored : found.repositories) : found.passedOver).push(`${directory}/`);
      return [];
    }
    if (isWhole) found.directories.add(`${directory}/`);
    else found.passedOver.push(`${directory}/`);
    const others: [string, Stat][] = [];
    (await tree.list(directory)).forEach((stat, path) => {
      if (!(stat.isDirectory ? isSubmodule(tree, path) : index.tracks(path))) others.push([path, stat]);
    });
    if (others.length === 0) return [];
    const judge = isIgnored ? undefined : await ignores.within(directory);
    const deeper: Visit[] = [];
    let isSettled = false;
    for (const [path, { name, isDirectory }] of others) {
      if (name === ".git" || !(isDirectory ? spec.reaches(path) : spec.matches(path))) {
        found.passedOver.push(path);
        continue;
      }
      const isExcluded = !judge || excludes(judge(path, isDirectory));
      if (isDirectory) {
        if (isExcluded && !isIgnored) found.ignoredDirectories.push(`${path}/`);
        if (!isExcluded || entersIgnored) deeper.push({ directory: path, isIgnored: isExcluded });
      } else {
        (isExcluded ? found.ignored : found.files).push(path);
        isSettled ||= isIgnored ? settlesFor !== undefined : settlesFor === "any file" && !isExcluded;
      }
    }
    return isWhole && isSettled ? [] : deeper;
  }

  let level: Visit[] = [{ directory: "", isIgnored: false }];
  while (level.length > 0) level = (await inBatches(level, visit)).flat();
  return found;
}

function isSubmodule({ index }: Worktree, path: string): boolean {
  return (index.conflicts.get(path) ?? [index.get(path)]).some((entry) => entry?.mode === Mode.submodule);
}

/** The directories that lead to a path, each with its slash. For a directory, that includes itself. */
export function directoriesOf(path: string): string[] {
  return parentsOf(path).map((parent) => `${parent}/`);
}

/** Puts the outermost of `directories` in the place of what it holds, unless it also holds one of `apart`. */
export function collapsed(
  paths: Iterable<string>,
  directories: ReadonlySet<string>,
  apart: string[] = [],
): string[] {
  const mixed = new Set(apart.flatMap(directoriesOf));
  const isWhole = (directory: string) => directories.has(directory) && !mixed.has(directory);
  return sorted(new Set([...paths].map((path) => directoriesOf(path).find(isWhole) ?? path)));
}
