// One line of a minified file can be more than a model can hold.

import { createContext, Script } from "node:vm";
import type { Match } from "../../workspace/fs/types.js";
import { jsonBytes, RESULT_BYTES } from "../fit.js";
import { escaped, type Query } from "./query.js";

export const MAX_LINE_LENGTH = 2000;
/** With this, a match and twenty lines around it fit in a result whatever they hold. */
const SHORT_LINE_LENGTH = 300;
/** For all the lines of one call. */
const LOCATING_MS = 100;

/** A function that cuts the long lines of a match, around what `query` matched. */
export function excerpter(query: Query): (match: Match) => Match {
  const indexIn = locator(query);
  function cut(match: Match, length: number): Match {
    const shorten = (text: string, isMatch: boolean) => {
      if (text.includes("\0") && text.includes("\uFFFD")) return "(binary data)";
      return text.length > length ? excerpt(text, isMatch ? indexIn(text) : 0, length) : text;
    };
    const context = match.context?.map((line) => ({ ...line, text: shorten(line.text, line.isMatch) }));
    return { ...match, text: shorten(match.text, true), ...(context && { context }) };
  }
  return (match) => {
    const usual = cut(match, MAX_LINE_LENGTH);
    return jsonBytes(usual) <= RESULT_BYTES ? usual : cut(match, SHORT_LINE_LENGTH);
  };
}

/** Says where a line matches, or 0 once that takes too long. Only `vm` can stop a regular expression. */
function locator({ pattern, regex, ignoreCase }: Query): (line: string) => number {
  const scope = { source: regex ? pattern : escaped(pattern), flags: ignoreCase ? "i" : "", line: "" };
  const known = new Map<string, number>();
  let script: Script | undefined;
  let remaining = LOCATING_MS;
  function search(line: string): number {
    if (remaining < 1) return 0;
    if (!script) createContext(scope);
    script ??= new Script("line.search(new RegExp(source, flags))");
    scope.line = line;
    const start = performance.now();
    try {
      return script.runInContext(scope, { timeout: LOCATING_MS });
    } catch {
      return 0;
    } finally {
      // Starting the timer is no fault of the pattern's.
      remaining -= Math.max(0, performance.now() - start - 2);
    }
  }
  return (line) => {
    if (!regex && !ignoreCase) return line.indexOf(pattern);
    if (!known.has(line)) known.set(line, search(line));
    return known.get(line) as number;
  };
}

function excerpt(text: string, index: number, length: number): string {
  const start = Math.max(0, Math.min(index - length / 4, text.length - length));
  const end = start + length;
  // Either edge may have split a surrogate pair.
  const kept = text.slice(start, end).replace(/\p{Surrogate}/gu, "");
  return `${start > 0 ? "(truncated) ..." : ""}${kept}${end < text.length ? "... (truncated)" : ""}`;
}
