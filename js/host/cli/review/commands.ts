// `workcell checkpoint`, `diff`, `restore`, `apply` and `backup`.

import { resolve } from "node:path";
import { UsageError } from "../../base/command-line.js";
import { codeOf } from "../../base/errors.js";
import { Workspace } from "../../index.js";
import { defineCommand } from "../command.js";
import { checkStorageExists, STORAGE_FLAG, workspacePath } from "../fs/storage.js";
import { writeForReview } from "../terminal.js";
import { type OperationName, perform, type Request } from "./operations.js";
import { askOwner } from "./socket.js";

export async function outputOf(storage: string, request: Request): Promise<string> {
  checkStorageExists(storage);
  let workspace: Workspace;
  try {
    workspace = new Workspace({ storage });
  } catch (error) {
    const output = codeOf(error) === "EBUSY" ? await askOwner(storage, request) : undefined;
    if (output === undefined) throw error;
    return output;
  }
  try {
    return await perform(workspace, request);
  } finally {
    await workspace.close();
  }
}

async function print<Name extends OperationName>(
  storage: string,
  operation: Name,
  input: Request<Name>["input"],
): Promise<number> {
  await writeForReview(process.stdout, await outputOf(storage, { operation, input }));
  return 0;
}

export const checkpoint = defineCommand({
  summary: "Make a checkpoint of the workspace's files, and print its id",
  operands: ["[label]"],
  flags: {
    ...STORAGE_FLAG,
    list: { help: "List the checkpoints instead, oldest first" },
    delete: { value: "checkpoint", help: "Delete the one with this id or label instead" },
  },
  run({ storage, list, delete: name }, [label]) {
    if ([label, list, name].filter(Boolean).length > 1) {
      throw new UsageError("Give only one of a label, --list and --delete.");
    }
    if (list) return print(storage, "listCheckpoints", {});
    return name
      ? print(storage, "deleteCheckpoint", { name })
      : print(storage, "createCheckpoint", { label });
  },
});

export const diff = defineCommand({
  summary: "Print what changed since a checkpoint, or by default what apply would write",
  operands: ["[checkpoint]", "[later]"],
  flags: {
    ...STORAGE_FLAG,
    names: { help: "List the changed paths instead of a patch" },
    at: { value: "path", help: "The directory of the workspace to compare. Default: /workspace" },
  },
  run: ({ storage, names, at }, [from, to]) =>
    print(storage, "diff", { from, to, names, at: workspacePath(at) }),
});

export const restore = defineCommand({
  summary: "Put the files back as they were at a checkpoint, and print the id of one that undoes this",
  operands: ["<checkpoint>", "[paths...]"],
  flags: STORAGE_FLAG,
  run({ storage }, [name = "", ...paths]) {
    return print(storage, "restore", { name, paths: chosen(paths)?.map((path) => workspacePath(path)) });
  },
});

export const apply = defineCommand({
  summary: "Write the changes to the directory that --dir attached",
  operands: ["[paths...]"],
  flags: {
    ...STORAGE_FLAG,
    at: { value: "path", help: "Where in the workspace the directory is attached. Default: /workspace" },
  },
  run: ({ storage, at }, paths) => print(storage, "apply", { at: workspacePath(at), paths: chosen(paths) }),
});

export const backup = defineCommand({
  summary: "Write a consistent copy of the storage file",
  operands: ["<file>"],
  flags: STORAGE_FLAG,
  run: ({ storage }, [file = ""]) => print(storage, "backup", { file: resolve(file) }),
});

function chosen(paths: string[]): string[] | undefined {
  // As from a shell's unset variable. It must not stand for everything.
  if (paths.includes("")) throw new UsageError("A path is empty. Leave it out, or name one.");
  return paths.length > 0 ? paths : undefined;
}
