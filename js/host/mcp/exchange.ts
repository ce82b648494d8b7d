// One call of a tool, during which the client may be asked questions. Before 2026 the server sends each as a
// request. Since then it answers the call with them, and the client repeats the call with its replies.

import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  type CallToolRequest,
  type CallToolResult,
  type ClientCapabilities,
  type ElicitRequest,
  type InputRequiredResult,
  inputRequired,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { unlessAborted } from "../workspace/runs/abort.js";
import { type Progress, startProgress } from "./progress.js";

/** How long a person has to reply. */
const REPLY_MS = 10 * 60_000;

type Response = CallToolResult | InputRequiredResult;

/** A `tools/call` request. */
export interface Request {
  params: CallToolRequest["params"];
  context: ServerContext;
  era: "legacy" | "modern";
  capabilities: ClientCapabilities | undefined;
}

/** What the work of a call has of its client. */
export interface Caller {
  readonly capabilities: ClientCapabilities | undefined;
  /** Aborts when the call is cancelled, or nobody is left to take its result. */
  readonly abortSignal: AbortSignal;
  onSnapshot(snapshot: unknown): void;
  /** Gives the replies unchecked, with `undefined` for each that did not come. It never rejects. */
  ask(questions: ElicitRequest[]): Promise<unknown[]>;
}

type Work = (caller: Caller) => Promise<CallToolResult>;

export class Exchanges {
  readonly #open = new Map<Exchange, Promise<void>>();

  /** Starts `work`, or goes on with the call that `request` repeats. */
  handle(request: Request, work: Work): Promise<Response> {
    const state = request.context.mcpReq.requestState();
    if (state !== undefined) {
      const earlier = [...this.#open.keys()].find((exchange) => exchange.awaits(state, request));
      if (earlier) return earlier.take(request);
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, "Invalid or expired requestState");
    }
    const exchange = new Exchange(request);
    const response = exchange.take(request);
    const ended = exchange.run(work).finally(() => this.#open.delete(exchange));
    this.#open.set(exchange, ended);
    return response;
  }

  /** Resolves once every call has killed its run, which closing the workspace would instead keep for later. */
  async close(): Promise<void> {
    for (const exchange of this.#open.keys()) exchange.abort();
    await Promise.all(this.#open.values());
  }
}

class Exchange implements Caller {
  readonly #aborter = new AbortController();
  readonly abortSignal = this.#aborter.signal;
  #request: Request;
  #progress: Progress | undefined;
  #respond: (response: Response | Promise<Response>) => void = () => {};
  /** The state is only a random name, good for one use, so the client can neither read nor forge anything. */
  #awaited: { state: string; wake(): void } | undefined;

  constructor(request: Request) {
    this.#request = request;
  }

  get capabilities() {
    return this.#request.capabilities;
  }

  readonly abort = () => this.#aborter.abort();
  readonly onSnapshot = (snapshot: unknown) => this.#progress?.report(snapshot);

  awaits(state: unknown, { params }: Request): boolean {
    const { name, arguments: input } = this.#request.params;
    return (
      state === this.#awaited?.state && params.name === name && isDeepStrictEqual(params.arguments, input)
    );
  }

  /** Makes `request` the one to respond to. */
  take(request: Request): Promise<Response> {
    this.#request = request;
    this.#awaited?.wake();
    this.#awaited = undefined;
    const { signal } = request.context.mcpReq;
    if (signal.aborted) this.abort();
    signal.addEventListener("abort", this.abort);
    this.#progress = startProgress(request.context);
    return new Promise((resolve) => {
      this.#respond = (response) => {
        signal.removeEventListener("abort", this.abort);
        this.#progress?.stop();
        this.#respond = () => {};
        resolve(response);
      };
    });
  }

  async run(work: Work): Promise<void> {
    const result = work(this);
    await result.catch(() => {});
    this.#respond(result);
  }

  ask(questions: ElicitRequest[]): Promise<unknown[]> {
    return this.#request.era === "modern" ? this.#askByResponse(questions) : this.#askByRequest(questions);
  }

  /** One at a time, since a client may show only one. */
  async #askByRequest(questions: ElicitRequest[]): Promise<unknown[]> {
    const { mcpReq } = this.#request.context;
    const options = { signal: this.abortSignal, timeout: REPLY_MS };
    const replies = [];
    for (const question of questions)
      replies.push(await mcpReq.send(question, options).catch(() => undefined));
    return replies;
  }

  async #askByResponse(questions: ElicitRequest[]): Promise<unknown[]> {
    const state = randomUUID();
    const repeated = new Promise<void>((wake) => {
      this.#awaited = { state, wake };
    });
    const inputRequests = Object.fromEntries(questions.map((question, at) => [`approval-${at}`, question]));
    this.#respond(inputRequired({ inputRequests, requestState: state }));
    // A client that gives up between two requests has nothing to cancel.
    const expiry = setTimeout(this.abort, REPLY_MS);
    try {
      await unlessAborted(repeated, this.abortSignal);
      return Object.keys(inputRequests).map((key) => this.#request.context.mcpReq.inputResponses?.[key]);
    } catch {
      this.#awaited = undefined;
      return [];
    } finally {
      clearTimeout(expiry);
    }
  }
}
