// What the storage remembers of an attached directory. It lies outside the tree, where no guest can forge it.

import { storageOf } from "../workspace/storage.js";
import type { Workspace } from "../workspace/workspace.js";

/**
 * The *base* is the tree that both sides last agreed on. After a partial apply, or attaching over
 * unapplied work, no single checkpoint has it.
 */
export interface DirectoryRecord {
  directory: string;
  /** Has the base of every path that is not in `held`. With `null`, the base is empty. */
  checkpoint: string | null;
  /** The older checkpoint that has the base of a path, or `null` if the path is not in the base. */
  held: Map<string, string | null>;
  /** A host file that still has this stamp is as it is in the base, and need not be read. */
  stamps: Map<string, string>;
}

export const labelOf = (at: string) => `host directory at ${at}`;

export function emptyRecord(directory: string): DirectoryRecord {
  return { directory, checkpoint: null, held: new Map(), stamps: new Map() };
}

export async function loadRecord(workspace: Workspace, at: string): Promise<DirectoryRecord | undefined> {
  const text = await storageOf(workspace.fs).call<string | undefined>((native) => native.attachment(at));
  if (text === undefined) return undefined;
  const stored = JSON.parse(text);
  return { ...stored, held: new Map(stored.held), stamps: new Map(stored.stamps) };
}

export function saveRecord(workspace: Workspace, at: string, record: DirectoryRecord): Promise<void> {
  const text = JSON.stringify({ ...record, held: [...record.held], stamps: [...record.stamps] });
  return storageOf(workspace.fs).call((native) => native.setAttachment(at, text));
}

export function baseCheckpointOf({ held, checkpoint }: DirectoryRecord, path: string): string | null {
  const older = held.get(path);
  return older === undefined ? checkpoint : older;
}

function checkpointsOf({ held, checkpoint }: DirectoryRecord): Set<string> {
  return new Set([checkpoint, ...held.values()].filter((id) => id !== null));
}

/** Whether nobody has deleted a checkpoint that the base is in. */
export async function isWhole(workspace: Workspace, record: DirectoryRecord): Promise<boolean> {
  const existing = new Set((await workspace.checkpoints.list()).map(({ id }) => id));
  return [...checkpointsOf(record)].every((id) => existing.has(id));
}

/** Deletes our checkpoints that the stored record does not need, also those that a crash has left. */
export async function dropSpareCheckpoints(workspace: Workspace, at: string): Promise<void> {
  const record = await loadRecord(workspace, at);
  const needed = record ? checkpointsOf(record) : new Set();
  for (const { id, label } of await workspace.checkpoints.list()) {
    if (label === labelOf(at) && !needed.has(id)) await workspace.checkpoints.delete(id);
  }
}
