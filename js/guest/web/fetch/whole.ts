// An exchange for a run that has a journal: the request and the response each cross whole, as one call and its answer.

import { request } from "../../core/index.js";
import type { AbortSignal } from "../abort.js";
import { Body, type Feed, ignore, readAll } from "./body.js";
import { fromGate, networkError, type RequestHead, type ResponseHead } from "./exchange.js";

const MAX_OPEN = 6;

const waiting = new Set<() => void>();
let openCount = 0;
let lastId = 0;

/** `work` starts at once if there is room, since the gate has to see a request made while the graph loads. */
async function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  if (openCount < MAX_OPEN) openCount++;
  else await new Promise<void>((resolve) => waiting.add(resolve));
  try {
    return await work();
  } finally {
    const [next] = waiting;
    if (next && waiting.delete(next)) next();
    else openCount--;
  }
}

export class WholeExchange implements Feed {
  readonly head: Promise<ResponseHead>;
  readonly #id = ++lastId;
  readonly #signal: AbortSignal | undefined;
  #rejectHead: (reason: unknown) => void = ignore;
  #content: Feed | undefined;
  #isInFlight = false;
  #isClosed = false;

  constructor(head: RequestHead, body: Body | undefined, signal?: AbortSignal) {
    this.#signal = signal;
    this.head = new Promise((resolve, reject) => {
      this.#rejectHead = reject;
      signal?.throwIfAborted();
      signal?.addEventListener("abort", this.#abort);
      this.#exchange(head, body)
        .then((answer) => answer && resolve(answer), reject)
        .then(() => signal?.removeEventListener("abort", this.#abort));
    });
  }

  async read(): Promise<Uint8Array | undefined> {
    this.#signal?.throwIfAborted();
    return await this.#content?.read();
  }

  cancel(): void {
    if (this.#isInFlight && !this.#isClosed) request("fetch.abort", this.#id).catch(ignore);
    this.#isClosed = true;
    this.#content = undefined;
  }

  readonly #abort = () => {
    this.#rejectHead(this.#signal?.reason);
    this.cancel();
  };

  /** Gives nothing once it has been cancelled. */
  async #exchange(head: RequestHead, body: Body | undefined): Promise<ResponseHead | undefined> {
    const failure = (error: unknown) => Promise.reject(networkError(error));
    const bytes = body && (body.bytes ?? (await readAll(body.take()).catch(failure)));
    return await inTurn(async () => {
      if (this.#isClosed) return undefined;
      this.#isInFlight = true;
      try {
        const [answer, content] = await request<[ResponseHead, Uint8Array]>(
          "fetch.whole",
          this.#id,
          head,
          bytes,
        );
        if (this.#isClosed) return undefined;
        this.#content = new Body({ bytes: content }).take();
        return answer;
      } catch (error) {
        if (this.#isClosed) return undefined;
        throw fromGate(error);
      } finally {
        this.#isInFlight = false;
      }
    });
  }
}
