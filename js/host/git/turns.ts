import { isWithin } from "../base/paths.js";
import { unlessAborted } from "../workspace/runs/abort.js";

/** Each call has an isolate, so this bounds the memory of one workspace's git. */
const MAX_AT_ONCE = 4;

interface Turn {
  dir: string | undefined;
  ended: Promise<unknown>;
}

const overlap = (one: string | undefined, other: string | undefined) =>
  one !== undefined && other !== undefined && (isWithin(one, other) || isWithin(other, one));

/** Runs the calls on one repository one after another, in the order they are made. */
export class Turns {
  /** Those that no later call waits for yet. */
  readonly #latest = new Set<Turn>();
  readonly #waiting = new Set<() => void>();
  #running = 0;

  /** With no `dir`, it waits only for room. If `signal` aborts during the wait, `work` never starts. */
  take<Result>(dir: string | undefined, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const before = [...this.#latest].filter((turn) => overlap(turn.dir, dir));
    for (const turn of before) if (turn.dir === dir) this.#latest.delete(turn);
    const earlier = Promise.all(before.map((turn) => turn.ended));
    const result = unlessAborted(earlier, signal).then(() => this.#inRoom(work, signal));
    const turn: Turn = {
      dir,
      ended: Promise.allSettled([earlier, result]).then(() => this.#latest.delete(turn)),
    };
    this.#latest.add(turn);
    return result;
  }

  async #inRoom<Result>(work: () => Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
    if (this.#running === MAX_AT_ONCE) {
      let enter = () => {};
      const room = new Promise<void>((resolve) => {
        enter = resolve;
      });
      this.#waiting.add(enter);
      await unlessAborted(room, signal).catch((reason) => {
        if (!this.#waiting.delete(enter)) this.#leave();
        throw reason;
      });
    } else this.#running++;
    return await work().finally(() => this.#leave());
  }

  #leave(): void {
    const [next] = this.#waiting;
    if (next && this.#waiting.delete(next)) next();
    else this.#running--;
  }
}
