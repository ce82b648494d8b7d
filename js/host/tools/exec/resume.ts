// Answers the calls that an `exec` tool's runs wait for, in no library's shape.

import { messageOf } from "../../base/errors.js";
import { endAtWait } from "../../workspace/runs/handle.js";
import type { ExecHandle, JsonValue, OutputLimits, WorkspaceRuntime } from "../../workspace/runs/types.js";
import type { ToolContext, ToolFailure } from "../definition.js";
import { killingOnReturn, type RunSnapshot } from "./run.js";
import { isSameCall, type WaitingCall, waitingCallOf } from "./waiting.js";

export type WaitingRuntime = Pick<WorkspaceRuntime, "pending" | "respond" | "getExec" | "killExec">;

type Signals = readonly (AbortSignal | undefined)[];

/** `followRun`, with the settings of one `exec` tool. */
export type Follow = (
  handle: ExecHandle<JsonValue, string>,
  backend: string,
  signals: Signals,
  shownUpTo?: number,
) => AsyncGenerator<RunSnapshot>;

export type Verdict = { approved: true } | { approved: false; reason?: string };

interface AnswerContext extends ToolContext {
  /** For a reader that was not shown the result which listed the call. */
  wholeOutput?: boolean;
}

/** What `exec` gives, less `command` and `cwd`. Its `show` takes this too. */
export type ResumeToolOutput = ({ backend: string } & RunSnapshot) | ToolFailure;

/** A key, so that it stays with a definition that is spread. */
export const WAITS = Symbol("waits");

/** Absent if none of the tool's backends can wait. */
export function waitsOf(exec: object | undefined): Waits | undefined {
  return (exec as { [WAITS]?: Waits } | undefined)?.[WAITS];
}

export class Waits {
  readonly #runtime: WaitingRuntime;
  readonly #backends: readonly string[];
  readonly #follow: Follow;
  readonly #limits: OutputLimits;
  /** By run, when its latest answer will have been reported. */
  readonly #turns = new Map<string, Promise<void>>();

  constructor(runtime: WaitingRuntime, backends: readonly string[], follow: Follow, limits: OutputLimits) {
    this.#runtime = runtime;
    this.#backends = backends;
    this.#follow = follow;
    this.#limits = limits;
  }

  /**
   * Answers an entry of `waiting`, and then reports as `exec` does, with only the output that is new. It trusts
   * that a person gave the verdict. A refusal is an output with `error`, and leaves the call waiting.
   */
  answer(call: WaitingCall, verdict: Verdict, context?: AnswerContext): AsyncGenerator<ResumeToolOutput> {
    return killingOnReturn((left) =>
      this.#inTurn(call, verdict, [context?.abortSignal, left], context?.wholeOutput),
    );
  }

  /** Kills the runs that still wait for the approval of one of these calls. */
  async abandon(callIds: readonly string[]): Promise<void> {
    if (callIds.length === 0) return;
    const given = new Set(callIds);
    for (const call of await this.#pending()) {
      if (!given.has(call.callId) || waitingCallOf(call).name === null) continue;
      await this.#runtime.killExec(call.id, { backend: call.backend });
    }
  }

  async #pending() {
    return (await this.#runtime.pending()).filter(({ backend }) => this.#backends.includes(backend));
  }

  /** Answers that come together would otherwise each report the same output. */
  async *#inTurn(
    call: WaitingCall,
    verdict: Verdict,
    signals: Signals,
    wholeOutput = false,
  ): AsyncGenerator<ResumeToolOutput> {
    const earlier = this.#turns.get(call.id);
    let release = () => {};
    const turn = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.#turns.set(call.id, turn);
    const endTurn = () => {
      release();
      if (this.#turns.get(call.id) === turn) this.#turns.delete(call.id);
    };
    try {
      await earlier;
      for await (const output of this.#answer(call, verdict, signals, wholeOutput)) {
        // A reader need not come back after the last value.
        if (output.exitCode !== null || output.waiting) endTurn();
        yield output;
      }
    } catch (error) {
      endTurn();
      yield { error: messageOf(error) };
    } finally {
      endTurn();
    }
  }

  async *#answer(call: WaitingCall, verdict: Verdict, signals: Signals, wholeOutput: boolean) {
    const { id, callId } = call;
    const backend = await this.#backendOf(call);
    const shownUpTo = wholeOutput ? undefined : await this.#lastSeq(id, backend);
    for (const signal of signals) signal?.throwIfAborted();
    // From the start, so that a saved file has all of its stream.
    const handle = await this.#runtime.getExec(id, { backend, encoding: "utf8", output: this.#limits });
    try {
      await this.#runtime.respond(id, callId, verdict, { backend });
    } catch (error) {
      await handle.cancel();
      throw error;
    }
    for await (const snapshot of this.#follow(handle, backend, signals, shownUpTo))
      yield { backend, ...snapshot };
  }

  /** Throws unless `call` is one that waits for approval. */
  async #backendOf(call: WaitingCall): Promise<string> {
    const stored = (await this.#pending()).find(({ id, callId }) => id === call.id && callId === call.callId);
    if (!stored) throw new Error("No such call is waiting. It has been answered, or its run has ended.");
    const waiting = waitingCallOf(stored);
    if (waiting.name === null)
      throw new Error("That call waits for an answer from the application, not for approval.");
    if (isSameCall(call, waiting)) return stored.backend;
    throw new Error(
      "The name or input differs from the stored call, which still waits. Copy its entry of `waiting` exactly.",
    );
  }

  /** A run prints nothing while a call waits, so all that it has printed was in the result that listed the call. */
  async #lastSeq(id: string, backend: string): Promise<number> {
    const handle = await this.#runtime.getExec(id, { backend, output: false });
    if (!endAtWait(handle)) {
      await handle.cancel();
      throw new Error(`Backend "${backend}" cannot tell when a run waits.`);
    }
    let last = 0;
    for await (const { name, seq } of handle) if (name !== "exit") last = seq;
    return last;
  }
}
