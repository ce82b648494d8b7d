// The flag `--dir`.

import { UsageError } from "../base/command-line.js";
import { messageOf } from "../base/errors.js";
import type { HostDirectory } from "../host-directory/types.js";
import type { Workspace } from "../workspace/workspace.js";
import { report } from "./terminal.js";

const project = (): typeof import("../host-directory/project.js") => require("../host-directory/project.js");

export function checkDirectory(directory: string | undefined): void {
  try {
    if (directory !== undefined) project().realDirectory(directory);
  } catch (error) {
    throw new UsageError(`${messageOf(error)} Check the path after --dir.`);
  }
}

export async function attach(workspace: Workspace, directory: string): Promise<HostDirectory> {
  const attached = await project().attachDirectory(workspace, directory);
  for (const { path, reason } of attached.skipped) report(`Skipped ${path}: ${reason}`);
  for (const path of attached.conflicts) {
    report(`${path} has changed both in ${directory} and in the workspace, which keeps its own.`);
  }
  return attached;
}
