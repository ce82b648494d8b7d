import { forGuest } from "../base/guest-call.js";
import type { FindEntry } from "../workspace/fs/types.js";
import type { ToolDefinition, ToolFailure } from "./definition.js";
import { z } from "./peers.js";
import {
  defaultDirectory,
  excludeField,
  fsOf,
  type Globs,
  globList,
  PAGING,
  type Page,
  type PageInput,
  paged,
  pageFields,
  type SearchToolOptions,
} from "./search.js";

export interface FindInput extends PageInput {
  pattern: string;
  path?: string | undefined;
  exclude?: Globs;
}

export type FindOutput = (Page & { path: string; pattern: string; entries: FindEntry[] }) | ToolFailure;

export function defineFind(options: SearchToolOptions, root?: string): ToolDefinition<FindInput, FindOutput> {
  const fs = fsOf("find", options);
  const directory = defaultDirectory(root);
  return {
    description: `Find files and directories whose path matches a glob. ${PAGING}`,
    inputSchema: z.object({
      pattern: z
        .string()
        .describe(
          'A glob for the whole path below the directory: "*.ts" at the top only, "**/*.{ts,js}" at any depth.',
        ),
      path: z.string().default(directory).describe("Absolute path of the directory to search."),
      exclude: excludeField(),
      ...pageFields(),
    }),
    execute: ({ pattern, path = directory, exclude, ...page }, { abortSignal: signal } = {}) =>
      paged(
        page,
        (range) => fs.find(path, pattern, forGuest({ ...range, exclude: globList(exclude), signal }, {})),
        (entries, count) => ({ path, pattern, count, entries }),
      ),
  };
}
