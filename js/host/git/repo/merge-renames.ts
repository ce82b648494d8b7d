// The files and directories that one side of a merge has moved.

import { remembered } from "../../base/remembered.js";
import { changesBetween } from "./changes.js";
import { allParentsOf, parentOf, parentsOf } from "./paths.js";
import { withRenames } from "./renames.js";
import type { Repository } from "./repository.js";
import { isSame, type Snapshot } from "./trees.js";

export interface Moves {
  /** New paths by old ones. */
  files: Map<string, string>;
  /** Only those to which the other side has added. `undefined` for one whose files went several ways. */
  directories: Map<string, string | undefined>;
}

/** The directories that `side` has no more, and in or under which `other` has put a new file. */
function vacatedDirectories(base: Snapshot, side: Snapshot, other: Snapshot): Set<string> {
  const added = [...other.keys()].filter((path) => !base.has(path) && !side.has(path));
  if (added.length === 0) return new Set();
  const [before, after] = [allParentsOf(base.keys()), allParentsOf(side.keys())];
  return new Set(added.map(parentOf).filter((path) => before.has(path) && !after.has(path)));
}

/** A directory has gone where most of its files have. */
function movedDirectories(files: Moves["files"], vacated: Set<string>): Moves["directories"] {
  const votes = new Map<string, Map<string, number>>();
  for (const [oldPath, newPath] of files) {
    let [from, to] = [parentOf(oldPath), parentOf(newPath)];
    while (from) {
      if (vacated.has(from)) {
        const counts = remembered(votes, from, () => new Map<string, number>());
        counts.set(to, (counts.get(to) ?? 0) + 1);
      }
      if (from.split("/").at(-1) !== to.split("/").at(-1)) break;
      [from, to] = [parentOf(from), parentOf(to)];
    }
  }
  return new Map(
    Array.from(votes, ([from, counts]) => {
      const [first, second] = [...counts].sort((a, b) => b[1] - a[1]);
      return [from, first?.[1] === second?.[1] ? undefined : first?.[0]];
    }),
  );
}

export async function findMoves(
  repo: Repository,
  base: Snapshot,
  side: Snapshot,
  other: Snapshot,
): Promise<Moves> {
  const vacated = vacatedDirectories(base, side, other);
  const matters = (path: string) =>
    !isSame(base.get(path), other.get(path)) || parentsOf(path).some((parent) => vacated.has(parent));
  const changes = changesBetween(base, side);
  let paired = changes;
  if (changes.some(({ path, after }) => !after && matters(path))) {
    // Like git, look for the likeness only of files whose fate makes a difference to the merge.
    const exact = await withRenames(repo, changes, 1);
    paired = await withRenames(
      repo,
      exact.filter(({ path, after }) => after || matters(path)),
    );
  }
  const files = new Map(
    paired.flatMap(({ path, renamed }) => (renamed ? [[renamed.from, path] as const] : [])),
  );
  return { files, directories: movedDirectories(files, vacated) };
}

/** Where a path that one side has added belongs, if the other has moved a directory around it. */
export function relocated(path: string, { directories }: Moves): string | undefined {
  const from = parentsOf(path).findLast((parent) => directories.has(parent));
  if (from === undefined) return undefined;
  const to = directories.get(from);
  if (to === undefined) throw new Error(`cannot merge '${path}': the other side has split up '${from}'`);
  return to ? to + path.slice(from.length) : path.slice(from.length + 1);
}
