import type { Match } from "../fs/types.js";
import type { ToolDefinition, ToolFailure } from "./definition.js";
import { z } from "./peers.js";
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
  type SearchToolOptions,
} from "./search.js";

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
    description: `Search the contents of files, and return each matching line with its path and number. ${PAGING}`,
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
      const globs = () => ({ include: anyOf(globList(input.include)), exclude: globList(input.exclude) });
      return paged(
        input,
        (range) => fs.grep(query, path, { regex, ignoreCase, context, ...globs(), ...range }),
        (matches, count) => ({ path, query, count, matches }),
      );
    },
  };
}

/** One glob for several, since `fs.grep` takes one. */
function anyOf(globs: string[] | undefined): string | undefined {
  return globs && globs.length > 1 ? `{${globs.map(asAlternative).join(",")}}` : globs?.[0];
}

/** Globs have no escapes, so a comma that would split the alternative becomes a wildcard. */
function asAlternative(glob: string): string {
  let depth = 0;
  return glob.replace(/[{,}]/g, (mark) => {
    if (mark === "{") depth++;
    else if (depth === 0) return "?";
    else if (mark === "}") depth--;
    return mark;
  });
}
