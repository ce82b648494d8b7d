import type { Dirent } from "../workspace/fs/types.js";
import { lenient } from "./arguments.js";
import type { ToolDefinition, ToolFailure } from "./definition.js";
import { failureOf } from "./fit.js";
import { z } from "./peers.js";
import {
  absolutePath,
  fsOf,
  PAGING,
  type Page,
  type PageInput,
  paged,
  pageFields,
  type SearchToolOptions,
} from "./search.js";

export interface ListInput extends PageInput {
  path: string;
}

export type ListOutput = (Page & { path: string; entries: Omit<Dirent, "parentPath">[] }) | ToolFailure;

export function defineList(options: SearchToolOptions, root?: string): ToolDefinition<ListInput, ListOutput> {
  const fs = fsOf("ls", options);

  async function list({ path, ...range }: ListInput): Promise<ListOutput> {
    const directory = await absolutePath(fs, path, root);
    const { items, ...page } = await paged(range, (part) => fs.readdir(directory, part), present);
    return { path, ...page, entries: items };
  }

  const tool: ToolDefinition<ListInput, ListOutput> = {
    description: `List the entries of one directory by name, with their type, size and time of change. ${PAGING}`,
    inputSchema: z.object({ path: z.string().describe("The path of the directory."), ...pageFields() }),
    execute: (input) => list(input).catch(failureOf),
  };
  return lenient(tool, (fields) => ({ ...fields, path: fields.path ?? "." }));
}

function present({ name, size, mtime, isFile, isDirectory, isSymbolicLink }: Dirent) {
  return { name, size, mtime, isFile, isDirectory, isSymbolicLink };
}
