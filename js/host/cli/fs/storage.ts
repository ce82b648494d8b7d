import { statSync } from "node:fs";
import { posix } from "node:path";
import { WORKSPACE_ROOT } from "../../base/paths.js";
import { Workspace } from "../../index.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";

export const STORAGE_FLAG = {
  storage: { value: "db", required: true, help: "The workspace's SQLite file" },
} as const;

/** A relative path starts where a guest's does. */
export function workspacePath(operand = "."): string {
  return posix.resolve(WORKSPACE_ROOT, operand);
}

export async function withStorage(
  storage: string,
  use: (fs: WorkspaceFs) => Promise<number>,
): Promise<number> {
  const workspace = new Workspace({ storage });
  try {
    return await use(workspace.fs);
  } finally {
    await workspace.close();
  }
}

/** For commands that only read: opening a missing or empty file would make it a workspace. */
export function checkStorageExists(storage: string): void {
  const stats = statSync(storage, { throwIfNoEntry: false });
  if (!stats) throw new Error(`The storage file ${storage} does not exist. Check the path after --storage.`);
  if (stats.isFile() && stats.size === 0) throw new Error(`${storage} is empty, and is not a workspace.`);
}

export async function withExistingStorage(
  ...[storage, use]: Parameters<typeof withStorage>
): Promise<number> {
  checkStorageExists(storage);
  return await withStorage(storage, use);
}
