// The text of a call, for the message of an `assert.ok` that was given none.

import { op } from "../../core/index.js";
import { callSites } from "../../shared/call-sites.js";

/** Enough to get past the frames of `assert` itself. */
const MAX_FRAMES = 10;

/** A quoted string, an escape in a regular expression, or a round bracket. */
const TOKENS = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|\\.|[()]/g;

/** `at` is where the function's name starts. A call that goes on past its line is cut there, as in Node 22. */
function callAt(line: string, at: number): string {
  let start = at;
  while (/[\w$.]/.test(line[start - 1] ?? "")) start--;
  const rest = line.slice(start);
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(TOKENS)) {
    if (token === "(") depth++;
    else if (token === ")" && --depth === 0) return rest.slice(0, index + 1);
  }
  return rest;
}

/** The innermost call that the guest's own modules are making. */
export function currentCallText(): string | undefined {
  for (const site of callSites(currentCallText, MAX_FRAMES)) {
    const line = op<string | undefined>("module.line", site.getFileName() ?? "", site.getLineNumber() ?? 0);
    if (line !== undefined) return callAt(line, (site.getColumnNumber() ?? 1) - 1);
  }
  return undefined;
}
