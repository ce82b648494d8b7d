import { AsyncResource } from "node:async_hooks";
import { EventLog } from "./event-log.js";
import { GatewayCalls } from "./gateway.js";
import { type CallScope, HostCalls } from "./host-calls.js";
import { attempt, type ExecArguments, errorFrom, type Listener, type NativeRun } from "./native.js";

/** A run from `exec` until its exit event: turns what the gate says into calls and events. */
export class LiveRun {
  readonly log: EventLog;
  /** Resolves with the error, as JSON, if the run was refused. */
  readonly started: Promise<string | undefined>;
  readonly #native: NativeRun;

  /** Throws what the gate refuses at once. `onGone` is called once the id is no longer this run's. */
  constructor(scope: CallScope, request: ExecArguments, now: (() => number) | undefined, onGone: () => void) {
    this.log = new EventLog(request[0]);
    let settleStart: (refusal: string | undefined) => void;
    this.started = new Promise((resolve) => {
      settleStart = resolve;
    });
    let canWrite = false;
    let calls: HostCalls | undefined;
    let fetches: GatewayCalls | undefined;
    let hasExited = false;

    const listener: Listener = (kind, number, text, bytes) => {
      switch (kind) {
        case "linger":
          return;
        case "started":
          canWrite = number === 1;
          return settleStart(undefined);
        case "refused":
          onGone();
          return settleStart(text);
        case "call":
          calls ??= new HostCalls(scope, this.#native, canWrite);
          return void calls.serve(number, text);
        case "abort":
          return calls?.abort(number, errorFrom(text));
        case "clock":
          return this.#native.tellTime(readClock(now));
        case "warning": {
          const [code, message]: [string, string] = JSON.parse(text);
          return process.emitWarning(message, { type: "WorkcellWarning", code });
        }
        case "output":
          return this.log.append([text, bytes], false);
        case "exit":
          hasExited = true;
          fetches?.closeAll();
          onGone();
          return this.log.append([text, bytes], true);
        default:
          if (hasExited || !scope.gateway) return;
          fetches ??= new GatewayCalls(scope.gateway, this.#native);
          return fetches.take(kind, number, text, bytes);
      }
    };
    // From Node 24 on, a call from native code does not bring back the caller's AsyncLocalStorage context.
    const caller = new AsyncResource("workcell");
    const inContext: Listener = (...notice) => caller.runInAsyncScope(listener, undefined, ...notice);
    this.#native = attempt(() => scope.connection.exec(inContext, now !== undefined, ...request));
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
