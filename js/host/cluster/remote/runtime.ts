// The caller's side of `runtime`.

import { randomUUID } from "node:crypto";
import { isStream, sourceOf } from "../../backends/javascript/stdin.js";
import { watch } from "../../workspace/runs/abort.js";
import type { Envelope, Surroundings, SyncOutcome } from "../../workspace/runs/backend-types.js";
import { envelopeOf } from "../../workspace/runs/feed.js";
import { Handle } from "../../workspace/runs/handle.js";
import type { Run } from "../../workspace/runs/output.js";
import { describeBackends } from "../../workspace/runs/runtime.js";
import type { ExecOptions, HandleOptions, WorkspaceRuntime } from "../../workspace/runs/types.js";
import { RemoteFeed } from "./feed.js";
import { remoteOutputFile } from "./fs.js";
import { AFTERCARE, type Answers, type Link, type Manner, methods, signalIn } from "./link.js";
import { StreamLender } from "./loans.js";
import type { Loan, Subscribed } from "./requests.js";

export function remoteRuntime(link: Link, surroundings: () => Surroundings): WorkspaceRuntime {
  /** By the id that the caller chose, since a kill waits for no earlier call. */
  const starting = new Map<unknown, Promise<unknown>>();

  const subscribe = (id: string, options: HandleOptions | undefined, manner?: Manner) =>
    link.ask<Subscribed>(
      { member: "cluster", method: "subscribe", args: [id, options] },
      { ...manner, onlyReads: true },
    );

  async function killExec(...args: unknown[]): Promise<void> {
    if (starting.has(args[0])) await starting.get(args[0]);
    await link.ask({ member: "runtime", method: "killExec", args }, { continuesWork: true });
  }

  function handleOf(subscribed: Subscribed, utf8: boolean, onEnd?: () => void): Handle {
    const { id, backend, limits, pushed } = subscribed;
    let settle: (outcome: SyncOutcome | undefined) => void;
    const outcome = new Promise<SyncOutcome | undefined>((resolve) => (settle = resolve));
    const sync = pushed === undefined ? undefined : { pushed, outcome: outcome.then(knownOutcome) };
    const envelope = (from: Subscribed): Envelope =>
      Object.assign(envelopeOf(id, new RemoteFeed(link, from, settle)), sync && { sync });
    const run: Run = {
      id,
      backend,
      utf8,
      cut: limits && {
        limits,
        files: { progress: 0, create: (...names) => remoteOutputFile(link, ...names) },
      },
      kill: (signal) =>
        link.ask({ member: "runtime", method: "killExec", args: [id, { backend, signal }] }, AFTERCARE),
      replay: async () => envelope(await subscribe(id, { backend }, AFTERCARE)),
      onEnd,
    };
    return new Handle(run, envelope(subscribed), subscribed.after !== undefined);
  }

  async function start(source: unknown, options: ExecOptions | undefined): Promise<Handle> {
    const [signal, utf8] = [signalIn(options), options?.encoding === "utf8"];
    signal?.throwIfAborted();
    const stdin = lentStdin(options?.stdin);
    const loans: Loan[] = stdin ? [{ at: 1, name: "stdin", kind: stdin.kind }] : [];
    if (signal) loans.push({ at: 1, name: "signal", kind: "signal" });
    const token = randomUUID();
    let answers: Answers<Subscribed> | undefined;
    const cancel = () => {
      unwatch?.();
      const args = [token, answers?.first];
      // An abort has no caller to tell.
      link.ask({ member: "cluster", method: "abort", args }, AFTERCARE).catch(() => {});
    };
    let unwatch: (() => void) | undefined;
    try {
      answers = await link.open<Subscribed>(
        { member: "cluster", method: "exec", args: [source, options, token], loans },
        { startsWork: true, signal, lender: stdin?.lender },
      );
    } catch (error) {
      // The run may have begun.
      if (signal?.aborted) cancel();
      if (stdin?.lender.wasAsked) void stdin.close();
      throw error;
    }
    unwatch = signal && watch(signal, cancel);
    if (signal?.aborted) cancel();
    if (loans.length === 0) answers.end();
    else {
      void answers
        .next()
        .then(
          (hasEnded) => hasEnded?.value && unwatch?.(),
          () => {},
        )
        .finally(answers.end)
        .then(stdin?.close);
    }
    return handleOf(answers.first, utf8, unwatch);
  }

  return {
    async exec(source: unknown, options?: ExecOptions) {
      const started = start(source, options);
      const id = options?.id;
      if (id !== undefined) {
        const forget = () => starting.get(id) === settled && starting.delete(id);
        const settled: Promise<unknown> = started.then(forget, forget);
        starting.set(id, settled);
      }
      return await started;
    },
    async getExec(id: string, options?: HandleOptions) {
      const utf8 = options?.encoding === "utf8";
      return handleOf(await subscribe(id, options), utf8);
    },
    killExec,
    ...methods("disposeExec respond", (method, args) => link.ask({ member: "runtime", method, args })),
    ...methods("recover pending", (method) =>
      link.ask({ member: "runtime", method, args: [] }, { onlyReads: true }),
    ),
    ...describeBackends(surroundings),
  } as unknown as WorkspaceRuntime;
}

function knownOutcome(outcome: SyncOutcome | undefined): SyncOutcome {
  if (!outcome) throw new Error("The workspace's owner no longer knows what was copied back.");
  return outcome;
}

function lentStdin(stdin: unknown) {
  if (!isStream(stdin)) return undefined;
  // Reading reports it. Unheard, an error that came earlier would end the application.
  (stdin as Partial<NodeJS.EventEmitter>).on?.("error", () => {});
  let source: ReturnType<typeof sourceOf> | undefined;
  const open = () => (source ??= sourceOf(stdin));
  const close = async () => await open().close();
  return {
    kind: "locked" in stdin && stdin.locked ? ("locked stream" as const) : ("stream" as const),
    lender: new StreamLender(async () => await open().next()),
    // Nothing that the stream says now can change the run's outcome.
    close: () => close().catch(() => {}),
  };
}
