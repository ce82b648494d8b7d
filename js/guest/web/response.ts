import { defineInterface, PlatformObject } from "../shared/interface.js";
import { type Body, extractBody } from "./fetch/body.js";
import { requireCount, toByteString, toDictionary } from "./fetch/idl.js";
import { parseUrl } from "./fetch/lazy.js";
import { defineReaders } from "./fetch/readers.js";
import { copyHeaders, Headers, type HeadersInit, headersFrom } from "./headers.js";

interface ResponseInit {
  status?: number;
  statusText?: string;
  headers?: HeadersInit;
}

interface ResponseState {
  type: "basic" | "default" | "error";
  url: string;
  redirected: boolean;
  status: number;
  statusText: string;
  headers: Headers;
  body: Body | undefined;
}

export const NULL_BODY_STATUSES = [204, 205, 304];
export const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

const toStatus = (given: number) => +given & 0xffff;

/** A response with these fields, unchecked. */
export let responseFrom: (fields: Partial<ResponseState>) => Response;

export class Response extends PlatformObject {
  readonly #state: ResponseState;

  static {
    responseFrom = (fields) => {
      const response = new Response();
      Object.assign(response.#state, fields);
      return response;
    };
    defineReaders(Response, (response) => response.#state);
  }

  constructor(content: unknown = null, init: ResponseInit | null = null) {
    super();
    const given = toDictionary(init, "Response constructor");
    const status = given.status === undefined ? 200 : toStatus(given.status);
    const statusText = given.statusText === undefined ? "" : toByteString(given.statusText);
    const headers = new Headers(given.headers);
    if (status < 200 || status > 599) {
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    }
    if (/[^\t -~\x80-\xff]/.test(statusText)) throw new TypeError("Invalid statusText");
    if (content !== null && NULL_BODY_STATUSES.includes(status)) {
      throw new TypeError(`Response constructor: a response with status ${status} cannot have a body.`);
    }
    const body = content === null ? undefined : extractBody(content, headers);
    this.#state = { type: "default", url: "", redirected: false, status, statusText, headers, body };
  }

  static error(): Response {
    return responseFrom({ type: "error", status: 0, headers: headersFrom([], true) });
  }

  static json(...args: [data: unknown, init?: ResponseInit]): Response {
    requireCount(args, 1, "Response.json");
    const text: string | undefined = JSON.stringify(args[0]);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    const { status, statusText, headers: given } = toDictionary(args[1], "Response.json");
    const headers = new Headers(given);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(text, { status, statusText, headers });
  }

  static redirect(...args: [url: string, status?: number]): Response {
    requireCount(args, 1, "Response.redirect");
    const { href } = parseUrl(`${args[0]}`);
    const status = args[1] === undefined ? 302 : toStatus(args[1]);
    if (!REDIRECT_STATUSES.includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return responseFrom({ status, headers: headersFrom(["location", href], true) });
  }

  get type(): string {
    return this.#state.type;
  }

  get url(): string {
    return this.#state.url;
  }

  get redirected(): boolean {
    return this.#state.redirected;
  }

  get status(): number {
    return this.#state.status;
  }

  get ok(): boolean {
    return this.#state.status >= 200 && this.#state.status < 300;
  }

  get statusText(): string {
    return this.#state.statusText;
  }

  get headers(): Headers {
    return this.#state.headers;
  }

  clone(): Response {
    const state = this.#state;
    return responseFrom({ ...state, headers: copyHeaders(state.headers), body: state.body?.clone() });
  }
}

defineInterface(
  Response,
  "Response",
  "status statusText headers body bodyUsed ok redirected type url".split(" "),
);
