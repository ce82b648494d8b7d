// The workspaces that this node owns: claiming them, and giving them up.

import { setTimeout as delay } from "node:timers/promises";
import { codeOf } from "../base/errors.js";
import { addon } from "../native/addon.js";
import type { Workspace } from "../workspace/workspace.js";
import { report, Unreachable } from "./errors.js";
import type { Row } from "./history.js";
import type { Peer } from "./session.js";
import { type Estate, Tenancy } from "./tenancy.js";

/** More would only wait for the database's connections, with a file open. */
const LOADS_AT_ONCE = 8;
const QUIET_CHECK_MS = 10;
/** Time for the followers of a run that has ended to get its last events, and for a caller to begin following. */
export const SETTLING_MS = 100;
/** After a workspace has failed to load. */
const ADOPT_AGAIN_MS = 60_000;

export class Tenancies {
  isClosing = false;
  readonly #estate: Estate;
  /** The one that has gone unused the longest comes first. */
  readonly #open = new Map<string, Tenancy>();
  readonly #claims = new Map<string, Promise<Tenancy | Peer | undefined>>();
  readonly #byOutbox = new Map<number, Tenancy>();
  readonly #outboxes = new (addon().Outboxes)((outbox, isAwaited) =>
    this.#byOutbox.get(outbox)?.wake(isAwaited),
  );
  readonly #loadTurns: (() => void)[] = [];
  readonly #notToAdopt = new Set<string>();
  #loading = 0;
  #lastOutbox = 0;

  constructor(estate: Estate) {
    this.#estate = estate;
  }

  get ids(): string[] {
    return [...this.#open.keys()];
  }

  get(id: string): Tenancy | undefined {
    return this.#open.get(id);
  }

  async exists(id: string): Promise<boolean> {
    return this.#open.get(id)?.leaving.aborted === false || Boolean(await this.#estate.history.find(id));
  }

  /** Its tenancy, or its owner. Gives nothing if it has none, and this node is closing. */
  async find(id: string): Promise<Tenancy | Peer | undefined> {
    const tenancy = this.#open.get(id);
    if (tenancy && !tenancy.leaving.aborted) return tenancy;
    await tenancy?.ended;
    const claim = this.#open.get(id) ?? this.#claims.get(id);
    if (claim) return await claim;
    const claiming = this.#claim(id).finally(() => this.#claims.delete(id));
    this.#claims.set(id, claiming);
    return await claiming;
  }

  /** Keeps it open until the function that this gives is called. */
  hold(tenancy: Tenancy, follows: boolean): () => void {
    const count = (change: number) => {
      tenancy.calls += change;
      if (follows) tenancy.followers += change;
      else tenancy.busyAt = performance.now();
      this.#touch(tenancy);
    };
    count(1);
    return () => count(-1);
  }

  /** Releases those that are idle, and the oldest beyond `maxOpen`. */
  releaseSpare(room = 0): Promise<unknown> {
    const { idleMs, maxOpen } = this.#estate.settings;
    // What could not be committed would be lost with it.
    if (!this.#estate.session.isLive) return Promise.resolve();
    const staying = [...this.#open.values()].filter(({ leaving }) => !leaving.aborted);
    let excess = staying.length + room - maxOpen;
    const releases: Promise<void>[] = [];
    for (const tenancy of staying) {
      if (room > 0 && excess <= 0) break;
      if (tenancy.calls > 0 || tenancy.hasRunsAtWork) this.#touch(tenancy);
      else if (excess-- > 0 || performance.now() - tenancy.usedAt >= idleMs) releases.push(tenancy.release());
    }
    return Promise.all(releases);
  }

  /** Drops those that were taken or deleted, which a run that writes nothing would never find out. */
  async verify(): Promise<void> {
    const { history, session } = this.#estate;
    const tenancies = [...this.#open.values()];
    if (tenancies.length === 0) return;
    const owned = await history.ownedAmong(
      tenancies.map(({ key }) => key),
      session.id,
    );
    for (const tenancy of tenancies) if (!owned.has(tenancy.key) && !tenancy.leaving.aborted) tenancy.lose();
  }

  /** Claims those whose runs should resume, though nobody calls them. */
  async adopt(): Promise<void> {
    const { history, session, settings } = this.#estate;
    if (this.isClosing || !session.isLive) return;
    const atWork = [...this.#open.values()].filter(({ calls, hasRunsAtWork }) => calls > 0 || hasRunsAtWork);
    const orphans = await history.orphans(session.id, [...this.#open.keys(), ...this.#notToAdopt]);
    const found = await Promise.all(
      orphans.slice(0, Math.max(0, settings.maxOpen - atWork.length)).map((id) =>
        this.find(id).catch((error) => {
          if (error instanceof Unreachable || codeOf(error) === "ERR_CLUSTER_UNAVAILABLE") return;
          report(`resuming "${id}"`)(error);
          this.#notToAdopt.add(id);
          setTimeout(() => this.#notToAdopt.delete(id), ADOPT_AGAIN_MS).unref();
        }),
      ),
    );
    if (found.length > 0 && found.every(Boolean)) await this.adopt();
  }

  async close(graceMs: number): Promise<void> {
    this.isClosing = true;
    const deadline = performance.now() + graceMs;
    while (this.#open.size + this.#claims.size > 0) {
      for (const tenancy of this.#open.values()) {
        const now = performance.now();
        if (tenancy.calls > tenancy.followers || tenancy.hasRunsAtWork) tenancy.busyAt = now;
        if (!tenancy.leaving.aborted && now >= Math.min(tenancy.busyAt + SETTLING_MS, deadline))
          void tenancy.release();
        if (now >= deadline) tenancy.endSnapshots();
      }
      await delay(QUIET_CHECK_MS);
    }
  }

  #touch(tenancy: Tenancy): void {
    tenancy.usedAt = performance.now();
    if (this.#open.get(tenancy.id) === tenancy && this.#open.delete(tenancy.id))
      this.#open.set(tenancy.id, tenancy);
  }

  async #claim(id: string): Promise<Tenancy | Peer | undefined> {
    const { history, session } = this.#estate;
    const owner = await history.ownerOf(id, session.id);
    if (owner || this.isClosing) return owner;
    if (this.#loading < LOADS_AT_ONCE) this.#loading++;
    else await new Promise<void>((turn) => this.#loadTurns.push(turn));
    try {
      await this.releaseSpare(this.#loading);
      if (this.isClosing) return undefined;
      if (!session.isLive) throw new Unreachable("this node has lost its session with the database");
      const { term } = session;
      const row = await history.claim(id, session.id);
      if (row) return await this.#load(id, row, term);
    } finally {
      const next = this.#loadTurns.shift();
      if (next) next();
      else this.#loading--;
    }
    const winner = await history.ownerOf(id, session.id);
    if (!winner) throw new Unreachable("the workspace's owner is changing");
    return winner;
  }

  async #load(id: string, row: Row, term: number): Promise<Tenancy> {
    const { history, copies, session } = this.#estate;
    const { copy, position } = await copies.take(row.key, (kept) => history.leadsTo(row, kept));
    const number = ++this.#lastOutbox % 2 ** 32;
    let tenancy: Tenancy;
    try {
      const weights = await history.load(row, copy.file, position);
      const outbox = this.#outboxes.open(number, row.seq === 0 && !row.snapshot);
      tenancy = new Tenancy(this.#estate, { id, row, term, copy, weights, outbox });
    } catch (error) {
      const title = { ...row, owner: session.id, commit: row.last_commit };
      await Promise.allSettled([copy.drop(), history.release(title)]);
      throw error;
    }
    this.#open.set(id, tenancy);
    this.#byOutbox.set(number, tenancy);
    void tenancy.ended.then(() => {
      this.#open.delete(id);
      this.#byOutbox.delete(number);
    });
    // For the calls that have waited for it, which hold it only in a later turn of the event loop.
    const letGo = this.hold(tenancy, false);
    const resumed = row.can_resume ? resumeRuns(tenancy.workspace) : Promise.resolve();
    void resumed.catch(report(`resuming "${id}"`)).then(() => setImmediate(letGo));
    return tenancy;
  }
}

async function resumeRuns(workspace: Workspace): Promise<void> {
  await workspace.runtime.recover();
  for (const { name } of await workspace.forks()) await resumeRuns(await workspace.fork({ name }));
}
