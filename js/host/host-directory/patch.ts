// Unapplied changes, as a person is shown them.

import { posix } from "node:path";
import { type PatchSource, writePatch } from "../workspace/checkpoints/patch.js";
import type { WorkspaceFs } from "../workspace/fs/types.js";
import type { Pending, Snapshot } from "./snapshot.js";
import type { DirectoryChange } from "./types.js";

export function changeOf({ path, before, after }: Pending): DirectoryChange {
  const kind = (after.entry ?? before.entry)?.kind;
  return {
    path,
    change: !before.entry ? "added" : after.entry ? "modified" : "deleted",
    type: kind === "directory" ? "dir" : kind === "link" ? "symlink" : "file",
  };
}

export function patchOf(at: string, pending: readonly Pending[], now: Snapshot): Promise<string> {
  const bases = new Map(pending.map(({ path, base }) => [posix.join(at, path), base?.fs]));
  // The writer asks only for paths that are in the base.
  const baseOf = (path: string) => bases.get(path) as WorkspaceFs;
  const before: PatchSource = {
    lstat: (path) => baseOf(path).lstat(path),
    readlink: (path) => baseOf(path).readlink(path),
    readFile: ((path: string) => baseOf(path).readFile(path)) as WorkspaceFs["readFile"],
  };
  const changes = pending.map((change) => ({ ...changeOf(change), path: posix.join(at, change.path) }));
  return writePatch(before, now.fs, changes, at);
}
