import { setImmediate as nextTurn } from "node:timers/promises";

/** Spreads a crowd of callers over turns of the event loop, in their order. */
export class Pace {
  readonly #perTurn: number;
  #joined = 0;
  #turn: Promise<void> = Promise.resolve();

  constructor(perTurn: number) {
    this.#perTurn = perTurn;
  }

  turn(): Promise<void> {
    if (this.#joined++ % this.#perTurn === 0) {
      const turn = this.#turn.then(async () => {
        await nextTurn();
        if (this.#turn === turn) this.#joined = 0;
      });
      this.#turn = turn;
    }
    return this.#turn;
  }
}
