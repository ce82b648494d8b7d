// A run's events, from whichever node has its workspace. They are decoded and cut on the caller's side, so a
// character or a line that spans a move stays whole.

import { codeOf } from "../../base/errors.js";
import type { BackendEvent, SyncOutcome } from "../../workspace/runs/backend-types.js";
import type { EventFeed } from "../../workspace/runs/feed.js";
import { AFTERCARE, type Answers, type Link } from "./link.js";
import { KEPT_MS, type Read, type Reading, type Subscribed } from "./requests.js";

const FOLLOWING = { ...AFTERCARE, onlyReads: true };

export class RemoteFeed implements EventFeed {
  readonly endAtWait: (() => void) | undefined;
  readonly #link: Link;
  readonly #reading: Reading;
  /** Is told the outcome of the copy back, or at the end that none has come. */
  readonly #onOutcome: (outcome: SyncOutcome | undefined) => void;
  readonly #cancelled = new AbortController();
  readonly #keptUntil = performance.now() + KEPT_MS;
  #answers: Answers<Read | undefined> | undefined;
  #early: Subscribed["early"];
  #wasRead = false;
  #hasExit = false;
  #isOver = false;

  constructor(link: Link, subscribed: Subscribed, onOutcome: (outcome: SyncOutcome | undefined) => void) {
    this.#link = link;
    this.#reading = { ...subscribed, early: undefined, hasBegun: false, endsAtWait: false };
    this.#early = subscribed.early;
    this.#onOutcome = onOutcome;
    if (subscribed.canEndAtWait) this.endAtWait = () => (this.#reading.endsAtWait = true);
  }

  async next(): Promise<readonly BackendEvent[] | undefined> {
    while (!this.#isOver) {
      const early = this.#early;
      this.#early = undefined;
      if (early) return this.#noted(early);
      this.#wasRead = true;
      const read = await this.#read();
      if (read && "events" in read) return this.#noted(read.events);
      this.cancel();
      if (read && "lost" in read) throw read.lost;
      this.#onOutcome(read?.outcome);
    }
    return undefined;
  }

  cancel(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    if (this.#answers) this.#answers.end();
    else if (this.#wasRead) this.#cancelled.abort();
    const isWhole = this.#hasExit || this.#early?.at(-1)?.name === "exit";
    if (this.#wasRead || isWhole || performance.now() > this.#keptUntil) return;
    // The owner lets go by itself, a little later.
    this.#link
      .ask({ member: "cluster", method: "drop", args: [this.#reading.token] }, FOLLOWING)
      .catch(() => {});
  }

  #noted(events: readonly BackendEvent[]): readonly BackendEvent[] {
    for (const { name, seq } of events) {
      if (name === "exit") this.#hasExit = true;
      else Object.assign(this.#reading, { after: seq, hasBegun: true });
    }
    if (this.#hasExit && this.#reading.pushed === undefined) this.cancel();
    return events;
  }

  async #read(): Promise<Read | undefined> {
    try {
      if (this.#answers) return (await this.#answers.next())?.value as Read | undefined;
      this.#answers = await this.#link.open(
        { member: "cluster", method: "read", args: [this.#reading] },
        { ...FOLLOWING, signal: this.#cancelled.signal },
      );
      if (this.#isOver) this.#answers.end();
      return this.#answers.first;
    } catch (error) {
      const wasOpen = this.#answers !== undefined;
      this.#answers?.end();
      this.#answers = undefined;
      if (this.#isOver || this.#hasExit) return undefined;
      if (!wasOpen || codeOf(error) !== "ERR_OWNER_LOST") throw error;
      return await this.#read();
    }
  }
}
