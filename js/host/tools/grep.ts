import { forGuest } from "../base/guest-call.js";
import type { Match } from "../workspace/fs/types.js";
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
  type Range,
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

export function defineGrep(options: SearchToolOptions, root?: string): ToolDefinition<GrepInput, GrepOutput> {
  const fs = fsOf("grep", options);
  const directory = defaultDirectory(root);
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
    execute(input, { abortSignal: signal } = {}) {
      const { query, path = directory, regex = false, ignoreCase = false, context = 0 } = input;
      const search = (include: string | undefined, range: Range) =>
        fs.grep(
          query,
          path,
          forGuest(
            {
              regex,
              ignoreCase,
              context,
              include,
              exclude: globList(input.exclude),
              signal,
              ...range,
            },
            {},
          ),
        );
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

/** One line of a minified file can be more than a model can hold. */
const MAX_LINE_LENGTH = 2000;

/** `match` with its long lines cut. `indexIn` says where a line matches, or -1 if that is not known. */
function withExcerpts(match: Match, indexIn: (text: string) => number): Match {
  const shorten = <Line extends { text: string }>(line: Line): Line =>
    line.text.length > MAX_LINE_LENGTH ? { ...line, text: excerpt(line.text, indexIn(line.text)) } : line;
  return { ...shorten(match), ...(match.context && { context: match.context.map(shorten) }) };
}

function excerpt(text: string, index: number): string {
  const start = Math.max(0, Math.min(index - MAX_LINE_LENGTH / 4, text.length - MAX_LINE_LENGTH));
  const end = start + MAX_LINE_LENGTH;
  // Either edge may have split a surrogate pair.
  const kept = text.slice(start, end).replace(/\p{Surrogate}/gu, "");
  return `${start > 0 ? "(truncated) ..." : ""}${kept}${end < text.length ? "... (truncated)" : ""}`;
}

type Search = (include: string | undefined, range: Range) => Promise<Match[]>;

/** The matches in files that any of `globs` takes in, though `fs.grep` takes one. */
async function searchAny(globs: string[], range: Range, search: Search): Promise<Match[]> {
  const includes = fewest(globs);
  if (includes.length <= 1) return await search(includes[0], range);
  const end = range.offset + range.limit;
  const found = await Promise.all(includes.map((include) => search(include, { offset: 0, limit: end })));
  const distinct = new Map(found.flat().map((match) => [`${match.line}:${match.path}`, match]));
  return [...distinct.values()].sort(inTreeOrder).slice(range.offset, end);
}

function fewest(globs: string[]): string[] {
  const joinable = globs.filter(canBeAlternative);
  if (joinable.length <= 1) return globs;
  return [`{${joinable.join(",")}}`, ...globs.filter((glob) => !canBeAlternative(glob))];
}

/** Globs have no escapes, so a comma or a lone brace that is literal would stop being so inside a group. */
function canBeAlternative(glob: string): boolean {
  let depth = 0;
  for (const [mark] of glob.matchAll(/[{,}]/g)) {
    if (mark === "{") depth++;
    else if (depth === 0) return false;
    else if (mark === "}") depth--;
  }
  return depth === 0;
}

/** Depth first, with siblings in the order of their names' bytes. */
function inTreeOrder(one: Match, other: Match): number {
  const keyOf = ({ path }: Match) => Buffer.from(path.replaceAll("/", "\0"));
  return Buffer.compare(keyOf(one), keyOf(other)) || one.line - other.line;
}
