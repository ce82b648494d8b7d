import { inBatches } from "../../base/batches.js";
import type { IgnoreOptions } from "../repo/ignores.js";
import type { Pathspec } from "../repo/paths.js";
import type { Repository } from "../repo/repository.js";
import { collapsed, directoriesOf, findUntracked } from "../repo/untracked.js";
import { Worktree } from "../repo/worktree.js";
import type { Options } from "./options.js";

export async function clean(repo: Repository, { directories, dryRun }: Options<"clean">): Promise<string[]> {
  const tree = await Worktree.open(repo);
  const paths = await findLitter(tree, { directories });
  if (!dryRun) await removeLitter(tree, paths);
  return paths.map((path) => path.replace(/\/$/, ""));
}

export interface Litter extends IgnoreOptions {
  spec?: Pathspec;
  directories?: boolean;
  repositories?: boolean;
  onlyIgnored?: boolean;
  /** The working directory, with its slash, which stays. */
  kept?: string;
}

/** What `clean` removes. A directory ends in a slash, and goes with all that it holds. */
export async function findLitter(tree: Worktree, litter: Litter): Promise<string[]> {
  const { directories, repositories, onlyIgnored, kept = "" } = litter;
  const found = await findUntracked(tree, { ...litter, entersIgnored: onlyIgnored });
  const ignoredDirectories = new Set(found.ignoredDirectories);
  const isInIgnored = (path: string) => directoriesOf(path).some((each) => ignoredDirectories.has(each));
  const holdsIgnored = new Set([...found.ignored, ...ignoredDirectories].flatMap(directoriesOf));
  // A directory with nothing ignored about it is not for -X, even if it is empty.
  const unignored = onlyIgnored
    ? [...found.directories].filter((path) => !holdsIgnored.has(path) && !isInIgnored(path))
    : [];
  const plain = [...found.files, ...found.repositories, ...unignored];
  const [wanted, others] = onlyIgnored
    ? [found.ignored, plain]
    : [plain, [...found.ignored, ...ignoredDirectories]];
  const isSpared = (path: string) => path.endsWith("/") && !(repositories && directories);
  const spared = [...others, ...wanted.filter(isSpared), ...found.passedOver, kept];
  const holdsSpared = new Set(spared.flatMap(directoriesOf));
  const emptied = [...found.directories].filter(
    (path) => !holdsSpared.has(path) && (!onlyIgnored || isInIgnored(path)),
  );
  const files = wanted.filter((path) => !isSpared(path));
  // Git spares a directory that has taken the place of a tracked file.
  const isNew = (path: string) => !tree.index.tracks(path.replace(/\/$/, ""));
  if (directories) return collapsed([...files, ...emptied], found.directories, spared).filter(isNew);
  // Even without -d, git takes ignored files out of a directory that is not wholly ignored.
  const apart = onlyIgnored ? others : [];
  return collapsed(files, found.directories, apart).filter((path) => !path.endsWith("/"));
}

export async function removeLitter(tree: Worktree, paths: string[]): Promise<void> {
  await inBatches(paths, (path) => tree.repo.files.removeAll(tree.absolute(path.replace(/\/$/, ""))));
}
