import { advance } from "../repo/checkout.js";
import { signatures } from "../repo/identity.js";
import { stage, writeIndex } from "../repo/index-file.js";
import { readCommit, writeCommit } from "../repo/objects.js";
import { parentsOf } from "../repo/paths.js";
import { deleteRef, headRef, resolveCommit, shortName, writeRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { mergeSnapshots } from "../repo/three-way.js";
import { differences, type Snapshot, snapshotOf, writeSnapshot } from "../repo/trees.js";
import { Worktree } from "../repo/worktree.js";
import type { Options } from "./options.js";

// Stashes are kept as stock git keeps them: in the log of one ref.
const REF = "refs/stash";
const LOG = `logs/${REF}`;
const ANONYMOUS = { name: "git stash", email: "git@stash" };

interface Stash {
  oid: string;
  /** Who made it, and when. */
  signature: string;
  message: string;
}

/** Newest first. */
async function readStashes(repo: Repository): Promise<Stash[]> {
  const lines = (await repo.files.readText(repo.own(LOG))).matchAll(/^\w{40} (\w{40}) ([^\t\n]*)\t(.*)$/gm);
  return Array.from(lines, ([, oid = "", signature = "", message = ""]) => ({
    oid,
    signature,
    message,
  })).reverse();
}

async function writeStashes(repo: Repository, stashes: Stash[]): Promise<void> {
  if (!stashes[0]) return deleteRef(repo, REF);
  const lines = stashes.map(({ oid, signature, message }, position) => {
    const previous = stashes[position + 1]?.oid ?? "0".repeat(40);
    return `${previous} ${oid} ${signature}\t${message}\n`;
  });
  await repo.files.write(repo.own(LOG), lines.reverse().join(""));
  await writeRef(repo, REF, stashes[0].oid);
}

export async function stashPush(repo: Repository, options: Options<"stashPush">): Promise<void> {
  const tree = await Worktree.open(repo);
  const head = await readCommit(repo, await resolveCommit(repo, "HEAD"));
  const committed = await snapshotOf(repo, head.oid);
  // A file that was only taken out of the index is about to be overwritten too.
  const current = await tree.store(new Set([...tree.index.keys(), ...committed.keys()]));
  if (differences(committed, tree.index).length + differences(committed, current).length === 0) {
    throw new Error("there are no local changes to save");
  }
  const people = await signatures(repo, {}, ANONYMOUS);
  const save = async (snapshot: Snapshot, message: string, parent: string[]) =>
    writeCommit(repo, { message, tree: await writeSnapshot(repo, snapshot), parent, ...people });
  const branch = shortName((await headRef(repo)) ?? "(no branch)");
  const place = `${branch}: ${head.oid.slice(0, 7)} ${head.message.split("\n")[0]}`;
  const message = (options.message ? `On ${branch}: ${options.message}` : `WIP on ${place}`).replace(
    /\s+/g,
    " ",
  );
  const oid = await save(current, message, [
    head.oid,
    await save(tree.index, `index on ${place}`, [head.oid]),
  ]);
  const { name, email, timestamp } = people.committer;
  const signature = `${name} <${email}> ${timestamp} +0000`.replaceAll("\t", " ");
  await writeStashes(repo, [{ oid, signature, message }, ...(await readStashes(repo))]);
  // With what was saved as the index, only an untracked file can be in the way, and it is not lost.
  tree.index.clear();
  for (const [path, entry] of current) tree.index.set(path, entry);
  await advance(tree, current, committed);
  await writeIndex(repo, tree.index);
}

export async function stashList(repo: Repository): Promise<string[]> {
  return (await readStashes(repo)).map(({ message }, position) => `stash@{${position}}: ${message}`);
}

export async function stashPop(
  repo: Repository,
  { index: position = 0 }: Options<"stashPop">,
): Promise<void> {
  const stashes = await readStashes(repo);
  const stash = stashes[position];
  if (!stash) throw new Error(`there is no stash@{${position}}`);
  const tree = await Worktree.open(repo);
  const staged = new Map(tree.index);
  const base = await snapshotOf(repo, (await readCommit(repo, stash.oid)).parent[0]);
  const merged = await mergeSnapshots(repo, base, staged, await snapshotOf(repo, stash.oid));
  await advance(tree, staged, merged);
  // The changes come back unstaged, except for new files, which would otherwise be untracked.
  const added = differences(staged, merged).filter((path) => !staged.has(path));
  const replaced = new Set(added);
  for (const [path, entry] of staged) {
    if (!parentsOf(path).some((parent) => replaced.has(parent))) tree.index.set(path, entry);
  }
  for (const path of added) stage(tree.index, path, merged.get(path));
  await writeIndex(repo, tree.index);
  await writeStashes(repo, stashes.toSpliced(position, 1));
}
