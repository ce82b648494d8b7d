// One request and its response, through the gate. See native/gate/src/fetch.

import { load, request, settings } from "../../core/index.js";
import { view } from "../../shared/bytes.js";
import type { AbortSignal } from "../abort.js";
import { Body, CHUNK_BYTES, type Feed, ignore } from "./body.js";

export type RequestHead = [method: string, url: string, fields: string[], isBare?: boolean];
export type ResponseHead = [status: number, statusText: string, fields: string[], isEncoded: boolean];

/** The rest wait here, in the guest's own memory, so that the gate need not cap their number. */
const MAX_OPEN = 64;

const waiting = new Set<() => void>();
/** Responses whose body nobody has begun to read, each as the function that buffers it. */
const unread = new Set<() => Promise<void>>();
let openCount = 0;
let bufferingCount = 0;
let lastId = 0;

/** A body that is read late or never would keep its place for good, so it gives way by being buffered. */
function makeRoom(): void {
  for (const buffer of unread) {
    if (bufferingCount >= waiting.size) return;
    unread.delete(buffer);
    bufferingCount++;
    buffer().then(() => {
      bufferingCount--;
      makeRoom();
    });
  }
}

/** `start` runs at once if there is room, since the gate has to see a request made while the graph loads. */
function takeTurn(start: () => void): void {
  if (openCount < MAX_OPEN) {
    openCount++;
    start();
  } else {
    waiting.add(start);
    makeRoom();
  }
}

function passTurn(): void {
  openCount--;
  const [next] = waiting;
  if (next && waiting.delete(next)) takeTurn(next);
}

export function networkError(cause: unknown, message = "fetch failed"): TypeError {
  return new TypeError(message, { cause });
}

/** As in Node, a failure of the network is the cause of a general error. A refusal speaks for itself. */
export function fromGate(error: unknown, message?: string): unknown {
  const { name, code } = error as { name: string; code?: string };
  return name === "Error" && code !== "ERR_IO_WHILE_LOADING" ? networkError(error, message) : error;
}

export interface Exchange extends Feed {
  /** Resolves once the response's headers have arrived. */
  readonly head: Promise<ResponseHead>;
}

/** `length` is that of a streamed body, if it is known. */
export function openExchange(
  head: RequestHead,
  body: Body | undefined,
  signal?: AbortSignal,
  length?: number,
): Exchange {
  if (settings.startedAt === undefined) return new StreamedExchange(head, body, signal, length);
  return new (load<typeof import("./whole.js")>("web/fetch/whole").WholeExchange)(head, body, signal);
}

class StreamedExchange implements Exchange {
  readonly head: Promise<ResponseHead>;
  readonly #id = ++lastId;
  readonly #signal: AbortSignal | undefined;
  readonly #start: () => void;
  readonly #buffered: Promise<Uint8Array | undefined>[] = [];
  #rejectHead: (reason: unknown) => void = ignore;
  #upload: Feed | undefined;
  /** Settles once the gate has answered `fetch.open`. */
  #opening: Promise<void> | undefined;
  #failure: { reason: unknown } | undefined;
  #isClosed = false;
  #isBeingRead = false;

  constructor(head: RequestHead, body: Body | undefined, signal?: AbortSignal, length?: number) {
    const bytes = body?.bytes;
    const isWhole = !body || (bytes !== undefined && bytes.length <= CHUNK_BYTES);
    // Known bytes are left in place, for a redirect to send again.
    if (!isWhole) this.#upload = (bytes ? new Body({ bytes }) : body).take();
    let resolveHead: (head: ResponseHead) => void;
    this.head = new Promise((resolve, reject) => {
      resolveHead = resolve;
      this.#rejectHead = reject;
    });
    this.#start = () => {
      this.#opening = request<ResponseHead>(
        "fetch.open",
        this.#id,
        head,
        isWhole ? bytes : [bytes?.length ?? length],
      ).then(
        (answer) => {
          resolveHead(answer);
          if (!this.#isClosed) unread.add(this.#buffer);
          makeRoom();
        },
        (error) => this.#fail(fromGate(error)),
      );
      if (this.#upload) this.#send(this.#upload).catch((error) => this.#fail(networkError(error)));
    };
    this.#signal = signal;
    signal?.addEventListener("abort", this.#abort);
    if (signal?.aborted) this.#abort();
    else takeTurn(this.#start);
  }

  async read(): Promise<Uint8Array | undefined> {
    this.#isBeingRead = true;
    unread.delete(this.#buffer);
    const chunk = await (this.#buffered.shift() ?? this.#pull());
    if (this.#signal?.aborted) throw this.#signal.reason;
    if (!chunk && this.#failure) throw this.#failure.reason;
    return chunk;
  }

  cancel(reason?: unknown): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#signal?.removeEventListener("abort", this.#abort);
    this.#upload?.cancel(reason);
    waiting.delete(this.#start);
    unread.delete(this.#buffer);
    if (!this.#opening) return;
    request("fetch.close", this.#id).catch(ignore);
    this.#opening.then(passTurn);
  }

  readonly #abort = () => this.#fail(this.#signal?.reason);

  readonly #buffer = async () => {
    while (!this.#isBeingRead && !this.#isClosed) {
      const next = this.#pull();
      this.#buffered.push(next);
      await next;
    }
  };

  #fail(reason: unknown): void {
    if (this.#isClosed) return;
    this.#failure = { reason };
    this.#rejectHead(reason);
    this.cancel(reason);
  }

  /** Never rejects: a failure is kept for `read` to throw. */
  async #pull(): Promise<Uint8Array | undefined> {
    try {
      const chunk = this.#isClosed ? null : await request<Uint8Array | null>("fetch.read", this.#id);
      if (chunk) return chunk;
      this.cancel();
    } catch (error) {
      this.#fail(fromGate(error, "terminated"));
    }
    return undefined;
  }

  /** A refused write is no failure of its own: either the server has answered early, or the response fails. */
  async #send(upload: Feed): Promise<void> {
    const write = (chunk: Uint8Array | null) =>
      request("fetch.write", this.#id, chunk).then(
        () => true,
        () => false,
      );
    for (let chunk = await upload.read(); chunk; chunk = await upload.read()) {
      for (let at = 0; at < chunk.length; at += CHUNK_BYTES) {
        if (!(await write(view(chunk, at, Math.min(at + CHUNK_BYTES, chunk.length))))) return;
      }
    }
    this.#upload = undefined;
    await write(null);
  }
}
