import { codedError } from "../../base/errors.js";
import { awaited, errorFrom } from "../../native/failure.js";
import type { DormantRun } from "../../native/generated.js";
import type { Envelope, ExecInput, ModuleHandle } from "../../workspace/runs/backend-types.js";
import { EventLog } from "../../workspace/runs/event-log.js";
import { envelopeOf } from "../../workspace/runs/feed.js";
import { Pace } from "../../workspace/runs/pace.js";
import type { KillSignal, PendingCall } from "../../workspace/runs/types.js";
import { Admission } from "./admission.js";
import { followExports } from "./changing-modules.js";
import { type DurableOwner, DurableRun } from "./durable-run.js";
import { appendEvents } from "./events.js";
import { LiveRun } from "./live-run.js";
import { scopeWithin, timeoutWithin } from "./nesting.js";
import { execRequest } from "./request.js";
import { Resumptions } from "./resumptions.js";
import type { CallScope, Parent } from "./scope.js";
import { isStream, StdinFeed } from "./stdin.js";
import { Subscribers } from "./subscribers.js";
import { pendingCalls, storeAnswer } from "./waiting.js";

/** A handle is a web stream, which costs more to make than all else that a queued run needs. */
const HANDLES = new Pace(64);

const spareIds: string[] = [];

/** The backend at work on one workspace. */
export class Connection implements ModuleHandle {
  readonly #scope: CallScope;
  readonly #scopeForRun: () => CallScope;
  readonly #live = new Map<string, LiveRun>();
  readonly #subscribers: Subscribers;
  readonly #admission: Admission;
  readonly #resumptions: Resumptions;
  readonly #owner: DurableOwner = {
    forget: (run) => {
      this.#resumptions.remove(run);
      if (this.#live.get(run.id) === run) this.#live.delete(run.id);
    },
    putAside: (run) => this.#resumptions.remove(run),
    queue: (run) => this.#resumptions.add(run),
  };

  /** `dormant` are the runs that an earlier process left. */
  constructor(scope: CallScope, dormant: readonly DormantRun[] = []) {
    this.#scope = scope;
    this.#scopeForRun = followExports(scope);
    this.#subscribers = new Subscribers(
      scope.settings.maxExecutionSubscribers,
      (id) => this.#live.has(id),
      (id) => this.#hasRecord(id),
    );
    this.#admission = new Admission(scope.connection, scope.settings);
    this.#resumptions = new Resumptions(this.#admission);
    for (const { id, isWaiting } of dormant) {
      const run = new DurableRun(this.#scopeForRun(), id, this.#owner);
      this.#live.set(id, run);
      if (!isWaiting) run.wake();
    }
  }

  exec(input: ExecInput): Promise<Envelope> {
    return this.#start(input);
  }

  /** Such a run is never durable: its parent would start it again. */
  async execWithin(parent: Parent, input: ExecInput): Promise<Envelope> {
    const scope = scopeWithin(this.#scopeForRun(), parent);
    return await this.#start({ ...input, onInterrupt: "fail", timeoutMs: timeoutWithin(scope) }, scope);
  }

  async #start(input: ExecInput, nested?: CallScope): Promise<Envelope> {
    const id = input.id ?? this.#newId();
    const request = execRequest(id, input, this.#scope.settings);
    if (this.#live.has(id)) throw stillRunning(id);
    const stdin = isStream(input.stdin)
      ? new StdinFeed(input.stdin, this.#scope.settings.maxStdinBytes)
      : undefined;
    const shared = nested ?? this.#scopeForRun();
    const scope = input.timeoutMs ? { ...shared, timeoutMs: input.timeoutMs } : shared;
    const run =
      request.onInterrupt === "fail"
        ? new LiveRun(scope, id, this.#owner, request, stdin)
        : new DurableRun(scope, id, this.#owner, request);
    const hasBegun = this.#admission.admit(run);
    if (!hasBegun) run.enqueue();
    if (!hasBegun || !run.log.hasEnded) this.#live.set(id, run);
    const isStored = !hasBegun && run instanceof DurableRun;
    if (isStored) await this.#untilStored(run);
    if (!hasBegun) await HANDLES.turn();
    // It may have begun to wait meanwhile, and lost its log.
    if (isStored) await run.ready();
    // A queued run is refused only for its id.
    if (hasBegun || (!isStored && input.id !== undefined && (await this.#refuseIfTaken(run)))) {
      const refusal = await run.started;
      if (refusal !== undefined) throw errorFrom(refusal);
    }
    this.#subscribers.forget(id);
    return envelopeOf(id, this.#subscribers.subscribe(run.log));
  }

  async #untilStored(run: DurableRun): Promise<void> {
    try {
      await run.ready();
    } catch (error) {
      this.#admission.remove(run);
      this.#owner.forget(run);
      throw error;
    }
  }

  /** Whether a record has the id. If the run has left the queue meanwhile, that may be its own, and the gate decides. */
  async #refuseIfTaken(run: LiveRun): Promise<boolean> {
    // A storage that cannot be read fails the run when its turn comes.
    const isTaken = run.log.hasEnded || (await this.#hasRecord(run.id).catch(() => false));
    if (isTaken && this.#admission.remove(run)) {
      run.refuse({
        name: "Error",
        code: "EEXEC_EXISTS",
        message: `A run with the id "${run.id}" already exists.`,
      });
    }
    return isTaken;
  }

  async getExec({ id, after }: { id: string; after?: number | "tail" }): Promise<Envelope> {
    return envelopeOf(id, this.#subscribers.subscribe(await this.#logOf(id), after));
  }

  async killExec({ id, signal }: { id: string; signal?: KillSignal }): Promise<void> {
    const run = await this.#started(id);
    if (run) return signal !== undefined && run.signal(signal) ? undefined : this.#cancel(run);
    if (!(await this.#hasRecord(id))) {
      throw codedError("ENOENT", `There is no run with id "${id}".`);
    }
  }

  async disposeExec({ id }: { id: string }): Promise<void> {
    if (this.#live.has(id)) throw stillRunning(id);
    await awaited(this.#scope.connection.dispose(id));
    this.#subscribers.forget(id);
  }

  isBusy(): boolean {
    for (const run of this.#live.values()) if (!(run instanceof DurableRun) || run.isAwake) return true;
    return false;
  }

  pending(): Promise<PendingCall[]> {
    return pendingCalls(this.#scope.storage, this.#scope.settings.id);
  }

  async respond(input: { id: string; callId: string; answer: unknown }): Promise<void> {
    await storeAnswer(this.#scope.storage, this.#scope.settings.id, input);
    const run = this.#live.get(input.id);
    if (run instanceof DurableRun) run.wake();
  }

  putAside(): Promise<unknown> | undefined {
    if (this.#keepsNoRuns()) return undefined;
    this.#scope.connection.close();
    const durable = [...this.#live.values()].filter((run) => run instanceof DurableRun);
    return durable.length > 0 ? Promise.all(durable.map((run) => this.#close(run))) : undefined;
  }

  async close(): Promise<void> {
    if (this.#keepsNoRuns()) {
      await Promise.all(Array.from(this.#live.values(), (run) => this.#cancel(run)));
    }
    this.#scope.connection.close();
    await Promise.all(Array.from(this.#live.values(), (run) => this.#close(run)));
    await this.#subscribers.close();
  }

  #keepsNoRuns(): boolean {
    return this.#scope.storage.lineage.some((storage) => storage.isEnding);
  }

  #newId(): string {
    if (spareIds.length === 0) spareIds.push(...this.#scope.connection.newRunIds().split(","));
    return spareIds.pop() as string;
  }

  #cancel(run: LiveRun): Promise<void> {
    this.#admission.cancel(run);
    if (run instanceof DurableRun && this.#resumptions.isQueued(run)) this.#dequeue(run);
    return run.cancel();
  }

  #close(run: LiveRun): Promise<void> {
    if (!(run instanceof DurableRun)) return this.#cancel(run);
    if (this.#resumptions.isQueued(run) || this.#admission.remove(run)) this.#dequeue(run);
    return run.close();
  }

  #dequeue(run: DurableRun): void {
    this.#resumptions.remove(run);
    run.fallAsleep();
  }

  async #hasRecord(id: string): Promise<boolean> {
    return await awaited(this.#scope.connection.hasRecord(id));
  }

  /** The live run with this id, once it is known not to be refused. */
  async #started(id: string): Promise<LiveRun | undefined> {
    const run = this.#live.get(id);
    return run && (run.hasQueued || (await run.started) === undefined) ? run : undefined;
  }

  async #logOf(id: string): Promise<EventLog> {
    const run = await this.#started(id);
    if (run instanceof DurableRun) await run.ready();
    if (run) return run.log;
    const stored = await awaited(this.#scope.connection.replay(id));
    // The record may be that of a run which began while it was being read.
    const late = await this.#started(id);
    if (late) return late.log;
    const log = new EventLog(id);
    appendEvents(log, stored, true);
    return log;
  }
}

function stillRunning(id: string): Error {
  return codedError("EEXEC_BUSY", `The run "${id}" is still running.`);
}
