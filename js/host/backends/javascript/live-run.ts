import { AsyncResource } from "node:async_hooks";
import { attempt, errorFrom } from "../../native/failure.js";
import type { Events, ExecRequest, Failure, Run as NativeRun, Notice } from "../../native/generated.js";
import type { BackendEvent } from "../../workspace/runs/backend-types.js";
import { type Batch, EventLog } from "../../workspace/runs/event-log.js";
import { GatewayCalls } from "./gateway.js";
import { type CallScope, fromGuest, HostCalls } from "./host-calls.js";
import type { StdinFeed } from "./stdin.js";

/** A run from `exec` until its exit event: turns what the gate says into calls and events. */
export class LiveRun {
  readonly log: EventLog;
  /** Resolves with the failure if the run was refused. */
  readonly started: Promise<Failure | undefined>;
  readonly #native: NativeRun;

  /** Throws what the gate refuses at once. `onGone` is called once the id is no longer this run's. */
  constructor(scope: CallScope, request: ExecRequest, stdin: StdinFeed | undefined, onGone: () => void) {
    this.log = new EventLog(request.id);
    let settleStart: (refusal: Failure | undefined) => void;
    this.started = new Promise((resolve) => {
      settleStart = resolve;
    });
    let canWrite = false;
    let calls: HostCalls | undefined;
    let fetches: GatewayCalls | undefined;
    let hasExited = false;

    const listener = (notice: Notice) => {
      switch (notice.kind) {
        case "started":
          canWrite = notice.canWrite;
          return settleStart(undefined);
        case "refused":
          onGone();
          return settleStart(notice.failure);
        case "call":
          calls ??= new HostCalls(scope, this.#native, canWrite);
          return void calls.serve(notice);
        case "abort":
          return calls?.abort(notice.call, errorFrom(notice.reason));
        case "stdinPull":
          return void stdin?.pull(this.#native);
        case "clock":
          return this.#native.tellTime(readClock(scope.now));
        case "warning":
          return process.emitWarning(notice.message, { type: "WorkcellWarning", code: notice.code });
        case "events":
          hasExited = notice.events.exit !== undefined;
          if (hasExited) {
            fetches?.closeAll();
            stdin?.close();
            onGone();
          }
          return this.log.append(batchOf(this.log.id, notice.events), hasExited);
        default:
          if (hasExited || !scope.settings.gateway) return;
          fetches ??= new GatewayCalls(scope.settings.gateway, this.#native);
          return fetches.take(notice);
      }
    };
    // From Node 24 on, a call from native code does not bring back the caller's AsyncLocalStorage context.
    const caller = new AsyncResource("workcell");
    const inContext = (notice: Notice | null) =>
      notice && caller.runInAsyncScope(listener, undefined, notice);
    this.#native = attempt(() => scope.connection.exec(request, scope.now !== undefined, inContext));
  }

  /** Gives the signal to the guest's handlers for it. With none, it cancels the run. */
  async kill(signal: string | undefined): Promise<void> {
    if (signal === undefined || !this.#native.signal(signal)) await this.cancel();
  }

  /** Resolves once the run has ended, or has been refused. */
  async cancel(): Promise<void> {
    this.#native.cancel();
    if ((await this.started) === undefined) await new Promise<void>((resolve) => this.log.whenEnded(resolve));
  }
}

/** The gate fails the operation that asked, if this is not a finite number. */
function readClock(now: (() => number) | undefined): number {
  try {
    return Number(now?.());
  } catch {
    return Number.NaN;
  }
}

/** The events that the gate has packed, which stay so until a handle reads them. */
export function batchOf(id: string, { output, bytes, exit }: Events): Batch {
  return (after) => {
    const events: BackendEvent[] = [];
    let offset = 0;
    for (const { seq, isStderr, length } of output) {
      const value = new Uint8Array(bytes?.subarray(offset, offset + length) ?? []);
      offset += length;
      if (seq > after) events.push({ id, seq, name: isStderr ? "stderr" : "stdout", value });
    }
    if (exit && exit.seq > after)
      events.push({ id, seq: exit.seq, name: "exit", ...(fromGuest(exit.fields) as { code: number }) });
    return events;
  };
}
