import { findMergeBase } from "isomorphic-git";
import { listed } from "./checkout.js";
import { mergeLines } from "./line-merge.js";
import { isBinary, linesOf, readAs, writeObject } from "./objects.js";
import { breathe, inBatches } from "./pace.js";
import { parentsOf } from "./paths.js";
import type { Repository } from "./repository.js";
import { differences, type Entry, isSame, Mode, type Snapshot, snapshotOf } from "./trees.js";

export function mergeBases(repo: Repository, ours: string, theirs: string): Promise<string[]> {
  return findMergeBase({ ...repo.library, oids: [ours, theirs] });
}

/** What two sides started from. Where they have merged each other, that is the merge of their bases. */
export async function baseSnapshot(repo: Repository, [first, ...others]: string[]): Promise<Snapshot> {
  let snapshot = await snapshotOf(repo, first);
  for (const other of others) {
    const older = await baseSnapshot(repo, await mergeBases(repo, first as string, other));
    snapshot = await mergeSnapshots(repo, older, snapshot, await snapshotOf(repo, other));
  }
  return snapshot;
}

/** `ours` with the changes from `base` to `theirs`. Throws on a conflict. */
export async function mergeSnapshots(
  repo: Repository,
  base: Snapshot,
  ours: Snapshot,
  theirs: Snapshot,
): Promise<Snapshot> {
  const merged = new Map(ours);
  const conflicts = new Set<string>();
  await inBatches(differences(base, theirs), async (path) => {
    const [old, our, their] = [base.get(path), ours.get(path), theirs.get(path)];
    if (isSame(our, their)) return;
    const isUntouched = isSame(our, old);
    const entry = isUntouched ? their : old && our && their && (await mergeFile(repo, old, our, their));
    if (entry) merged.set(path, entry);
    else if (isUntouched) merged.delete(path);
    else conflicts.add(path);
  });
  for (const parent of [...merged.keys()].flatMap(parentsOf)) if (merged.has(parent)) conflicts.add(parent);
  if (conflicts.size > 0) throw new Error(`merge conflict in ${listed(conflicts)}`);
  return merged;
}

async function mergeFile(
  repo: Repository,
  base: Entry,
  ours: Entry,
  theirs: Entry,
): Promise<Entry | undefined> {
  const sides = [ours, base, theirs];
  if (sides.some(({ mode }) => mode !== Mode.file && mode !== Mode.executable)) return undefined;
  const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
  if (ours.oid === base.oid) return { oid: theirs.oid, mode };
  if (theirs.oid === base.oid || theirs.oid === ours.oid) return { oid: ours.oid, mode };
  const contents = await Promise.all(sides.map(({ oid }) => readAs(repo, "blob", oid)));
  if (contents.some(isBinary)) return undefined;
  await breathe();
  // Latin-1 gives every byte back, whatever the file's real encoding.
  const [our = [], old = [], their = []] = contents.map((content) => linesOf(content.toString("latin1")));
  const text = await mergeLines(old, our, their);
  if (text === undefined) return undefined;
  return { oid: await writeObject(repo, "blob", Buffer.from(text, "latin1")), mode };
}
