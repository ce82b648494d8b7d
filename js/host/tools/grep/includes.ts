// Searches under several `include` globs, though `fs.grep` takes one.

import type { Match } from "../../workspace/fs/types.js";
import type { Range } from "../search.js";

type Search = (include: string | undefined, range: Range) => Promise<Match[]>;

/** The matches in files that any of `globs` takes in. */
export async function searchAny(globs: string[], range: Range, search: Search): Promise<Match[]> {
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
