import {
  defineInterface,
  INSPECT,
  type Inspect,
  type InspectOptions,
  PlatformObject,
} from "../shared/interface.js";
import { defineIteration, isObject, isToken, requireCount, toByteString } from "./fetch/idl.js";

export type HeadersInit = Headers | Iterable<Iterable<unknown>> | Record<string, unknown>;

type Pair = [name: string, value: string];

function toName(given: unknown, caller: string): string {
  const name = toByteString(given);
  if (!isToken(name)) throw new TypeError(`${caller}: "${name}" is an invalid header name.`);
  return name;
}

function toValue(given: unknown, caller: string): string {
  const value = toByteString(given).replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, "");
  if (/[\0\n\r]/.test(value)) throw new TypeError(`${caller}: "${value}" is an invalid header value.`);
  return value;
}

function pairsIn(init: unknown): unknown[][] {
  if (!isObject(init)) {
    throw new TypeError("Headers constructor: the argument must be an object or a sequence of pairs.");
  }
  if (typeof Reflect.get(init, Symbol.iterator) !== "function") return Object.entries(init);
  return Array.from(init as Iterable<Iterable<unknown>>, (item) => {
    const pair = isObject(item) ? [...item] : [];
    if (pair.length !== 2) throw new TypeError("Headers constructor: each item must be a name and a value.");
    return pair;
  });
}

let sortedPairsOf: (headers: Headers) => Pair[];

/** Each name followed by its value, in the order in which they were added. */
export let fieldsOf: (headers: Headers) => string[];

/** Headers over fields that are known to be valid. */
export let headersFrom: (fields: readonly string[], isImmutable?: boolean) => Headers;

export let copyHeaders: (headers: Headers) => Headers;

export class Headers extends PlatformObject {
  /** By the name in lower case. Only `set-cookie` has more than one value. */
  readonly #fields = new Map<string, { name: string; values: string[] }>();
  #sorted: Pair[] | undefined;
  #isImmutable = false;

  static {
    const pairsOf = (headers: Headers) =>
      [...headers.#fields].flatMap(([key, { values }]) => values.map((value): Pair => [key, value]));
    sortedPairsOf = (headers) => {
      headers.#sorted ??= pairsOf(headers).sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
      return headers.#sorted;
    };
    fieldsOf = (headers) => pairsOf(headers).flat();
    headersFrom = (fields, isImmutable = false) => {
      const headers = new Headers();
      for (let at = 0; at < fields.length; at += 2)
        headers.#add(fields[at] as string, fields[at + 1] as string);
      headers.#isImmutable = isImmutable;
      return headers;
    };
    copyHeaders = (headers) => headersFrom(fieldsOf(headers), headers.#isImmutable);
  }

  constructor(init: HeadersInit | undefined = undefined) {
    super();
    if (init === undefined) return;
    for (const [name, value] of pairsIn(init)) {
      this.#add(toName(name, "Headers.append"), toValue(value, "Headers.append"));
    }
  }

  append(...args: [name: string, value: string]): void {
    requireCount(args, 2, "Headers.append");
    this.#add(toName(args[0], "Headers.append"), toValue(args[1], "Headers.append"));
  }

  delete(...args: [name: string]): void {
    const key = this.#keyIn(args, "Headers.delete");
    this.#willChange();
    this.#fields.delete(key);
  }

  get(...args: [name: string]): string | null {
    return this.#fields.get(this.#keyIn(args, "Headers.get"))?.values.join(", ") ?? null;
  }

  has(...args: [name: string]): boolean {
    return this.#fields.has(this.#keyIn(args, "Headers.has"));
  }

  set(...args: [name: string, value: string]): void {
    requireCount(args, 2, "Headers.set");
    const field = { name: toName(args[0], "Headers.set"), values: [toValue(args[1], "Headers.set")] };
    this.#willChange();
    this.#fields.set(field.name.toLowerCase(), field);
  }

  getSetCookie(): string[] {
    return [...(this.#fields.get("set-cookie")?.values ?? [])];
  }

  [INSPECT](depth: number, options: InspectOptions, inspect: Inspect): string {
    const shown = Array.from(this.#fields.values(), ({ name, values }) => [name, values.join(", ")]);
    return `Headers ${inspect(Object.fromEntries(shown), { ...options, depth: Math.max(depth, 0) })}`;
  }

  #keyIn(args: unknown[], caller: string): string {
    requireCount(args, 1, caller);
    return toName(args[0], caller).toLowerCase();
  }

  #willChange(): void {
    if (this.#isImmutable) throw new TypeError("These headers are immutable. Copy them with new Headers().");
    this.#sorted = undefined;
  }

  #add(name: string, value: string): void {
    this.#willChange();
    const key = name.toLowerCase();
    const values = this.#fields.get(key)?.values;
    if (!values) this.#fields.set(key, { name, values: [value] });
    else if (key === "set-cookie") values.push(value);
    else values[0] += (key === "cookie" ? "; " : ", ") + value;
  }
}

defineIteration(Headers, "Headers", sortedPairsOf);
defineInterface(Headers, "Headers");
