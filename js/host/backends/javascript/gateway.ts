// Hands one run's requests to the application's gateway, or asks it for their credentials.
// See native/gate/src/fetch/gateway.rs.

import { isBytes } from "../../base/bytes.js";
import { codedError, messageOf } from "../../base/errors.js";
import { describeValue } from "../../base/validate.js";
import type { Run as NativeRun, Notice, RequestHead } from "../../native/generated.js";
import { supplyCredential } from "./credentials.js";
import { textField } from "./host-calls.js";
import type { Settings } from "./options.js";
import type { Gateway } from "./types.js";

/** A long chunk crosses in parts, so that no more of it is copied than the guest has asked for. */
const MAX_CHUNK_BYTES = 64 * 1024;

type FetchNotice = Extract<Notice, { kind: `fetch${string}` }>;

function ignore(): void {}

/** Not `instanceof`, which would refuse one from another realm or another copy of undici. */
function isResponse(value: unknown): value is Response {
  const { status, headers, body } = (value ?? {}) as Partial<Response>;
  const hasBody = body === null || typeof body?.getReader === "function";
  return Number.isInteger(status) && typeof headers?.get === "function" && hasBody;
}

class GatewayCall {
  readonly #run: NativeRun;
  readonly #call: number;
  readonly #abort = new AbortController();
  /** Held because its signal follows ours only for as long as it lives. */
  #request: Request | undefined;
  #upload: ReadableStreamDefaultController<Uint8Array> | undefined;
  #download: ReadableStreamDefaultReader<unknown> | undefined;
  #unsent: Uint8Array = new Uint8Array();
  #isComplete = false;

  constructor(run: NativeRun, call: number) {
    this.#run = run;
    this.#call = call;
  }

  async open(
    gateway: Gateway,
    { method, url, fields, isStreamed }: RequestHead,
    bytes: Uint8Array | undefined,
  ) {
    try {
      const headers = new Headers();
      for (let at = 0; at < fields.length; at += 2)
        headers.append(fields[at] as string, fields[at + 1] as string);
      const body = isStreamed ? this.#streamUpload() : bytes;
      // With "manual", a gateway that passes the request on is asked about each redirect too.
      const init = { method, headers, body, duplex: "half", redirect: "manual", signal: this.#abort.signal };
      this.#request = new Request(url, init as RequestInit);
      this.#respond(await gateway.fetch(this.#request));
    } catch (thrown) {
      this.#fail(thrown);
    }
  }

  /** No chunk means the end. */
  receive(chunk: Uint8Array | undefined): void {
    if (chunk) {
      this.#upload?.enqueue(new Uint8Array(chunk));
    } else {
      this.#upload?.close();
      this.#upload = undefined;
    }
  }

  async pull(): Promise<void> {
    try {
      while (this.#unsent.length === 0) {
        const next = await this.#download?.read();
        if (!next || next.done) {
          this.#isComplete = true;
          return this.#run.fetchChunk(this.#call);
        }
        if (!isBytes(next.value)) {
          throw new TypeError(`The gateway's response must stream bytes, not ${describeValue(next.value)}.`);
        }
        this.#unsent = next.value;
      }
      this.#run.fetchChunk(this.#call, this.#unsent.subarray(0, MAX_CHUNK_BYTES));
      this.#unsent = this.#unsent.subarray(MAX_CHUNK_BYTES);
    } catch (thrown) {
      this.#fail(thrown);
    }
  }

  close(): void {
    if (this.#isComplete && !this.#upload) return;
    const reason = codedError("ABORT_ERR", "The guest's request was aborted.");
    reason.name = "AbortError";
    this.#upload?.error(reason);
    this.#download?.cancel(reason).catch(ignore);
    this.#abort.abort(reason);
  }

  #streamUpload(): ReadableStream<Uint8Array> {
    return new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#upload = controller;
        },
        pull: () => this.#run.fetchPull(this.#call),
        cancel: () => {
          this.#upload = undefined;
        },
      },
      { highWaterMark: 0 },
    );
  }

  #respond(response: unknown): void {
    if (!isResponse(response)) {
      throw new TypeError(`The gateway must answer with a Response, not ${describeValue(response)}.`);
    }
    if (response.status === 0) throw new TypeError("The gateway answered with a network error.");
    this.#download = response.body?.getReader();
    this.#isComplete = !this.#download;
    if (this.#abort.signal.aborted) this.#download?.cancel(this.#abort.signal.reason).catch(ignore);
    else this.#run.fetchHead(this.#call, response.status, response.statusText, [...response.headers].flat());
  }

  #fail(thrown: unknown): void {
    try {
      this.#run.fetchFailed(this.#call, messageOf(thrown), textField(thrown, "code"));
    } catch {
      this.#run.fetchFailed(this.#call, "The gateway threw a value that cannot be read.");
    }
  }
}

export class GatewayCalls {
  readonly #settings: Settings;
  readonly #run: NativeRun;
  readonly #open = new Map<number, GatewayCall>();
  /** Each aborts the wait for a credential. */
  readonly #asked = new Map<number, () => void>();

  constructor(settings: Settings, run: NativeRun) {
    this.#settings = settings;
    this.#run = run;
  }

  take(notice: FetchNotice): void {
    if (notice.kind === "fetchOpen") this.#open.set(notice.call, new GatewayCall(this.#run, notice.call));
    const call = this.#open.get(notice.call);
    switch (notice.kind) {
      case "fetchOpen":
        call?.open(this.#settings.gateway as Gateway, notice.head, notice.body);
        break;
      case "fetchCredential":
        this.#asked.set(notice.call, supplyCredential(this.#run, this.#settings.headerSources, notice));
        break;
      case "fetchChunk":
        call?.receive(notice.chunk);
        break;
      case "fetchPull":
        call?.pull();
        break;
      case "fetchClose":
        this.#open.delete(notice.call);
        this.#run.fetchClosed(notice.call);
        call?.close();
        this.#asked.get(notice.call)?.();
        this.#asked.delete(notice.call);
    }
  }

  closeAll(): void {
    for (const call of this.#open.values()) call.close();
    for (const abort of this.#asked.values()) abort();
    this.#open.clear();
    this.#asked.clear();
  }
}
