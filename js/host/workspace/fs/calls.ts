import { type Failure, toError } from "./failure.js";

/** The addon's `Workspace`. Requests and outcomes cross as JSON, so that no object changes realm. */
export interface NativeWorkspace {
  /** Queues a request, with a copy of `bytes`. */
  submit(request: string, bytes?: Uint8Array): void;
  /** Serves one or more queued requests off the Node thread, and gives their outcomes in order. */
  serve(): Promise<string>;
  /** Fills `target` with the oldest bytes that an outcome announced. */
  takeBytes(target: Uint8Array): void;
  protect(readOnlyRoots: string[]): void;
}

export interface Request {
  op: string;
  [field: string]: unknown;
}

export interface Reply<Value> {
  value: Value;
  bytes: Uint8Array;
}

interface Outcome {
  failure?: Failure;
  value?: unknown;
  byteLength?: number;
}

type Settle = (reply: Reply<unknown> | Failure) => void;

const NO_BYTES = new Uint8Array(0);

/** One workspace's calls, in order. Only one `serve` is in flight, and none while there are no calls. */
export class Calls {
  readonly #native: NativeWorkspace;
  #waiting: Settle[] = [];
  #isServing = false;

  constructor(native: NativeWorkspace) {
    this.#native = native;
  }

  async value<Value = void>(request: Request, bytes?: Uint8Array): Promise<Value> {
    return (await this.reply<Value>(request, bytes)).value;
  }

  async reply<Value>(request: Request, bytes?: Uint8Array): Promise<Reply<Value>> {
    this.#native.submit(JSON.stringify(request), bytes);
    const answered = new Promise<Reply<unknown> | Failure>((settle) => this.#waiting.push(settle));
    if (!this.#isServing) void this.#serve();
    const reply = await answered;
    // Made here, so that its stack leads to the caller.
    if ("code" in reply) throw toError(reply);
    return reply as Reply<Value>;
  }

  async #serve(): Promise<void> {
    this.#isServing = true;
    // Reversed, so that taking the oldest costs the same however many there are.
    let oldestLast: Settle[] = [];
    while (oldestLast.length > 0 || this.#waiting.length > 0) {
      const outcomes: Outcome[] = JSON.parse(await this.#native.serve());
      for (const outcome of outcomes) {
        if (oldestLast.length === 0) [oldestLast, this.#waiting] = [this.#waiting.reverse(), []];
        oldestLast.pop()?.(
          outcome.failure ?? { value: outcome.value, bytes: this.#take(outcome.byteLength) },
        );
      }
    }
    this.#isServing = false;
  }

  #take(byteLength: number | undefined): Uint8Array {
    if (byteLength === undefined) return NO_BYTES;
    const bytes = new Uint8Array(byteLength);
    this.#native.takeBytes(bytes);
    return bytes;
  }
}
