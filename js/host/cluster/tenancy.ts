// One workspace while this node owns it: its local copy, and the commits that make its changes last.

import { randomUUID } from "node:crypto";
import { awaited } from "../native/failure.js";
import type { Afterwards, Workspace as NativeWorkspace, Outbox } from "../native/generated.js";
import { unlessAborted } from "../workspace/runs/abort.js";
import { type Keeper, storageOf } from "../workspace/storage.js";
import { hasRunsAtWork, keptWorkspace, type Workspace } from "../workspace/workspace.js";
import type { Copies, Copy } from "./copies.js";
import { pause } from "./database.js";
import { ownerLost, report, Unreachable } from "./errors.js";
import type { History, Row, Title, Weights } from "./history.js";
import type { Settings } from "./options.js";
import type { Session } from "./session.js";

/** How long changes that nobody waits for gather before they are committed. */
const GATHER_MS = 25;
const SNAPSHOT_AFTER_BYTES = 2 ** 20;
const SNAPSHOT_AFTER_COMMITS = 1000;

/** What the tenancies of one node share. */
export interface Estate {
  settings: Settings;
  session: Session;
  history: History;
  copies: Copies;
}

export interface Claim {
  id: string;
  row: Row;
  /** The session's, from before the claim. */
  term: number;
  copy: Copy;
  weights: Weights;
  outbox: Outbox;
}

export class Tenancy implements Keeper {
  readonly id: string;
  readonly workspace: Workspace;
  readonly outbox: Outbox;
  /** Resolves once nothing of it is left on this node but a kept copy. */
  readonly ended: Promise<void>;
  /** How many calls and streams hold it, and how many of those only follow a run. */
  calls = 0;
  followers = 0;
  usedAt = performance.now();
  /** When it last had a call that does not only follow, or an answer to give. */
  busyAt = 0;
  readonly #estate: Estate;
  readonly #copy: Copy;
  readonly #otherRuns = new Set<unknown>();
  readonly #native: NativeWorkspace;
  readonly #leaving = new AbortController();
  readonly #lost = new AbortController();
  readonly #snapshotsEnded = new AbortController();
  #end!: () => void;
  #title: Title;
  #weights: Weights;
  /** The last of the session's terms in which the fence has been passed. */
  #term: number;
  /** Rounds take turns. Each commits what has changed, or only passes the fence. This is the latest. */
  #round = Promise.resolve();
  /** The one that has not begun, which all who come until then share. */
  #nextRound: Promise<void> | undefined;
  #isLastRoundDue = false;
  #isShipping = false;
  #gathering: NodeJS.Timeout | undefined;
  #snapshot: Promise<void> | undefined;
  /** While the round in progress cannot reach the database. */
  #failure: Unreachable | undefined;

  constructor(estate: Estate, { id, row, term, copy, weights, outbox }: Claim) {
    this.id = id;
    this.outbox = outbox;
    this.#estate = estate;
    this.#copy = copy;
    this.#weights = weights;
    this.#term = term;
    this.#title = {
      key: row.key,
      owner: estate.session.id,
      epoch: row.epoch,
      seq: row.seq,
      commit: row.last_commit,
    };
    this.workspace = keptWorkspace({ ...estate.settings.workspace(id), storage: copy.file }, this);
    this.#native = storageOf(this.workspace.fs).native;
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
  }

  get key(): string {
    return this.#title.key;
  }

  /** Differs for each time that any node has the workspace. */
  get tenure(): string {
    return `${this.#title.key}:${this.#title.epoch}`;
  }

  /** Aborts with `ERR_OWNER_LOST` as soon as it is being released, or has been lost. */
  get leaving(): AbortSignal {
    return this.#leaving.signal;
  }

  get hasRunsAtWork(): boolean {
    return this.#otherRuns.size > 0 || hasRunsAtWork(this.workspace);
  }

  /** For a run that its backend does not report. It counts until the function that this gives is called. */
  countAsRun(): () => void {
    const letGo = () => void this.#otherRuns.delete(letGo);
    this.#otherRuns.add(letGo);
    return letGo;
  }

  /** Whether no other node can have it, or be about to. */
  get isCertain(): boolean {
    const { session } = this.#estate;
    return (
      session.isLive && session.term === this.#term && !this.#isLastRoundDue && !this.#lost.signal.aborted
    );
  }

  /** Whether it may have changes that are not committed. */
  get isBehind(): boolean {
    return this.#isShipping || this.outbox.hasChanges() || this.#lost.signal.aborted;
  }

  /** Resolves once all changes so far are committed, by a statement that passed the fence after this call. */
  async confirmed(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      // Only while the database is out of reach, since a large commit may rightly take long.
      const look = () => this.#failure && reject(ownerLost(this.#failure.cause));
      timer = setInterval(look, this.#estate.settings.patienceMs);
    });
    await Promise.race([this.#joinRound(), late]).finally(() => clearInterval(timer));
  }

  /** It waits for the database for as long as it takes. */
  async committed(): Promise<void> {
    if (this.isBehind) await this.#joinRound();
  }

  whenCertain(): Promise<void> | undefined {
    const { session } = this.#estate;
    const passAgain = async () => {
      while (!this.isCertain) {
        await unlessAborted(
          session.isLive && !this.#isLastRoundDue ? this.#joinRound() : pause(),
          this.#lost.signal,
        );
      }
    };
    return this.isCertain ? undefined : passAgain();
  }

  /** The store has changes. */
  wake(isAwaited: boolean): void {
    const commit = () => {
      this.#gathering = undefined;
      if (this.outbox.hasChanges()) this.#joinRound().catch(() => {});
    };
    if (isAwaited) commit();
    else this.#gathering ??= setTimeout(commit, GATHER_MS);
  }

  /** Commits what is left and gives the workspace up. Runs at work are interrupted, as by a crash. */
  async release(): Promise<void> {
    if (this.leaving.aborted) return await this.ended;
    this.#leaving.abort(ownerLost());
    const giveUp = setInterval(() => this.#failure && this.lose(), this.#estate.settings.failoverMs);
    try {
      if (!this.hasRunsAtWork) await unlessAborted(this.workspace.close(), this.#lost.signal);
      // Stopping it at each release would leave a workspace that is opened only briefly without snapshots.
      await this.#round;
      await this.#snapshot;
      await this.#joinRound("close");
      await this.#estate.copies.keep(this.key, this.#copy, this.#title);
    } catch {
      // The next owner has all that was acknowledged.
    }
    clearInterval(giveUp);
    this.lose();
    await this.ended;
  }

  /** Gives up the one that is being stored, which costs the next owner only a longer load. */
  endSnapshots(): void {
    this.#snapshotsEnded.abort();
  }

  /** Stops the runs, and drops the copy unless it has been kept. */
  lose(cause?: unknown): void {
    if (this.#lost.signal.aborted) return;
    this.#lost.abort(ownerLost(cause));
    this.#leaving.abort(this.#lost.signal.reason);
    this.endSnapshots();
    this.outbox.end();
    clearTimeout(this.#gathering);
    storageOf(this.workspace.fs).isEnding = true;
    this.workspace.close().catch(() => {});
    // A host function that ignores its signal must not hold up the next tenancy.
    Promise.allSettled([this.#native.closeForGood(), this.#snapshot])
      .then(() => this.#copy.drop())
      .catch(report("deleting a local copy"))
      .finally(this.#end);
  }

  #joinRound(afterwards?: "close"): Promise<void> {
    if (this.#nextRound && !afterwards) return this.#nextRound;
    this.#isLastRoundDue ||= afterwards === "close";
    const begin = () => {
      if (!this.#isLastRoundDue) this.#nextRound = undefined;
      return unlessAborted(this.#commit(afterwards), this.#lost.signal).catch((error) => {
        this.lose(error);
        throw this.#lost.signal.reason;
      });
    };
    this.#round = this.#nextRound = this.#round.then(begin);
    return this.#round;
  }

  async #commit(last: "close" | undefined): Promise<void> {
    const { history, session } = this.#estate;
    this.#lost.signal.throwIfAborted();
    const afterwards = (last ?? (this.#wantsSnapshot() ? "holdStill" : "goOn")) as Afterwards;
    this.#isShipping = afterwards !== "goOn" || this.outbox.hasChanges();
    const shipment = this.#isShipping ? await awaited(this.#native.ship(afterwards)) : undefined;
    const title = this.#title;
    const commit = shipment?.changes.length
      ? { ...shipment, id: randomUUID(), releases: Boolean(last) }
      : undefined;
    // A later try may only find the commit of the first, which says nothing of who owns the workspace by then.
    const term = session.isLive ? session.term : this.#term;
    for (let hasPassed = false; !hasPassed; ) {
      try {
        hasPassed = await (commit
          ? history.commit(title, commit)
          : last
            ? history.release(title)
            : history.holds(title));
        if (!hasPassed) throw new Error("another node has the workspace, or it was deleted");
        this.#term = term;
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        this.#failure = error;
        await unlessAborted(pause(), this.#lost.signal);
      }
    }
    this.#failure = undefined;
    this.#isShipping = false;
    this.outbox.confirm();
    if (commit) {
      this.#title = { ...title, seq: title.seq + 1, commit: commit.id };
      this.#weights.commits++;
      this.#weights.commitBytes += commit.changes.length;
    }
    if (shipment?.stillBytes) this.#takeSnapshot(shipment.stillBytes);
    // So that a large write is followed by its snapshot, even if nothing else is.
    else if (commit && this.#wantsSnapshot()) this.#joinRound().catch(() => {});
  }

  #wantsSnapshot(): boolean {
    const { commits, commitBytes, snapshotBytes } = this.#weights;
    const isDue =
      commits >= SNAPSHOT_AFTER_COMMITS || commitBytes > Math.max(snapshotBytes, SNAPSHOT_AFTER_BYTES);
    return isDue && !this.#snapshot && !this.leaving.aborted;
  }

  /** Writes stay in the copy's log meanwhile, so calls go on. */
  #takeSnapshot(snapshotBytes: number): void {
    const { signal } = this.#snapshotsEnded;
    this.#weights = { snapshotBytes, commitBytes: 0, commits: 0 };
    this.#snapshot = this.#estate.history
      .snapshot(this.#title, this.#copy.file, snapshotBytes, signal)
      .catch((error) => signal.aborted || report("storing a snapshot")(error))
      .then(() => this.#native.stopHoldingStill())
      .finally(() => {
        this.#snapshot = undefined;
      });
  }
}
