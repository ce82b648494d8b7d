import { defineProperty } from "../core/index.js";
import { defineInterface, PlatformObject } from "../shared/interface.js";
import type { AbortSignal } from "./abort.js";
import { type Body, extractBody } from "./fetch/body.js";
import { isObject, isToken, requireCount, toByteString, toDictionary } from "./fetch/idl.js";
import { aborts, parseUrl } from "./fetch/lazy.js";
import { defineReaders } from "./fetch/readers.js";
import { copyHeaders, Headers, type HeadersInit } from "./headers.js";

/** The values of each option that has a fixed set. The first is the default. */
const CHOICES = {
  referrerPolicy: [
    "",
    "no-referrer",
    "no-referrer-when-downgrade",
    "same-origin",
    "origin",
    "strict-origin",
    "origin-when-cross-origin",
    "strict-origin-when-cross-origin",
    "unsafe-url",
  ],
  mode: ["cors", "same-origin", "no-cors"],
  credentials: ["same-origin", "omit", "include"],
  cache: ["default", "no-store", "reload", "no-cache", "force-cache", "only-if-cached"],
  redirect: ["follow", "manual", "error"],
  duplex: ["half"],
};

type Choice = keyof typeof CHOICES;

export interface RequestState extends Record<Choice, string> {
  method: string;
  url: string;
  headers: Headers;
  body: Body | undefined;
  referrer: string;
  integrity: string;
  keepalive: boolean;
  /** The one that was given. */
  signal: AbortSignal | undefined;
}

type RequestInit = Omit<RequestState, "headers" | "body" | "signal"> & {
  headers: HeadersInit;
  body: unknown;
  signal: unknown;
};

export type RequestArguments = [input: unknown, init?: Partial<RequestInit> | null];

const CONSTANTS = { destination: "", isReloadNavigation: false, isHistoryNavigation: false };
const NO_REFERRER = "";
export const DEFAULT_REFERRER = "about:client";

function toMethod(given: unknown): string {
  const method = toByteString(given);
  if (!isToken(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(connect|trace|track)$/i.test(method)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
}

function toUrl(input: unknown): string {
  const url = parseUrl(`${input}`);
  if (!url.username && !url.password) return url.href;
  throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${input}`);
}

function toSignal(given: unknown): AbortSignal | undefined {
  if (given === null) return undefined;
  const { aborted, addEventListener } = given as Partial<AbortSignal>;
  if (typeof aborted === "boolean" && typeof addEventListener === "function") return given as AbortSignal;
  throw new TypeError("Request constructor: the signal must be an AbortSignal.");
}

function choose(name: Choice, given: unknown, inherited: string | undefined): string {
  const choices = CHOICES[name];
  const choice = given === undefined ? (inherited ?? choices[0]) : `${given}`;
  if (choice !== undefined && choices.includes(choice)) return choice;
  throw new TypeError(
    `Request constructor: ${name} must be one of "${choices.join('", "')}", not "${choice}".`,
  );
}

/** Comes last, so that a request that is refused leaves its input's body unused. */
function chooseBody(state: RequestState, init: Partial<RequestInit>, inherited: Body | undefined) {
  const isGiven = init.body !== undefined && init.body !== null;
  if (!isGiven && !inherited) return undefined;
  if (state.method === "GET" || state.method === "HEAD") {
    throw new TypeError("Request with GET/HEAD method cannot have body.");
  }
  if (!isGiven) return inherited?.move();
  const body = extractBody(init.body, state.headers);
  if (!body.bytes && state.keepalive) throw new TypeError("A keepalive request cannot stream its body.");
  return body;
}

let stateOf: (value: unknown) => RequestState | undefined;

/** What `new Request(...args)` holds. */
export function describeRequest(args: RequestArguments, caller: string): RequestState {
  requireCount(args, 1, caller);
  const base = stateOf(args[0]);
  const url = base?.url ?? toUrl(args[0]);
  const init = toDictionary(args[1], caller);
  // Any option makes it another request, which has no referrer yet.
  const same = Object.values(init).some((value) => value !== undefined) ? undefined : base;
  const { referrer = same?.referrer ?? DEFAULT_REFERRER } = init;
  const state: RequestState = {
    url,
    method: init.method === undefined ? (base?.method ?? "GET") : toMethod(init.method),
    headers: new Headers(init.headers === undefined ? base?.headers : init.headers),
    body: undefined,
    referrer:
      referrer === NO_REFERRER || referrer === DEFAULT_REFERRER ? referrer : parseUrl(`${referrer}`).href,
    referrerPolicy: choose("referrerPolicy", init.referrerPolicy, same?.referrerPolicy),
    mode: choose("mode", init.mode, base?.mode),
    credentials: choose("credentials", init.credentials, base?.credentials),
    cache: choose("cache", init.cache, base?.cache),
    redirect: choose("redirect", init.redirect, base?.redirect),
    duplex: choose("duplex", init.duplex, base?.duplex),
    integrity: `${init.integrity ?? base?.integrity ?? ""}`,
    keepalive: Boolean(init.keepalive ?? base?.keepalive),
    signal: init.signal === undefined ? base?.signal : toSignal(init.signal),
  };
  if (state.cache === "only-if-cached" && state.mode !== "same-origin") {
    throw new TypeError("'only-if-cached' can be set only with 'same-origin' mode");
  }
  if (state.mode === "no-cors" && !["GET", "HEAD", "POST"].includes(state.method)) {
    throw new TypeError(`'${state.method}' is unsupported in no-cors mode.`);
  }
  state.body = chooseBody(state, init, base?.body);
  return state;
}

export class Request extends PlatformObject {
  #state: RequestState;
  #signal: AbortSignal | undefined;

  static {
    stateOf = (value) => (isObject(value) && #state in value ? value.#state : undefined);
    const plain = ["method", "url", "headers", "referrer", "integrity", "keepalive", ...Object.keys(CHOICES)];
    for (const name of [...plain, ...Object.keys(CONSTANTS)]) {
      function get(this: Request): unknown {
        return Reflect.get(plain.includes(name) ? this.#state : CONSTANTS, name);
      }
      defineProperty(Request.prototype, name, { get, configurable: true });
    }
    defineReaders(Request, (request) => request.#state);
  }

  constructor(...args: RequestArguments) {
    super();
    this.#state = describeRequest(args, "Request constructor");
  }

  get signal(): AbortSignal {
    const given = this.#state.signal;
    this.#signal ??= aborts().AbortSignal.any(given ? [given] : []);
    return this.#signal;
  }

  clone(): Request {
    const state = this.#state;
    const copy = new Request(state.url);
    copy.#state = { ...state, headers: copyHeaders(state.headers), body: state.body?.clone() };
    return copy;
  }
}

const SHOWN =
  "method url headers destination referrer referrerPolicy mode credentials cache redirect integrity keepalive " +
  "isReloadNavigation isHistoryNavigation signal";

defineInterface(Request, "Request", SHOWN.split(" "));
