import { messageOf } from "../../base/errors.js";
import type { Envelope, SyncOutcome } from "./backend-types.js";
import type { EventFeed } from "./feed.js";
import type { Run } from "./output.js";
import { RunOutput } from "./output.js";
import type { ExecResult, ExitEvent, JsonValue } from "./types.js";

export type HandleResult = ExecResult<JsonValue, string | Uint8Array>;

/** 128 plus the number of SIGHUP, SIGINT, SIGKILL or SIGTERM. */
const CANCELLED_CODES = [129, 130, 137, 143];

let decoder: InstanceType<typeof TextDecoder> | undefined;

/** Reads `feed` to its end, and unsubscribes. */
export async function collectResult(
  run: Run,
  feed: EventFeed,
  sync: Envelope["sync"],
): Promise<HandleResult> {
  let output: RunOutput | undefined;
  let exit: ExitEvent | undefined;
  try {
    for (let batch = await feed.next(); batch; batch = await feed.next()) {
      for (const event of batch) {
        if (exit) break;
        if (event.name === "exit") exit = event;
        else {
          output ??= new RunOutput(run);
          const backlog = output.add(event);
          if (backlog) await backlog;
        }
      }
    }
  } catch (error) {
    output?.abandon();
    throw error;
  } finally {
    feed.cancel();
  }
  run.onEnd?.();

  const exitCode = exit?.code ?? -1;
  const result: HandleResult = {
    status: exitCode === 0 ? "completed" : CANCELLED_CODES.includes(exitCode) ? "cancelled" : "failed",
    exitCode,
    stdout: present(run, output?.kept("stdout")),
    stderr: present(run, output?.kept("stderr")),
    changes: exit?.changes ?? [],
    calls: exit?.calls ?? [],
    pushed: sync?.pushed ?? 0,
    pulled: 0,
    skipped: [],
    sync: { status: "complete", applied: 0, skipped: [] },
  };
  if (exit?.result !== undefined) result.value = exit.result;
  if (exit?.error) result.error = exit.error;
  if (exit?.omittedChanges) result.omittedChanges = exit.omittedChanges;
  if (exit?.callsDropped) result.callsDropped = exit.callsDropped;
  if (exit?.usage) result.usage = exit.usage;
  const truncated = output?.isCut ? { ...exit?.truncated, ...(await output.finish()) } : exit?.truncated;
  if (truncated) result.truncated = truncated;
  if (sync) {
    const outcome = await sync.outcome.catch(failedSync);
    result.pulled = outcome.applied;
    result.skipped = outcome.skipped;
    result.sync = outcome.sync;
  }
  return result;
}

function present(run: Run, bytes: Uint8Array | undefined): string | Uint8Array {
  if (!run.utf8) return bytes ?? new Uint8Array(0);
  if (!bytes) return "";
  decoder ??= new TextDecoder("utf-8", { ignoreBOM: true });
  return decoder.decode(bytes);
}

/** The run has happened whatever became of its files, so its result stands. */
export function failedSync(error: unknown): SyncOutcome {
  return {
    applied: 0,
    skipped: [],
    sync: { status: "pending", applied: 0, skipped: [], error: messageOf(error) },
  };
}
