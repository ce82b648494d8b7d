import type { ModelView, ToolFailure } from "../definition.js";
import { echo, firstThatFit } from "../fit.js";
import type { RunSnapshot } from "./run.js";
import { abridged, type WaitingCall } from "./waiting.js";

const WAITING_BYTES = 16 * 1024;

type Output = { command?: string; cwd?: string | null } & (RunSnapshot | ToolFailure);

/** Without `command`, which the model has just written, and with no field that can be of any length. */
export function showRun(output: Output): ModelView {
  if ("error" in output) return { type: "error", text: echo(output.error) };
  const { command, shortResult, waiting, ...shown } = output;
  if (shortResult !== undefined) shown.result = shortResult;
  if (shown.stack !== undefined) shown.stack = echo(shown.stack);
  if (shown.cwd) shown.cwd = echo(shown.cwd);
  return { type: "json", value: { ...shown, ...(waiting && showWaiting(waiting)) } };
}

/** Those that are left out come into view as the first are answered. */
function showWaiting(calls: readonly WaitingCall[]) {
  const waiting = firstThatFit(calls.map(abridged), WAITING_BYTES);
  return { waiting, ...(waiting.length < calls.length && { moreWaiting: calls.length - waiting.length }) };
}
