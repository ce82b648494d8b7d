import { codedError } from "../../base/errors.js";
import { awaited, failureOf } from "../../native/failure.js";
import type { Arrival, ExecRequest } from "../../native/generated.js";
import type { EventLog } from "../../workspace/runs/event-log.js";
import { appendEvents } from "./events.js";
import { regionOf } from "./isolation.js";
import { LiveRun, type RunOwner, SETTLED } from "./live-run.js";
import { hostEnvFor } from "./request.js";
import type { CallScope } from "./scope.js";
import { pendingCalls } from "./waiting.js";

export interface DurableOwner extends RunOwner {
  /** Has the run begin again when its turn comes. */
  queue(run: DurableRun): void;
  /** The run has no attempt any more. */
  putAside(run: DurableRun): void;
}

/** A run that can have several attempts. Between them it is only this object, and its record in the storage. */
export class DurableRun extends LiveRun {
  readonly #owner: DurableOwner;
  /** Resolves once the run has a record, and its log has all that was stored before this process had it. */
  #ready: Promise<void> | undefined;
  /** Its log while it sleeps and nobody awaits that. It lasts only as long as a handle, since it can be read again. */
  #looseLog: WeakRef<EventLog> | undefined;
  /** From when it is queued until its attempt has ended. */
  #isAwake: boolean;
  /** An answer has come while it was awake, and the attempt may not have seen that. */
  #hasNews = false;
  #isCancelled = false;
  #isClosing = false;

  /** With no request, it is one that an earlier process left. */
  constructor(scope: CallScope, id: string, owner: DurableOwner, request?: ExecRequest) {
    super(scope, id, owner, request);
    this.#owner = owner;
    this.#isAwake = request !== undefined;
    this.hasQueued = request === undefined;
    this.#ready = request && SETTLED;
  }

  /** One that has to queue is stored first, so that it too outlives the process. */
  override enqueue(): void {
    this.hasQueued = true;
    const store = async () =>
      await awaited(this.scope.connection.storeQueued(this.takeRequest() as ExecRequest));
    this.#ready = store();
  }

  override get log(): EventLog {
    this.#holdLog();
    const log = super.log;
    log.waitingCalls ??= async () => (this.#isAwake || this.#isClosing ? [] : await this.#storedWaits());
    return log;
  }

  get isAwake(): boolean {
    return this.#isAwake;
  }

  ready(): Promise<void> {
    this.#holdLog();
    this.#ready ??= awaited(this.scope.connection.replay(this.id)).then((events) =>
      appendEvents(this.log, events),
    );
    return this.#ready;
  }

  /** For a run that may have nothing left to wait for. */
  wake(): void {
    this.#hasNews = this.#isAwake;
    if (this.#isAwake || this.#isClosing) return;
    this.#isAwake = true;
    this.#owner.queue(this);
  }

  /** For one that has been taken out of a queue. */
  fallAsleep(): void {
    this.#isAwake = false;
  }

  override begin(arrival: Arrival, release: () => void): void {
    this.#isAwake = true;
    this.#isCancelled ||= arrival === "cancelledInQueue";
    if (arrival === "direct" && this.hasRequest) super.begin(arrival, release);
    else void this.#resume(release);
  }

  override cancel(): Promise<void> {
    this.#isCancelled = true;
    if (!this.#isAwake) this.begin("cancelledInQueue", () => {});
    return super.cancel();
  }

  /** Resolves once it has been put aside, or has ended. Its handles then fail. */
  async close(): Promise<void> {
    this.#isClosing = true;
    if (this.#isAwake) {
      this.native?.suspend();
      return await new Promise((resolve) => this.log.whenEnded(resolve));
    }
    await this.#ready?.catch(() => {});
    this.#failHandles();
  }

  protected override suspended(): void {
    this.#hasNews = true;
    this.#putAside();
  }

  async #resume(release: () => void): Promise<void> {
    const { connection, settings } = this.scope;
    this.#hasNews = false;
    this.holdSlot(release);
    try {
      await this.ready();
      const wasCancelled = this.#isCancelled;
      const resumption = await awaited(connection.resumption(this.id, wasCancelled));
      if (!resumption && wasCancelled) throw codedError("ENOENT", `There is no run with id "${this.id}".`);
      if (!resumption || (this.#isClosing && !this.#isCancelled)) return this.#putAside();
      const arrival = this.#isCancelled ? "cancelledInQueue" : "queued";
      const surroundings = {
        arrival,
        hostEnv: hostEnvFor(settings),
        region: regionOf(undefined, settings),
      } as const;
      this.attempt(resumption.commit(), (hasClock, listener) =>
        connection.resume(resumption, surroundings, hasClock, listener),
      );
    } catch (error) {
      this.refuse({ ...failureOf(error), code: (error as { code?: string }).code });
    }
  }

  #putAside(): void {
    this.endAttempt();
    this.#isAwake = false;
    this.#owner.putAside(this);
    if (this.#isCancelled) this.begin("cancelledInQueue", () => {});
    else if (this.#isClosing) this.#failHandles();
    else if (this.#hasNews) this.wake();
    else {
      this.heldLog?.notePutAside();
      this.#loosenLog();
    }
  }

  #storedWaits() {
    return pendingCalls(this.scope.storage, this.scope.settings.id, this.id);
  }

  #loosenLog(): void {
    const log = this.heldLog;
    if (!log || log.isAwaited) return;
    log.onAwaited = () => this.#holdLog();
    this.#looseLog = new WeakRef(log);
    this.heldLog = undefined;
  }

  #holdLog(): void {
    if (!this.#looseLog) return;
    this.heldLog = this.#looseLog.deref();
    this.#looseLog = undefined;
    if (!this.heldLog) this.#ready = undefined;
  }

  #failHandles(): void {
    const message = `The workspace was closed. The run "${this.id}" is kept, and goes on when it is opened again.`;
    this.#holdLog();
    const log = this.heldLog;
    if (log?.isWatchedForWaits) {
      // Read now, since the storage may have closed by the time that the feed asks.
      const waits = this.#storedWaits().catch(() => []);
      log.waitingCalls = () => waits;
      log.notePutAside();
    }
    log?.fail(codedError("ECLOSED", message));
    this.#owner.forget(this);
  }
}
