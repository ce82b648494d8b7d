import { withoutBytes } from "../../base/bytes.js";
import { codeOf } from "../../base/errors.js";
import { unlessAborted } from "../../workspace/runs/abort.js";
import { endAtWait } from "../../workspace/runs/handle.js";
import type {
  ExecEvent,
  ExecHandle,
  ExitEvent,
  JsonValue,
  OutputLimits,
} from "../../workspace/runs/types.js";
import { cutValue, type Save, ShownStream } from "./output.js";
import { type WaitingCall, waitingCallOf } from "./waiting.js";

const SNAPSHOT_INTERVAL_MS = 100;

/** A run so far. */
export interface RunSnapshot {
  /** `null` until the run has ended. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  /** The value that the run returned. */
  result?: JsonValue;
  /** What a model is shown in place of a `result` that is too large: its start, and a note. */
  shortResult?: string;
  /** Where the run failed. */
  stack?: string;
  /** The calls that the run has been put aside for. It goes on when all are answered. */
  waiting?: WaitingCall[];
}

export type Saver = (stream: "stdout" | "stderr" | "result") => Save;

type Handle = ExecHandle<JsonValue, string>;
type Ending = Pick<ExitEvent, "code" | "result" | "truncated" | "error" | "waiting">;

/**
 * Yields a run's snapshots, and then its outcome or what it waits for. Kills it when a signal aborts, or if it
 * is left before that. Output up to the `seq` of `shownUpTo` is left out.
 */
export async function* followRun(
  handle: Handle,
  limits: Required<OutputLimits>,
  now: () => number,
  signals: readonly (AbortSignal | undefined)[],
  saver: Saver,
  shownUpTo = Number.NEGATIVE_INFINITY,
): AsyncGenerator<RunSnapshot> {
  const streams = { stdout: new ShownStream(limits), stderr: new ShownStream(limits) };
  const stopper = new Stopper(handle, signals);
  let events: AsyncIterator<ExecEvent<JsonValue, string>> | undefined;
  let ending: Ending | undefined;
  let isKept = false;
  endAtWait(handle);
  try {
    // An application's own runtime may give a handle that has only `result()`.
    if (typeof handle[Symbol.asyncIterator] !== "function") {
      const { exitCode, stdout, stderr, value, truncated, error } = await handle.result();
      streams.stdout.add(stdout);
      streams.stderr.add(stderr);
      ending = { code: exitCode, result: value, truncated, error };
    }
    let pending: Promise<IteratorResult<ExecEvent<JsonValue, string>>> | undefined;
    let shownAt = Number.NEGATIVE_INFINITY;
    let hasNews = false;
    while (!ending) {
      events ??= handle[Symbol.asyncIterator]();
      pending ??= events.next();
      // Output that came too soon for a snapshot still gets one if the run then goes quiet.
      const step = await (hasNews ? within(pending, SNAPSHOT_INTERVAL_MS) : pending);
      if (step) {
        pending = undefined;
        if (step.done) ending = { code: -1 };
        else if (step.value.name === "exit") ending = step.value;
        else if (step.value.seq <= shownUpTo) {
          streams[step.value.name].skip(step.value.value);
          continue;
        } else {
          streams[step.value.name].add(step.value.value);
          hasNews = true;
        }
      }
      if (ending) break;
      const time = now();
      // A clock that was set back must not silence the run.
      if (Math.abs(time - shownAt) < SNAPSHOT_INTERVAL_MS) continue;
      [shownAt, hasNews] = [time, false];
      yield { exitCode: null, stdout: streams.stdout.text(), stderr: streams.stderr.text() };
    }
  } catch (error) {
    // A durable run outlives `close()`, and a kill would open the workspace again.
    isKept = codeOf(error) === "ECLOSED";
    throw error;
  } finally {
    stopper.release();
    if (!ending && !isKept) await stopper.kill();
    // Not awaited, since it queues behind a read that only the backend can end.
    events?.return?.().catch(() => {});
  }
  const { code, result, truncated, error, waiting } = ending;
  const value = withoutBytes(result);
  const shortResult =
    value === undefined ? undefined : await cutValue(value, limits.maxBytes, saver("result"));
  yield {
    exitCode: waiting ? null : code,
    stdout: await streams.stdout.finalText(truncated?.stdout, saver("stdout")),
    stderr: await streams.stderr.finalText(truncated?.stderr, saver("stderr")),
    ...(value !== undefined && { result: value }),
    ...(shortResult !== undefined && { shortResult }),
    ...(error?.stack !== undefined && { stack: error.stack }),
    ...(waiting && { waiting: waiting.map(waitingCallOf) }),
  };
}

/** The generator that `start` gives, with a signal that aborts when its reader leaves. */
export function killingOnReturn<Output>(
  start: (left: AbortSignal) => AsyncGenerator<Output>,
): AsyncGenerator<Output> {
  const left = new AbortController();
  const outputs = start(left.signal);
  // `return` waits behind a pending `next`, which a silent run would never settle.
  const leave = outputs.return.bind(outputs);
  outputs.return = (value) => {
    left.abort();
    return leave(value);
  };
  return outputs;
}

/** Kills a run at most once. */
class Stopper {
  readonly #handle: Handle;
  #killed: Promise<void> | undefined;
  release: () => void = () => {};

  constructor(handle: Handle, signals: readonly (AbortSignal | undefined)[]) {
    this.#handle = handle;
    const released = new Promise<void>((resolve) => {
      this.release = resolve;
    });
    for (const signal of signals) {
      if (signal?.aborted) void this.kill();
      else unlessAborted(released, signal).catch(() => this.kill());
    }
  }

  kill(): Promise<void> {
    // A kill fails when the run is gone already.
    this.#killed ??= (async () => this.#handle.kill())().catch(() => {});
    return this.#killed;
  }
}

/** Settles as `promise` does, or with `undefined` after `ms`. */
function within<T>(promise: Promise<T>, ms: number): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, undefined);
    promise.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
