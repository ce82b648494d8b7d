// `workcell fs import` and `workcell fs export`.

import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { UsageError } from "../../base/command-line.js";
import { causeOf } from "../../base/errors.js";
import { HostTree, withRealParents } from "../../host-directory/trees/host-tree.js";
import type { Place } from "../../host-directory/trees/tree.js";
import { WorkspaceTree } from "../../host-directory/trees/workspace-tree.js";
import { defineCommand } from "../command.js";
import { copy } from "./copy.js";
import { STORAGE_FLAG, withExistingStorage, withStorage, workspacePath } from "./storage.js";

export const importCommand = defineCommand({
  summary: "Copy a file, or what a directory holds, into the workspace, by default to /workspace",
  operands: ["<source>", "[path]"],
  flags: STORAGE_FLAG,
  run(flags, [source = "", operand = "./"]) {
    const sourcePath = realSource(source);
    return withStorage(flags.storage, async (fs) => {
      const from = { tree: new HostTree(flags.storage), path: sourcePath };
      if ((await from.tree.describe(from.path))?.kind === "storage") {
        throw new UsageError(`${source} is the storage itself. Name another file to import.`);
      }
      const to = { tree: new WorkspaceTree(fs), path: workspacePath(operand) };
      if (await goesInside(from, to, operand)) to.path = join(to.path, basename(source));
      if (!(await to.tree.describe(dirname(to.path)))) await fs.mkdir(dirname(to.path), { recursive: true });
      return await copy(from, to);
    });
  },
});

export const exportCommand = defineCommand({
  summary: "Copy a file, or what a directory holds, out of the workspace, by default from /workspace",
  operands: ["[path]", "<target>"],
  flags: STORAGE_FLAG,
  run: (flags, operands) =>
    withExistingStorage(flags.storage, async (fs) => {
      const target = operands.at(-1) ?? "";
      const from = { tree: new WorkspaceTree(fs), path: workspacePath(operands.at(-2)) };
      // A missing path is refused before the target's parents are made.
      await fs.lstat(from.path);
      const path = existsSync(target) ? realpathSync.native(target) : withRealParents(target);
      const to = { tree: new HostTree(flags.storage), path };
      if (await goesInside(from, to, target)) to.path = withRealParents(join(path, basename(from.path)));
      return await copy(from, to);
    }),
});

function realSource(source: string): string {
  try {
    return realpathSync.native(source);
  } catch (error) {
    throw new UsageError(`Cannot read ${source}: ${causeOf(error)}. Name a file or directory to import.`);
  }
}

/** As with `cp`, a file that is copied to a directory lands in it. */
async function goesInside(from: Place, to: Place, spelling: string): Promise<boolean> {
  if ((await from.tree.describe(from.path))?.kind === "directory") return false;
  return spelling.endsWith("/") || (await to.tree.describe(to.path))?.kind === "directory";
}
