// The owner's side of runs. It passes on a backend's events as they are.

import { randomUUID } from "node:crypto";
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { codeOf } from "../../base/errors.js";
import type { BackendEvent } from "../../workspace/runs/backend-types.js";
import { costOf, TURN_COST } from "../../workspace/runs/event-log.js";
import type { EventFeed } from "../../workspace/runs/feed.js";
import { partsOf } from "../../workspace/runs/handle.js";
import { resumePoint } from "../../workspace/runs/options.js";
import { failedSync } from "../../workspace/runs/result.js";
import type { ExecHandle, ExecOptions, ExecSource, GetExecOptions } from "../../workspace/runs/types.js";
import { tellsWhenBusy } from "../../workspace/workspace.js";
import { ownerLost } from "../errors.js";
import { KEPT_MS, type Read, type Reading, type Subscribed } from "./requests.js";
import { type Context, type Kept, onAbort } from "./stay.js";

type AnyHandle = ExecHandle<unknown, unknown>;

/** How long a command that has ended keeps its workspace here for its reader. No other node would know of it. */
const LAST_READ_MS = 1000;
const QUIET_CHECK_MS = 250;
/** A run that ends this soon needs only one call and one commit. */
const BRIEF_RUN_MS = 3;

export const RUN_OPERATIONS = {
  /** If the caller has lent a stream or a signal, a second answer says whether the run has ended. */
  async *exec(context: Context, source: ExecSource, options: ExecOptions | undefined, token: string) {
    const { workspace, stay, tenancy, signal, request } = context;
    if (options?.signal === signal) {
      // The run outlasts the call, and so must its signal.
      const canceller = new AbortController();
      stay.cancellers.set(token, canceller);
      options.signal = canceller.signal;
    }
    const forget = () => stay.cancellers.delete(token);
    const handle = await workspace.runtime.exec(source, options).catch((error) => {
      forget();
      throw error;
    });
    const ended = endOf(context, handle).then(() => {
      forget();
      return true;
    });
    const subscribed = keep(context, handle, undefined);
    yield { ...subscribed, early: await earlyEvents(stay.subscriptions.get(subscribed.token)) };
    if (!request.loans?.length) return;
    let hasEnded = false;
    // A run that waits for an answer must not hold the workspace.
    do hasEnded = await Promise.race([ended, delay(QUIET_CHECK_MS, false, { ref: false })]);
    while (!hasEnded && tenancy.hasRunsAtWork && !signal.aborted);
    yield hasEnded;
  },

  /** With the same owner, a missing token means that the run has ended, and that its id may be another's. */
  async abort({ stay, workspace, tenancy }: Context, token: string, run: Subscribed | undefined) {
    stay.cancellers.get(token)?.abort();
    if (run && run.tenure !== tenancy.tenure)
      await workspace.runtime.killExec(run.id, { backend: run.backend });
  },

  async subscribe(context: Context, id: string, options: GetExecOptions = {}) {
    return keep(context, await context.workspace.runtime.getExec(id, options), resumePoint(options));
  },

  drop: ({ stay }: Context, token: string) => stay.subscriptions.get(token)?.drop(),

  async *read(context: Context, reading: Reading): AsyncGenerator<Read> {
    const kept = context.stay.subscriptions.get(reading.token);
    context.stay.subscriptions.delete(reading.token);
    clearTimeout(kept?.timer);
    const source = kept ?? (await subscribeAgain(context, reading));
    if (!source) return yield { lost: ownerLost(`run "${reading.id}" cannot be followed`) };
    const { feed, sync } = source;
    onAbort(context.signal, kept?.drop ?? (() => feed.cancel()));
    if (reading.endsAtWait) feed.endAtWait?.();
    for await (const batch of gathered(feed)) {
      const events = reading.hasBegun ? after(reading.after as number, batch) : batch;
      if (events.length > 0) yield { events };
    }
    const outcome = await sync?.outcome.catch(failedSync);
    if (outcome) yield { outcome };
  },
};

async function earlyEvents(kept: Kept | undefined): Promise<BackendEvent[] | undefined> {
  if (!kept?.feed.whenEnded || kept.sync) return undefined;
  const { feed, drop } = kept;
  const hasEnded = await new Promise<boolean>((resolve) => {
    const timer = setTimeout(resolve, BRIEF_RUN_MS, false);
    feed.whenEnded?.(() => {
      clearTimeout(timer);
      resolve(true);
    });
  });
  if (!hasEnded) return undefined;
  const events: BackendEvent[] = [];
  for (let cost = 0; cost < TURN_COST; ) {
    // A feed that has failed gives its error only once, and the reader must get that.
    const batch = await feed.next().catch((error) => {
      kept.feed = { next: () => Promise.reject(error), cancel: drop };
    });
    if (!batch) break;
    cost += append(events, batch);
  }
  if (events.at(-1)?.name === "exit") drop();
  return events.length > 0 ? events : undefined;
}

/** Gives what the batch costs. */
function append(events: BackendEvent[], batch: readonly BackendEvent[]): number {
  let cost = 0;
  for (const event of batch) {
    events.push(event);
    cost += costOf(event.name === "exit" ? 0 : (event.value?.length ?? 0));
  }
  return cost;
}

/** Joins the batches that are ready, since each answer costs a message and may wait for a commit. */
async function* gathered(feed: EventFeed): AsyncGenerator<BackendEvent[]> {
  let pending = feed.next();
  for (let batch = await pending; batch; batch = await pending) {
    const events: BackendEvent[] = [];
    const turned = nextTurn(undefined);
    let cost = 0;
    while (batch) {
      cost += append(events, batch);
      pending = feed.next();
      // A failure is thrown above, after the events that came before it.
      const ready = pending.catch(() => undefined);
      batch = cost < TURN_COST ? await Promise.race([turned, ready]) : undefined;
    }
    yield events;
  }
}

/** A reader that has begun is owed an exit, even if an interrupted run's record is shorter than what it has seen. */
function after(seq: number, events: readonly BackendEvent[]): BackendEvent[] {
  return events.flatMap((event) =>
    event.seq > seq ? event : event.name === "exit" ? { ...event, seq: seq + 1 } : [],
  );
}

async function subscribeAgain({ workspace, tenancy }: Context, reading: Reading) {
  const { id, backend, after, hasBegun, tenure } = reading;
  if (after === "tail") return undefined;
  try {
    return partsOf(await workspace.runtime.getExec(id, { backend, resume: hasBegun ? "full" : after }));
  } catch (error) {
    if (codeOf(error) !== "ENOENT" || tenure === tenancy.tenure) throw error;
    return undefined;
  }
}

/** The run's record may be gone by the time that the caller reads, which a local handle survives. */
function keep(
  { stay, tenancy, workspace }: Context,
  handle: AnyHandle,
  after: Subscribed["after"],
): Subscribed {
  const { id, backend } = handle;
  const { feed, sync, limits } = partsOf(handle);
  const token = randomUUID();
  let letGo: (() => void) | undefined;
  let isDropped = false;
  const drop = () => {
    isDropped = true;
    clearTimeout(kept.timer);
    stay.subscriptions.delete(token);
    letGo?.();
    feed.cancel();
  };
  const kept: Kept = { feed, sync, drop, timer: setTimeout(drop, KEPT_MS).unref() };
  stay.subscriptions.set(token, kept);
  if (!workspace.runtime.isCallable(backend)) {
    feed.whenEnded?.(() => {
      if (isDropped) return;
      letGo = tenancy.countAsRun();
      setTimeout(letGo, LAST_READ_MS).unref();
    });
  }
  if (tenancy.leaving.aborted) drop();
  return {
    id,
    backend,
    token,
    tenure: tenancy.tenure,
    after: feed.startsAfter ?? after,
    limits: limits && { maxLines: limits.maxLines, maxBytes: limits.maxBytes },
    canEndAtWait: feed.endAtWait !== undefined,
    pushed: sync?.pushed,
  };
}

/** Waits for the end, if a loan needs that, or if only this keeps the workspace open until then. */
async function endOf({ workspace, tenancy, request }: Context, handle: AnyHandle): Promise<void> {
  const { id, backend } = handle;
  const letGo = tellsWhenBusy(workspace, backend) ? undefined : tenancy.countAsRun();
  if (!letGo && !request.loans?.length) return;
  try {
    const { feed } = partsOf(handle);
    if (feed.whenEnded) return await new Promise((ended) => feed.whenEnded?.(ended));
    const watcher = await workspace.runtime.getExec(id, { backend, output: false });
    for await (const { name } of watcher) if (name === "exit") break;
  } catch {
    // A backend that cannot find the run has finished with it.
  } finally {
    letGo?.();
  }
}
