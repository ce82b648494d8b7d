// What a host function is given besides its arguments.

import { codedError } from "../../base/errors.js";
import type { Run as NativeRun, Notice } from "../../native/generated.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";
import type { CommitMode } from "../../workspace/runs/types.js";
import type { CallScope } from "./scope.js";
import type { HostCallContext } from "./types.js";
import { encodeForWait } from "./waiting.js";

export type CallNotice = Notice & { kind: "call" };

/** Most functions never look at their signal, which costs more to make than the rest of a call. */
class LazyAbort {
  #controller: AbortController | undefined;
  #reason: Error | undefined;

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#reason) this.#controller.abort(this.#reason);
    return this.#controller.signal;
  }

  get isAborted(): boolean {
    return this.#reason !== undefined;
  }

  abort(reason: Error): void {
    this.#reason = reason;
    this.#controller?.abort(reason);
  }
}

/** One call, from when the gate hands it over until its function has settled. */
export class Flight extends LazyAbort {
  #callId: string | undefined;
  #hasInterrupted = false;
  /** Only the first typed function that a call reaches can ask for approval, so that an answer has one meaning. */
  hasReachedTyped = false;

  constructor(
    readonly run: NativeRun,
    readonly scope: CallScope,
    readonly runId: string,
    readonly notice: CallNotice,
    /** Resolves with the error that says so. */
    readonly runEnded: () => Promise<Error>,
  ) {
    super();
  }

  get callId(): string {
    this.#callId ??= `${this.runId}:${this.notice.journaled?.number ?? crypto.randomUUID()}`;
    return this.#callId;
  }

  /** The wait of an earlier attempt, once it has been answered. */
  get answered(): { answer: unknown; payload: unknown } | undefined {
    const lines = this.notice.journaled?.response?.split("\n").map((line) => JSON.parse(line));
    return lines && { answer: lines[0], payload: lines[1] };
  }

  readonly interrupt = async <Answer>(payload?: unknown): Promise<Answer> => {
    const { call, journaled } = this.notice;
    if (!journaled) throw codedError("ENOTSUP", 'A call can wait only in a run with onInterrupt: "replay".');
    if (this.#hasInterrupted)
      throw codedError(
        "ERR_INVALID_STATE",
        "interrupt can be used only once in a call, and an approval counts as a use.",
      );
    const text = encodeForWait("payload", payload);
    this.#hasInterrupted = true;
    const { answered } = this;
    if (answered) return answered.answer as Answer;
    const { signal } = this;
    signal.throwIfAborted();
    this.run.interrupt(call, text);
    return await new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  };

  failIfRepeat(): void {
    if (!this.notice.journaled?.isRepeat) return;
    this.run.refuseRepeat(this.notice.call);
    throw codedError("ERR_UNSAFE_TO_REPEAT", "The call was interrupted, and is not safe to repeat.");
  }
}

/** A key and not a private field, so that it stays with a context that a function spreads. */
export const FLIGHT = Symbol("flight");

export class Context implements HostCallContext {
  declare readonly signal: AbortSignal;
  declare readonly callId: string;
  readonly [FLIGHT]: Flight;
  readonly deadline: number;
  readonly interrupt: HostCallContext["interrupt"];

  /** Shared, since a getter of its own makes each context slow. Not inherited, so that spreading keeps it. */
  static readonly #signal = Context.#lazy("signal");
  static readonly #callId = Context.#lazy("callId");

  static #lazy(name: "signal" | "callId"): PropertyDescriptor {
    return {
      enumerable: true,
      get(this: Context) {
        return this[FLIGHT][name];
      },
    };
  }

  constructor(
    flight: Flight,
    public access: HostCallContext["access"],
    readonly resolvePath: HostCallContext["resolvePath"],
    readonly fs: WorkspaceFs,
    readonly commit: CommitMode,
  ) {
    this[FLIGHT] = flight;
    this.deadline = flight.notice.deadline;
    this.interrupt = flight.interrupt;
    Object.defineProperty(this, "signal", Context.#signal);
    Object.defineProperty(this, "callId", Context.#callId);
  }
}

/** A context that an application made itself, as for a test, has none. */
export function flightOf(context: HostCallContext): Flight | undefined {
  return (context as Partial<Context>)[FLIGHT];
}

/** For a function that is about to have an effect. If an earlier attempt may have got this far, the run fails. */
export function failIfRepeat(context: HostCallContext): void {
  flightOf(context)?.failIfRepeat();
}
