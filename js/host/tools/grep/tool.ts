import type { Match } from "../../workspace/fs/types.js";
import type { ToolDefinition, ToolFailure } from "../definition.js";
import { z } from "../peers.js";
import {
  defaultDirectory,
  excludeField,
  fsOf,
  type Globs,
  globList,
  globsField,
  PAGING,
  type Page,
  type PageInput,
  paged,
  pageFields,
  type Range,
  type SearchToolOptions,
} from "../search.js";
import { MAX_LINE_LENGTH, withExcerpts } from "./excerpts.js";
import { searchAny } from "./includes.js";

export interface GrepInput extends PageInput {
  query: string;
  path?: string | undefined;
  include?: Globs;
  exclude?: Globs;
  regex?: boolean | undefined;
  ignoreCase?: boolean | undefined;
  context?: number | undefined;
}

export type GrepOutput = (Page & { path: string; query: string; matches: Match[] }) | ToolFailure;

export function defineGrep(options: SearchToolOptions): ToolDefinition<GrepInput, GrepOutput> {
  const fs = fsOf("grep", options);
  const directory = defaultDirectory(fs);
  return {
    description:
      "Search the contents of files, and return each matching line with its path and number. " +
      `A line is cut to ${MAX_LINE_LENGTH} characters. ${PAGING}`,
    inputSchema: z.object({
      query: z.string().describe("The text to look for. It is literal and case-sensitive by default."),
      path: z.string().default(directory).describe("Absolute path of the file or directory to search."),
      include: globsField('Search only files that match one of these globs. Use "**/*.ts" for any depth.'),
      exclude: excludeField(),
      regex: z.boolean().optional().describe("Treat query as a JavaScript regular expression."),
      ignoreCase: z.boolean().optional().describe("Match upper and lower case alike."),
      context: z.int().min(0).max(10).optional().describe("Lines to show on each side of a match."),
      ...pageFields(),
    }),
    execute(input) {
      const { query, path = directory, regex = false, ignoreCase = false, context = 0 } = input;
      const search = (include: string | undefined, range: Range) =>
        fs.grep(query, path, {
          regex,
          ignoreCase,
          context,
          include,
          exclude: globList(input.exclude),
          ...range,
        });
      const fold = (text: string) => (ignoreCase ? text.toLowerCase() : text);
      // A model's regular expression is never run on Node's thread, where nothing bounds its time.
      const indexIn = (text: string) => fold(text).indexOf(fold(query));
      return paged(
        input,
        (range) => searchAny(globList(input.include) ?? [], range, search),
        (matches, count) => ({
          path,
          query,
          count,
          matches: matches.map((match) => withExcerpts(match, indexIn)),
        }),
      );
    },
  };
}
