import type { Dirent } from "../workspace/fs/types.js";
import type { ToolDefinition, ToolFailure } from "./definition.js";
import { z } from "./peers.js";
import {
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

export function defineList(options: SearchToolOptions): ToolDefinition<ListInput, ListOutput> {
  const fs = fsOf("ls", options);
  return {
    description: `List the entries of one directory by name, with their type, size and time of change. ${PAGING}`,
    inputSchema: z.object({ path: z.string().describe("Absolute path of the directory."), ...pageFields() }),
    execute: ({ path, ...page }) =>
      paged(
        page,
        (range) => fs.readdir(path, range),
        (entries, count) => ({ path, count, entries: entries.map(present) }),
      ),
  };
}

function present({ name, size, mtime, isFile, isDirectory, isSymbolicLink }: Dirent) {
  return { name, size, mtime, isFile, isDirectory, isSymbolicLink };
}
