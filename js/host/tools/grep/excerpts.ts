// One line of a minified file can be more than a model can hold.

import type { Match } from "../../workspace/fs/types.js";

export const MAX_LINE_LENGTH = 2000;

/** `match` with its long lines cut. `indexIn` says where a line matches, or -1 if that is not known. */
export function withExcerpts(match: Match, indexIn: (text: string) => number): Match {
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
