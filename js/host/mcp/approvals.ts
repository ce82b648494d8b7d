// Takes a run that waits for approvals to its end, so that the model sees one call of `exec`.

import { randomUUID } from "node:crypto";
import { PASSING_RUN } from "../backends/javascript/backend.js";
import type { ToolDefinition } from "../tools/definition.js";
import { type Verdict, waitsOf } from "../tools/exec/resume.js";
import type { WaitingCall } from "../tools/exec/waiting.js";
import { type Outcome, runToEnd, viewOf } from "../tools/invoke.js";
import type { ExecOptions, ExecSource, WorkspaceRuntime } from "../workspace/runs/types.js";
import type { Caller } from "./exchange.js";
import { MAX_QUESTION_BYTES, questionAbout, sizeOf, verdictIn, verdictWithoutAsking } from "./question.js";

/** `runtime`, with runs that the next server will know to cancel, should this one be killed while they wait. */
export function withPassingRuns(runtime: WorkspaceRuntime): WorkspaceRuntime {
  if (!runtime.backends().some(({ canWait }) => canWait)) return runtime;
  const exec = (source: ExecSource, options?: ExecOptions) =>
    runtime.exec(source, { id: PASSING_RUN + randomUUID(), ...options });
  return { ...runtime, exec: exec as WorkspaceRuntime["exec"] };
}

const waitingIn = ({ output }: Outcome): WaitingCall[] => Object(output).waiting ?? [];

/** `first` is an outcome of `exec`. However this ends, the run is not left waiting. */
export async function withApprovals(
  first: Outcome,
  exec: ToolDefinition,
  runtime: WorkspaceRuntime,
  caller: Caller,
): Promise<Outcome> {
  const waits = waitsOf(exec);
  const id = waitingIn(first)[0]?.id;
  if (!waits || id === undefined) return first;
  let outcome = first;
  try {
    for (let calls = waitingIn(outcome); calls.length > 0; calls = waitingIn(outcome)) {
      const verdicts = [...(await verdictsOn(calls, caller))];
      // Nothing is done until the last is stored, so a call that is cancelled before then has approved nothing.
      const [call, verdict] = verdicts.pop() as [WaitingCall, Verdict];
      for (const [{ callId }, verdict] of verdicts) await runtime.respond(id, callId, verdict);
      const execute = () =>
        waits.answer(call, verdict, { abortSignal: caller.abortSignal, wholeOutput: true });
      const rest = await runToEnd({ ...exec, execute }, undefined, caller);
      const output = { cwd: Object(first.output).cwd, ...Object(rest) };
      outcome = { output, view: viewOf(exec, undefined, output) };
    }
    return outcome;
  } finally {
    // It fails when the run's record is gone already.
    await runtime.killExec(id).catch(() => {});
  }
}

/** Asks as many at once as fit in a message. Rejects if the call is cancelled. */
async function verdictsOn(calls: WaitingCall[], caller: Caller): Promise<Map<WaitingCall, Verdict>> {
  const verdicts = new Map<WaitingCall, Verdict>();
  const batch = new Map<WaitingCall, ReturnType<typeof questionAbout>>();
  let bytes = 0;
  const askBatch = async () => {
    const replies = await caller.ask([...batch.values()]);
    caller.abortSignal.throwIfAborted();
    for (const [at, call] of [...batch.keys()].entries()) verdicts.set(call, verdictIn(replies[at]));
    batch.clear();
    bytes = 0;
  };
  for (const call of calls) {
    const question = questionAbout(call);
    const verdict = verdictWithoutAsking(question, caller.capabilities);
    if (verdict) verdicts.set(call, verdict);
    else {
      if (bytes + sizeOf(question) > MAX_QUESTION_BYTES) await askBatch();
      batch.set(call, question);
      bytes += sizeOf(question);
    }
  }
  if (batch.size > 0) await askBatch();
  return verdicts;
}
