// What Node prints when it ends on an exception.

import { abort, define, load } from "../core/index.js";

/** Node's exit code for a top-level `await` that nothing is left to settle. */
const UNSETTLED = 13;

export function printed(thrown: unknown): string {
  if (typeof thrown === "string") return thrown;
  const { inspect } = load<typeof import("./inspect.js")>("shared/inspect");
  return inspect(thrown, { customInspect: false, depth: 5 });
}

export function abortUnsettled(): void {
  const error = new Error(
    "Detected unsettled top-level await: the program waits for a promise, and nothing is left that could settle it.",
  );
  define(error, "stack", `Error: ${error.message}`, false);
  abort(error, "", "ERR_UNSETTLED_TOP_LEVEL_AWAIT", UNSETTLED);
}
