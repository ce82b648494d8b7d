// The observer's span around one call of a host function.

import { addon } from "../../native/addon.js";
import type { WorkspaceObserver } from "../../workspace/observer.js";
import type { Flight } from "./context.js";

/** How a call that failed was answered. */
export type CallFailure = { code: string | undefined };

/**
 * `answer` runs the function and answers the guest. A failure's message may quote the arguments, so the span gets
 * only its code, and the observer sees no rejection.
 */
export async function inCallSpan(
  observer: WorkspaceObserver,
  flight: Flight,
  answer: () => Promise<CallFailure | undefined>,
): Promise<void> {
  const attributes = {
    "workspace.runtime.id": flight.runId,
    "gen_ai.tool.name": `${flight.notice.module}.${flight.notice.name}`,
  };
  await observer.span("workspace.runtime.call", attributes, async (span) => {
    const failure = await answer();
    const outcome = flight.isAborted ? "aborted" : failure ? addon().outcomeOfFailure(failure.code) : "ok";
    span.setAttribute("workspace.call.outcome", outcome);
    if (failure?.code !== undefined) span.setAttribute("error.type", failure.code);
  });
}
