// Brings the host's changes into the copy, around the work that has not been applied.

import { posix } from "node:path";
import { codedError } from "../base/errors.js";
import { inPacedBatches } from "../base/pace.js";
import { parentsOf, sorted } from "../git/repo/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { areSame, type Version } from "./compare.js";
import type { HostSide } from "./host-side.js";
import { type DirectoryRecord, saveRecord } from "./record.js";
import { directoriesNeededBy, findPending, holding, type Pending, Snapshot } from "./snapshot.js";
import { copyLeaf, type Entry } from "./trees/tree.js";
import { WorkspaceTree } from "./trees/workspace-tree.js";
import type { AttachedDirectory } from "./types.js";

/** A file that changed this lately can change again and keep its stamp. FAT's clock is the coarsest. */
const TICK_MS = 2000;

/** A path that only the host has changed. */
interface Update {
  path: string;
  entry: Entry | undefined;
  old: Entry | undefined;
}

export async function copyIn(
  workspace: Workspace,
  at: string,
  host: HostSide,
  record: DirectoryRecord,
): Promise<Pick<AttachedDirectory, "updated" | "conflicts" | "skipped">> {
  const settledBefore = Date.now() - TICK_MS;
  const { entries, skipped } = await host.scan();
  const start = await Snapshot.take(workspace, at);
  const pending = await findPending(workspace, at, record, start);
  if (record.directory !== host.directory && pending.length > 0) {
    const message = `${at} has changes to ${record.directory} that are not applied.`;
    throw codedError("ECONFLICT", `${message} Apply them, or attach ${host.directory} elsewhere.`);
  }
  await makeRoot(workspace, at, start);

  const onHost = (path: string): Version => ({ source: host, entry: entries.get(path) });
  const hasOldStamp = (path: string) =>
    record.stamps.has(path) && record.stamps.get(path) === entries.get(path)?.stamp;

  const conflicts: string[] = [];
  const unapplied: Pending[] = [];
  await inPacedBatches(pending, async (change) => {
    if (await areSame(change.path, onHost(change.path), change.after)) return;
    unapplied.push(change);
    if (!(await areSame(change.path, onHost(change.path), change.before))) conflicts.push(change.path);
  });

  const held = holding(unapplied);
  const pendingPaths = new Set(pending.map(({ path }) => path));
  const all = new Set([...entries.keys(), ...(await start.paths())]);
  const others = sorted([...all].filter((path) => !pendingPaths.has(path) && !hasOldStamp(path)));
  const differing = await inPacedBatches(others, async (path): Promise<Update[]> => {
    const base = await start.version(path);
    return (await areSame(path, onHost(path), base))
      ? []
      : [{ path, entry: entries.get(path), old: base.entry }];
  });

  const needed = directoriesNeededBy(unapplied);
  const closed = new Set(
    unapplied.flatMap(({ path, after }) => (after.entry?.kind === "directory" ? [] : path)),
  );
  const updates: Update[] = [];
  for (const update of differing.flat()) {
    const { path, entry } = update;
    // The host's entry has no place in the copy, or would take that of a directory with work in it.
    if (needed.has(path) || parentsOf(path).some((parent) => closed.has(parent))) {
      held.set(path, null);
      if (entry) conflicts.push(path);
    } else updates.push(update);
  }
  await write(workspace, at, host, updates);

  const updated = new Set(updates.map(({ path }) => path));
  const end = await Snapshot.take(workspace, at);
  // What a run has written meanwhile is its work, and no part of the base.
  for (const path of await end.touchedSince(start.id)) {
    if (!updated.has(path) && !held.has(path)) held.set(path, start.id);
  }
  const stamps = new Map<string, string>();
  for (const [path, { kind, stamp, changedAt = Infinity }] of entries) {
    if (stamp && kind === "file" && changedAt < settledBefore && !held.has(path)) stamps.set(path, stamp);
  }
  await saveRecord(workspace, at, { directory: host.directory, checkpoint: end.id, held, stamps });
  return { updated: [...updated], conflicts: sorted(conflicts), skipped };
}

async function makeRoot(workspace: Workspace, at: string, now: Snapshot): Promise<void> {
  for (const path of [...parentsOf(at.slice(1)), at.slice(1)]) {
    const entry = await now.describe(posix.relative(at, `/${path}`));
    if (entry && entry.kind !== "directory") {
      throw codedError("ENOTDIR", `Cannot attach at ${at}, because /${path} is a ${entry.kind}.`);
    }
  }
  await workspace.fs.mkdir(at, { recursive: true });
}

/** `updates` has parents first. */
async function write(workspace: Workspace, at: string, host: HostSide, updates: Update[]): Promise<void> {
  const { fs } = workspace;
  const target = new WorkspaceTree(fs);
  const isReplaced = ({ entry, old }: Update) => old !== undefined && old.kind !== entry?.kind;
  await inPacedBatches(updates.filter(isReplaced).reverse(), ({ path }) => fs.rm(posix.join(at, path)));
  await inPacedBatches(updates, async ({ path, entry }) => {
    if (entry?.kind === "directory") await fs.mkdir(posix.join(at, path), { mode: entry.mode });
  });
  await inPacedBatches(updates, async (update) => {
    const { path, entry } = update;
    if (!entry || entry.kind === "directory") return;
    const old = isReplaced(update) ? undefined : update.old;
    await copyLeaf(host, target, { from: path, to: posix.join(at, path), entry, old });
  });
}
