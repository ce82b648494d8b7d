// A client's request, as one exchange of the kind that `fetch` makes.

import { load } from "../../core/index.js";
import { nextTick } from "../../shared/ticks.js";
import { validateNumber } from "../../shared/validate.js";
import type { Exchange, ResponseHead } from "../../web/fetch/exchange.js";
import { adopt, Buffer } from "../buffer.js";
import { Socket, TLSSocket } from "../net/socket.js";
import type { Callback, StreamOptions } from "../stream/library.js";
import Stream from "../stream.js";
import type { Agent } from "./agent.js";
import { IncomingMessage, setFields } from "./incoming.js";
import { headerPairs, readArguments, targetOf } from "./options.js";
import { OutgoingMessage } from "./outgoing.js";
import { Upload } from "./upload.js";

/** They are about the connection, which is the gate's. */
const UNSENT = ["transfer-encoding", "keep-alive", "expect"];

const failure = (code: string, message: string) => Object.assign(new Error(message), { code });

/** An exchange words a failure of the network as `fetch` does, with Node's own error as the cause. */
const causeOf = (error: unknown) => (error as Error).cause ?? error;

/** A gateway's body has been decoded already, so these two no longer describe it. */
function withoutEncoding(fields: string[]): string[] {
  const names = fields.filter((_, index) => index % 2 === 0);
  if (!names.includes("content-encoding")) return fields;
  return fields.filter((_, index) => !/^content-(encoding|length)$/.test(names[index >> 1] as string));
}

export class ClientRequest extends OutgoingMessage {
  readonly #target: ReturnType<typeof targetOf>;
  #exchange: Exchange | undefined;
  #upload: Upload | undefined;
  /** Whether `end` was given all of the body, whose length is then known. */
  #isWhole = false;

  agent: Agent;
  protocol: string;
  host: string;
  method: string;
  path: string;
  socket: Socket;
  res: IncomingMessage | null = null;
  aborted = false;
  reusedSocket = false;

  constructor(...args: unknown[]) {
    const [options, listener] = readArguments(args);
    const fallback = (options._defaultAgent ??
      load<typeof import("../http.js")>("node/http").default.globalAgent) as Agent;
    const agent = options.agent || fallback;
    const target = targetOf(options, agent, fallback);
    if (options.timeout !== undefined) validateNumber(options.timeout, "timeout", 0);
    super({ autoDestroy: false } as StreamOptions);
    this.#target = target;
    this.agent = agent;
    ({ protocol: this.protocol, host: this.host, method: this.method, path: this.path } = target);
    for (const [name, value] of headerPairs(options)) {
      if (Array.isArray(options.headers)) this.appendHeader(name, value);
      else this.setHeader(name, value);
    }
    if (target.authority && !this.hasHeader("host")) this.setHeader("Host", target.authority);
    if (options.auth && !this.hasHeader("authorization")) {
      this.setHeader("Authorization", `Basic ${Buffer.from(options.auth).toString("base64")}`);
    }
    if (listener) this.once("response", listener);
    this.socket = this.#createSocket(options.timeout ?? agent.options?.timeout);
    nextTick(() => {
      if (this.destroyed) return;
      this.emit("socket", this.socket);
      if (/^100-continue$/i.test(`${this.getHeader("expect")}`)) this.emit("continue");
    });
    if (options.signal) Stream.addAbortSignal(options.signal, this.socket);
  }

  get connection(): Socket {
    return this.socket;
  }

  override end(...args: unknown[]): this {
    if (!this.headersSent && !this.writableLength) this.#isWhole = true;
    return super.end(...args);
  }

  flushHeaders(): void {
    // Without a body to follow, the request is complete.
    if (!this.headersSent) this.#send(/^(GET|HEAD)$/.test(this.method) ? undefined : new Upload());
  }

  abort(): void {
    if (!this.aborted) nextTick(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  setTimeout(milliseconds: number, listener?: () => void): this {
    if (listener) this.once("timeout", listener);
    if (!this.destroyed) this.socket.setTimeout(milliseconds);
    return this;
  }

  clearTimeout(): void {
    this.setTimeout(0);
  }

  setNoDelay(): void {}

  setSocketKeepAlive(): void {}

  _write(chunk: Uint8Array, _encoding: string, callback: Callback): void {
    if (!this.headersSent) this.#send(this.#isWhole ? chunk : new Upload());
    this.#offer(chunk, callback);
  }

  _final(callback: Callback): void {
    if (!this.headersSent) this.#send(undefined);
    this.#offer(undefined, callback);
  }

  _destroy(error: unknown, callback: Callback): void {
    const { res } = this;
    this.#exchange?.cancel();
    // A socket that has served its response stays open, as one that is kept alive does.
    if (res?.complete) this.socket.setTimeout(0);
    else this.socket.destroy();
    if (res && !res.complete) nextTick(() => res.destroy(failure("ECONNRESET", "aborted")));
    const isSilent = res || (this.aborted && !this.#exchange);
    callback(error ?? (isSilent ? null : failure("ECONNRESET", "socket hang up")));
  }

  #createSocket(timeout: unknown): Socket {
    const socket = this.protocol === "https:" ? new TLSSocket() : new Socket();
    socket.on("error", (error: unknown) => this.destroy(error));
    socket.on("close", () => this.destroy());
    socket.on("timeout", () => {
      this.emit("timeout");
      this.res?.emit("timeout");
    });
    return typeof timeout === "number" ? socket.setTimeout(timeout) : socket;
  }

  #offer(chunk: Uint8Array | undefined, callback: Callback): void {
    this.socket._idle?.refresh();
    if (this.#upload) this.#upload.write(chunk, () => nextTick(callback));
    else nextTick(callback);
  }

  #fields(): string[] {
    return Object.entries(this.getHeaders()).flatMap(([name, given]) => {
      if (UNSENT.includes(name)) return [];
      const values = [given].flat();
      return name === "cookie" ? [name, values.join("; ")] : values.flatMap((value) => [name, `${value}`]);
    });
  }

  #send(content: Uint8Array | Upload | undefined): void {
    this.headersSent = true;
    if (this.destroyed || this.socket.destroyed) return;
    const { protocol, authority, host } = this.#target;
    if (!authority) return void this.destroy(failure("ENOTFOUND", `getaddrinfo ENOTFOUND ${host}`));
    const { Body } = load<typeof import("../../web/fetch/body.js")>("web/fetch/body");
    const { openExchange } = load<typeof import("../../web/fetch/exchange.js")>("web/fetch/exchange");
    if (content instanceof Upload) this.#upload = content;
    const body = content && new Body(content instanceof Upload ? { feed: content } : { bytes: content });
    const length = Number(this.getHeader("content-length"));
    const url = `${protocol}//${authority}${this.path.replaceAll("#", "%23").replaceAll("\\", "%5C")}`;
    const head = [this.method, url, this.#fields(), true] as const;
    const exchange = openExchange(
      [...head],
      body,
      undefined,
      Number.isSafeInteger(length) && length >= 0 ? length : undefined,
    );
    this.#exchange = exchange;
    // Out of the promise, so that a listener's throw is an exception.
    exchange.head.then(
      (answer) => nextTick(() => this.#respond(exchange, answer)),
      (error) => this.destroy(causeOf(error)),
    );
  }

  #respond(exchange: Exchange, [status, statusText, fields, isEncoded]: ResponseHead): void {
    if (this.destroyed) return;
    const take = (chunk: Uint8Array | undefined) => {
      if (this.destroyed) return;
      this.socket._idle?.refresh();
      res.complete = !chunk;
      if (!chunk) this.socket.setTimeout(0);
      res.push(chunk ? adopt(chunk) : null);
    };
    const read = () =>
      void exchange.read().then(
        (chunk) => nextTick(take, chunk),
        () => this.destroy(),
      );
    const res = Object.assign(new IncomingMessage(this.socket, { read }), {
      statusCode: status,
      statusMessage: statusText,
      req: this,
    });
    setFields(res, isEncoded ? fields : withoutEncoding(fields));
    this.res = res;
    this.socket._idle?.refresh();
    res.once("end", () => this.destroy());
    if (!this.emit("response", res)) res.resume();
  }
}
