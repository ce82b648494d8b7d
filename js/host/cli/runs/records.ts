// Reads and answers the runs of a storage. No backend connects, so none of them resumes.

import { appendEvents } from "../../backends/javascript/events.js";
import { pendingCalls, storeAnswer } from "../../backends/javascript/waiting.js";
import { withoutBytes } from "../../base/bytes.js";
import { awaited } from "../../native/failure.js";
import { EventLog } from "../../workspace/runs/event-log.js";
import type { JsonValue, PendingCall, RunError } from "../../workspace/runs/types.js";
import { type Storage, storageOf } from "../../workspace/storage.js";
import type { Workspace } from "../../workspace/workspace.js";

export interface RunRecord {
  id: string;
  backend: string;
  /** A `"suspended"` run resumes when its backend next connects. An `"unfinished"` one cannot. */
  state: "waiting" | "suspended" | "unfinished" | "finished";
  exitCode: number | null;
  finishedAt: number | null;
  pending: PendingCall[];
}

export interface RunDetails extends RunRecord {
  output: { name: "stdout" | "stderr"; base64: string }[];
  value?: JsonValue;
  error?: RunError;
}

export interface RunChoice {
  id: string;
  backend?: string;
}

type Summary = Omit<RunRecord, "state" | "pending"> & { isDurable: boolean };

async function recordsOf(storage: Storage, only?: string): Promise<RunRecord[]> {
  const all = await storage.call<Summary[]>((native) => native.runSummaries());
  const summaries = all.filter(({ backend }) => only === undefined || backend === only);
  const keyOf = ({ backend, id }: RunChoice) => JSON.stringify([backend, id]);
  const calls = new Map(summaries.map((run) => [keyOf(run), [] as PendingCall[]]));
  for (const backend of new Set(summaries.map((run) => run.backend))) {
    for (const call of await pendingCalls(storage, backend)) calls.get(keyOf(call))?.push(call);
  }
  return summaries.map(({ id, backend, isDurable, exitCode, finishedAt }) => {
    const pending = calls.get(keyOf({ backend, id })) ?? [];
    const unfinished = pending.length > 0 ? "waiting" : isDurable ? "suspended" : "unfinished";
    const state = finishedAt === null ? unfinished : "finished";
    return { id, backend, state, exitCode, finishedAt, pending };
  });
}

async function recordOf(storage: Storage, { id, backend }: RunChoice): Promise<RunRecord> {
  const found = (await recordsOf(storage, backend)).filter((run) => run.id === id);
  if (!found[0]) throw new Error(`There is no run "${id}". See "workcell runs".`);
  if (found.length === 1) return found[0];
  const names = found.map((run) => `"${run.backend}"`).join(" and ");
  throw new Error(`The backends ${names} each have a run "${id}". Choose one with --backend.`);
}

export function listRuns(workspace: Workspace, backend?: string): Promise<RunRecord[]> {
  return recordsOf(storageOf(workspace.fs), backend);
}

export async function showRun(workspace: Workspace, choice: RunChoice): Promise<RunDetails> {
  const storage = storageOf(workspace.fs);
  const run: RunDetails = { ...(await recordOf(storage, choice)), output: [] };
  const log = new EventLog(run.id);
  appendEvents(log, await awaited(storage.native.runEvents(run.backend, run.id)), true);
  const feed = log.subscribe();
  for (let events = await feed.next(); events; events = await feed.next()) {
    for (const event of events) {
      if (event.name === "exit")
        Object.assign(run, { value: withoutBytes(event.result), error: event.error });
      else run.output.push({ name: event.name, base64: Buffer.from(event.value).toString("base64") });
    }
  }
  return run;
}

/** Gives the run as it then is. */
export async function answerRun(
  workspace: Workspace,
  choice: RunChoice & { callId?: string; answer: unknown },
): Promise<RunRecord> {
  const storage = storageOf(workspace.fs);
  const { id, backend, pending } = await recordOf(storage, choice);
  if (!pending[0]) throw new Error(`The run "${id}" is not waiting for an answer.`);
  if (choice.callId === undefined && pending.length > 1) {
    throw new Error(`The run "${id}" has ${pending.length} waiting calls. Choose one with --call.`);
  }
  await storeAnswer(storage, backend, { ...choice, callId: choice.callId ?? pending[0].callId });
  return await recordOf(storage, { id, backend });
}
