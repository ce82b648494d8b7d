// `workcell fs ls` and `workcell fs cat`.

import { posix } from "node:path";
import { WorkspaceTree } from "../../host-directory/trees/workspace-tree.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";
import { defineCommand } from "../command.js";
import { printable, report, write } from "../terminal.js";
import { STORAGE_FLAG, withExistingStorage, workspacePath } from "./storage.js";

const LINES_PER_WRITE = 1024;

export const ls = defineCommand({
  summary: "List a directory of the workspace, by default /workspace",
  operands: ["[path]"],
  flags: {
    ...STORAGE_FLAG,
    long: { help: "Show each entry's kind, mode, size and time, and where a link leads" },
    recursive: { help: "List the directories below it too" },
  },
  run: (flags, [operand]) =>
    withExistingStorage(flags.storage, async (fs) => {
      const path = workspacePath(operand);
      if (operand === undefined && !(await new WorkspaceTree(fs).describe(path))) {
        report(`There is no ${path} yet. Give the path "/" to list the top of the tree.`);
        return 0;
      }
      const { isDirectory } = await fs.stat(path);
      const directory = isDirectory ? path : posix.dirname(path);
      const names = isDirectory ? await namesIn(fs, path, flags.recursive) : [posix.basename(path)];
      for (let at = 0; at < names.length; at += LINES_PER_WRITE) {
        const page = names.slice(at, at + LINES_PER_WRITE);
        const lines = flags.long
          ? await Promise.all(page.map((name) => longLine(fs, directory, name)))
          : page;
        await write(process.stdout, `${lines.map(printable).join("\n")}\n`);
      }
      return 0;
    }),
});

export const cat = defineCommand({
  summary: "Print a file of the workspace",
  operands: ["<path>"],
  flags: STORAGE_FLAG,
  run: (flags, [operand]) =>
    withExistingStorage(flags.storage, async (fs) => {
      for await (const piece of await fs.readFile(workspacePath(operand))) await write(process.stdout, piece);
      return 0;
    }),
});

async function namesIn(fs: WorkspaceFs, directory: string, recursive: boolean): Promise<string[]> {
  if (!recursive) return (await fs.readdir(directory)).map(({ name }) => name);
  return (await fs.find(directory)).map(({ path }) => posix.relative(directory, path));
}

async function longLine(fs: WorkspaceFs, directory: string, name: string): Promise<string> {
  const path = posix.join(directory, name);
  const { isDirectory, isSymbolicLink, mode, size, mtime } = await fs.lstat(path);
  return [
    isDirectory ? "d" : isSymbolicLink ? "l" : "-",
    mode.toString(8).padStart(4, "0"),
    String(size).padStart(10),
    new Date(mtime).toJSON(),
    isSymbolicLink ? `${name} -> ${await fs.readlink(path)}` : name,
  ].join(" ");
}
