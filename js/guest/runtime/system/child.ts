// One child as the gate serves it, with its command's body, abort signal and timeout at work.

import { load, type OpArgument, op, request } from "../../core/index.js";
import { view } from "../../shared/bytes.js";
import { Hold } from "../../shared/hold.js";
import { domException } from "../../shared/validate.js";
import { chunkOf, type Source } from "./input.js";
import type { Plan } from "./options.js";

const CHUNK_BYTES = 1 << 16;
const MAX_DELAY_MS = 2 ** 31 - 1;

export interface Status {
  success: boolean;
  code: number | null;
  signal: string | null;
}

const timers = () => load<typeof import("../../web/timers.js")>("web/timers");
const timeLeft = (plan: Plan) => plan.deadline - op<number>("loop.now");

export function ignore(): void {}

function timeoutError(plan: Plan): Error {
  return domException(`The command "${plan.command[0]}" timed out after ${plan.timeout} ms.`, "TimeoutError");
}

let lastId = 0;

/** As with Node's pipes, a script waits for what it has asked of a child, even of one that is unreferenced. */
const exchanges = new Hold("script");

function ask<Answer = void>(service: string, a: OpArgument, b: OpArgument, c?: OpArgument): Promise<Answer> {
  return exchanges.during(request<Answer>(service, a, b, c));
}

export class Child {
  readonly pid: number;
  readonly status: Promise<Status>;
  /** Open until it exits. */
  readonly hold = new Hold("script");
  /** Resolves if the child is stopped by an abort, its timeout or a body that fails. */
  readonly interruption: Promise<{ reason: unknown }>;
  readonly #id: number;
  readonly #plan: Plan;
  #onInterrupt: (interruption: { reason: unknown }) => void = ignore;
  #lastKill: Promise<unknown> | undefined;
  #timer: unknown;

  static async start(plan: Plan, isForOutput: boolean): Promise<Child> {
    if (plan.signal?.aborted) throw plan.signal.reason;
    if (timeLeft(plan) <= 0) throw timeoutError(plan);
    const source = plan.body?.();
    const id = ++lastId;
    try {
      return new Child(id, await ask<number>("child.spawn", isForOutput, id, plan.command), plan, source);
    } catch (error) {
      source?.releaseLock();
      throw error;
    }
  }

  private constructor(id: number, pid: number, plan: Plan, source: Source | undefined) {
    this.#id = id;
    this.#plan = plan;
    this.pid = pid;
    const exit = this.hold.during(request<[number?, string?]>("child.wait", id));
    this.status = exit.then(([code = null, signal = null]) => ({
      success: code === 0,
      code,
      signal,
    }));
    this.interruption = new Promise((resolve) => {
      this.#onInterrupt = resolve;
    });
    if (plan.signal?.aborted) this.#onAbort();
    else plan.signal?.addEventListener("abort", this.#onAbort);
    if (Number.isFinite(plan.deadline)) this.#watchClock();
    if (source) void this.#feed(source);
  }

  /** Stops watching the abort signal and the clock. */
  readonly release = (): void => {
    this.#plan.signal?.removeEventListener("abort", this.#onAbort);
    if (this.#timer) timers().clearTimeout(this.#timer);
  };

  /** The gate takes one signal at a time. */
  async kill(signal: string): Promise<void> {
    const send = () => ask("child.kill", this.#id, signal);
    this.#lastKill = this.#lastKill?.then(send, send) ?? send();
    await this.#lastKill;
  }

  /** Whether the child exits within this time. */
  exitsWithin(ms: number): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = timers().setTimeout(resolve, ms, false);
      void this.status.then(() => {
        timers().clearTimeout(timer);
        resolve(true);
      });
    });
  }

  /** `undefined` at the end. */
  read(fd: 1 | 2): Promise<Uint8Array | undefined> {
    return ask("child.read", this.#id, fd);
  }

  /** False if the child takes no more input. */
  async write(chunk: unknown): Promise<boolean> {
    const bytes = chunkOf(chunk);
    for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
      const piece = view(bytes, start, Math.min(start + CHUNK_BYTES, bytes.length));
      if (!(await ask<boolean>("child.write", this.#id, piece))) return false;
    }
    return true;
  }

  close(fd: 0 | 1 | 2): Promise<void> {
    return ask("child.close", this.#id, fd);
  }

  readonly #onAbort = (): void => void this.#interrupt(this.#plan.signal?.reason);

  #watchClock(): void {
    const left = timeLeft(this.#plan);
    if (left <= 0) void this.#interrupt(timeoutError(this.#plan));
    else
      this.#timer = timers()
        .setTimeout(() => this.#watchClock(), Math.min(Math.ceil(left), MAX_DELAY_MS))
        .unref();
  }

  #interrupt(reason: unknown): Promise<void> {
    this.release();
    this.#onInterrupt({ reason });
    return this.kill(this.#plan.killSignal).catch(ignore);
  }

  async #feed(source: Source): Promise<void> {
    const cancel = () => source.cancel().catch(ignore);
    void this.status.then(cancel);
    try {
      let next = await source.read();
      while (!next.done && (await this.write(next.value))) next = await source.read();
    } catch (error) {
      // Before the pipe closes, or the child would take half of its input for the whole.
      await this.#interrupt(error);
    }
    void cancel();
    await this.close(0);
  }
}
