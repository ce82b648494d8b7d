import { AsyncResource } from "node:async_hooks";
import { errorFrom, failureOf } from "../../native/failure.js";
import type { Arrival, ExecRequest, Failure, Run as NativeRun, Notice } from "../../native/generated.js";
import { EventLog } from "../../workspace/runs/event-log.js";
import type { CommitMode } from "../../workspace/runs/types.js";
import type { Applicant } from "./admission.js";
import { appendEvents } from "./events.js";
import { GatewayCalls } from "./gateway.js";
import { HostCalls } from "./host-calls.js";
import { Lineage } from "./lineage.js";
import type { CallScope } from "./scope.js";
import type { StdinFeed } from "./stdin.js";
import { announceWait } from "./waiting.js";

export interface RunOwner {
  /** Called once the id is no longer this run's. */
  forget(run: LiveRun): void;
}

type Listener = (notice: Notice | null) => void;

/** Shared, since thousands of runs may wait for days. */
export const SETTLED = Promise.resolve(undefined);

/** A run from `exec` until its exit event: turns what the gate says into calls and events. */
export class LiveRun implements Applicant {
  readonly id: string;
  /** Such a run has its handle before it has started. */
  hasQueued = false;
  protected readonly scope: CallScope;
  /** While it has an attempt. */
  protected native: NativeRun | undefined;
  readonly #stdin: StdinFeed | undefined;
  readonly #owner: RunOwner;
  #commit: CommitMode = "always";
  #lineage: Lineage | undefined;
  // From Node 24 on, a call from native code does not bring back the caller's AsyncLocalStorage context.
  readonly #caller = new AsyncResource("workcell");
  #request: ExecRequest | undefined;
  // These are made on demand, since thousands of runs may join the queue in one turn of the event loop.
  protected heldLog: EventLog | undefined;
  #started: Promise<Failure | undefined> | undefined;
  #resolveStarted: ((refusal: Failure | undefined) => void) | undefined;
  #release: (() => void) | undefined;
  #canWrite = false;
  #calls: HostCalls | undefined;
  #fetches: GatewayCalls | undefined;

  constructor(scope: CallScope, id: string, owner: RunOwner, request?: ExecRequest, stdin?: StdinFeed) {
    this.scope = scope;
    this.id = id;
    this.#request = request;
    this.#stdin = stdin;
    this.#owner = owner;
    this.#lineage = request && new Lineage();
  }

  get log(): EventLog {
    this.heldLog ??= new EventLog(this.id);
    return this.heldLog;
  }

  /** Resolves once the gate has recorded the run, or with the failure if it refused to. */
  get started(): Promise<Failure | undefined> {
    this.#started ??= new Promise((resolve) => {
      this.#resolveStarted = resolve;
    });
    return this.#started;
  }

  get depth(): number {
    return this.#lineage?.depth ?? 0;
  }

  protected get hasRequest(): boolean {
    return this.#request !== undefined;
  }

  protected takeRequest(): ExecRequest | undefined {
    const request = this.#request;
    this.#request = undefined;
    return request;
  }

  begin(arrival: Arrival, release: () => void): void {
    const request = Object.assign(this.takeRequest() as ExecRequest, { arrival });
    const { parent } = this.scope;
    this.holdSlot(parent ? () => void parent.hasTakenOutput.then(release) : release);
    this.attempt(parent?.commit ?? request.commit, (hasClock, listener) =>
      this.scope.connection.exec(request, hasClock, listener),
    );
  }

  protected holdSlot(release: () => void): void {
    this.#release = release;
  }

  protected attempt(commit: CommitMode, start: (hasClock: boolean, listener: Listener) => NativeRun): void {
    const lineage = this.#lineage ?? new Lineage(true);
    this.#lineage = lineage;
    this.#commit = commit;
    try {
      const native: NativeRun = start(
        this.scope.storage.now !== undefined,
        (notice) => notice && this.#caller.runInAsyncScope(this.#take, this, notice, native, lineage),
      );
      this.native = native;
    } catch (thrown) {
      this.refuse(failureOf(thrown));
    }
  }

  /** Lets go of all that an attempt needs. */
  protected endAttempt(): void {
    this.#calls?.close();
    this.#fetches?.closeAll();
    this.#lineage?.end();
    this.#release?.();
    this.#calls = this.#fetches = this.#lineage = this.#release = this.native = undefined;
  }

  /** Only a durable run is ever put aside. */
  protected suspended(): void {}

  /** Notes that the run has to wait, and so must no longer share bytes that its caller may change. */
  enqueue(): void {
    this.hasQueued = true;
    if (this.#request?.stdin) this.#request.stdin = new Uint8Array(this.#request.stdin);
  }

  /** False if the guest has no handler for it. */
  signal(name: string): boolean {
    return this.native?.signal(name) ?? false;
  }

  /** Resolves once the run has ended, or has been refused. */
  cancel(): Promise<void> {
    this.native?.cancel();
    return new Promise((resolve) => this.log.whenEnded(resolve));
  }

  /** Ends a run that has no record. If it has a handle, that hears of it as a failure. */
  refuse(failure: Failure): void {
    this.#leave();
    this.#settleStart(failure);
    if (this.hasQueued) void this.#stdin?.close();
    const { name, message, code } = failure;
    void this.log.write("stderr", Buffer.from(`${message}\n`));
    this.log.end({ code: 1, error: { name, message, ...(code && { code }) } });
  }

  #settleStart(refusal: Failure | undefined): void {
    // Only the first word counts.
    if (!this.#started || this.#resolveStarted) this.#started = refusal ? Promise.resolve(refusal) : SETTLED;
    this.#resolveStarted?.(refusal);
    this.#resolveStarted = undefined;
  }

  #leave(): void {
    this.#owner.forget(this);
    this.endAttempt();
  }

  #take(notice: Notice, native: NativeRun, lineage: Lineage): void {
    const { scope } = this;
    switch (notice.kind) {
      case "started":
        this.#canWrite = notice.canWrite;
        this.#settleStart(undefined);
        break;
      case "refused":
        this.refuse(notice.failure);
        break;
      case "call":
        this.#calls ??= new HostCalls(scope, native, this.id, this.#canWrite, this.#commit);
        lineage.serve(() => this.#calls?.serve(notice));
        break;
      case "abort":
        lineage.serve(() => this.#calls?.abort(notice.call, errorFrom(notice.reason)));
        break;
      case "waiting":
        announceWait(scope.settings, scope.storage, { ...notice, id: this.id });
        break;
      case "suspended":
        this.suspended();
        break;
      case "stdinPull":
        lineage.serve(() => this.#stdin?.pull(native));
        break;
      case "clock":
        native.tellTime(readClock(scope.storage.now));
        break;
      case "warning":
        process.emitWarning(notice.message, { type: "WorkcellWarning", code: notice.code });
        break;
      case "events":
        if (notice.events.exit) this.#exit();
        appendEvents(this.log, notice.events);
        break;
      default:
        if (native !== this.native) return;
        this.#fetches ??= new GatewayCalls(scope.settings, native);
        lineage.serve(() => this.#fetches?.take(notice));
    }
  }

  #exit(): void {
    void this.#stdin?.close();
    this.#leave();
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
