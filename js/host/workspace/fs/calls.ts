import { errorFrom } from "../../native/failure.js";
import type { Failure, FileOutcome, Workspace } from "../../native/generated.js";

export interface Reply<Value> {
  value: Value;
  bytes: Uint8Array;
}

type Settle = (reply: Reply<unknown> | Failure) => void;

const NO_BYTES = new Uint8Array(0);

/** One workspace's calls, in order. Only one `serve` is in flight, and none while there are no calls. */
export class Calls {
  readonly #native: Workspace;
  #waiting: Settle[] = [];
  #isServing = false;
  #lastAside: Promise<unknown> | undefined;

  constructor(native: Workspace) {
    this.#native = native;
  }

  async value<Value = void>(queue: (native: Workspace) => void): Promise<Value> {
    return (await this.reply<Value>(queue)).value;
  }

  /** `queue` must queue exactly one call, on the workspace or one of its views, or else throw. */
  async reply<Value>(queue: (native: Workspace) => void): Promise<Reply<Value>> {
    queue(this.#native);
    const answered = new Promise<Reply<unknown> | Failure>((settle) => this.#waiting.push(settle));
    if (!this.#isServing) void this.#serve();
    const reply = await answered;
    // Made here, so that its stack leads to the caller.
    if ("message" in reply) throw errorFrom(reply);
    return reply as Reply<Value>;
  }

  /** Does `work` after the calls made so far, while later ones go on. Such work takes turns. */
  aside<Value>(work: () => Promise<Value>): Promise<Value> {
    const turn = Promise.all([this.#lastAside, this.value((native) => native.pass())]).then(work);
    const forget = () => {
      if (this.#lastAside === settled) this.#lastAside = undefined;
    };
    const settled: Promise<void> = turn.then(forget, forget);
    this.#lastAside = settled;
    return turn;
  }

  /** Resolves after the work that has been put aside so far, if there is any. */
  get workAside(): Promise<unknown> | undefined {
    return this.#lastAside;
  }

  async #serve(): Promise<void> {
    this.#isServing = true;
    // Reversed, so that taking the oldest costs the same however many there are.
    let oldestLast: Settle[] = [];
    while (oldestLast.length > 0 || this.#waiting.length > 0) {
      for (const outcome of await this.#native.serve()) {
        if (oldestLast.length === 0) [oldestLast, this.#waiting] = [this.#waiting.reverse(), []];
        oldestLast.pop()?.(outcome.failure ?? this.#inThisRealm(outcome));
      }
    }
    this.#isServing = false;
  }

  #inThisRealm({ json, byteLength }: FileOutcome): Reply<unknown> {
    const value: unknown = json && JSON.parse(json);
    if (byteLength === undefined) return { value, bytes: NO_BYTES };
    const bytes = new Uint8Array(byteLength);
    this.#native.takeBytes(bytes);
    return { value, bytes };
  }
}
