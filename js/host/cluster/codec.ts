// Arguments, results and errors as bytes: JSON, with what JSON lacks marked, and then the long parts.
// Plain data arrives as it was. Anything else arrives as a stand-in, which our checks judge as they would the original.

import { isDate, isNativeError } from "node:util/types";
import { isPlainObject } from "../../shared/plain-data.js";
import { isBytes } from "../base/bytes.js";
import { codedError } from "../base/errors.js";
import * as gitErrors from "../git/errors.js";

/** Twice what any check lets through. */
const MAX_DEPTH = 1024;
/** Escapes could make a longer text's JSON too long for a string. */
const LONG_TEXT = 4096;
const ERROR_CLASSES: Record<string, { prototype: object }> = {
  ...{ Error, TypeError, RangeError, SyntaxError, ReferenceError, EvalError, URIError, AggregateError },
  ...gitErrors,
};

type Fields = Record<string, unknown>;
/** A name and a value, in turns. */
type Pairs = unknown[];

const tagOf = (value: object) => Object.prototype.toString.call(value).slice(8, -1);

/** What is in `omitted` arrives as `undefined`. */
export function encode(root: unknown, omitted: readonly unknown[] = []): Buffer {
  const parts: Uint8Array[] = [];
  const seen = new Map<object, number>();
  const part = (kind: string, bytes: Uint8Array) => [kind, parts.push(bytes) && bytes.length];

  function marked(value: unknown, depth: number): unknown {
    if (value === undefined || omitted.includes(value)) return ["undefined"];
    if (typeof value === "string" && value.length > LONG_TEXT) {
      const encoding = /\p{Surrogate}/u.test(value) ? "utf16le" : "utf8";
      return part(encoding, Buffer.from(value, encoding));
    }
    if (Object.is(value, -0)) return ["number", "-0"];
    if (typeof value === "number") return Number.isFinite(value) ? value : ["number", `${value}`];
    if (typeof value === "bigint") return ["bigint", `${value}`];
    if (typeof value === "symbol") return ["symbol", value.description ?? ""];
    if (typeof value === "function") return ["function", value.name];
    if (typeof value !== "object" || value === null) return value;
    if (isBytes(value)) return part(Buffer.isBuffer(value) ? "Buffer" : "bytes", value);
    if (isDate(value)) return ["date", `${value.getTime()}`];
    if (seen.has(value)) return ["seen", seen.get(value)];
    if (depth > MAX_DEPTH) return ["deep"];
    seen.set(value, seen.size);
    return container(value as Fields, depth + 1);
  }

  function pairs(holder: Fields, names: string[], depth: number): Pairs {
    const all: Pairs = [];
    for (const name of names) {
      const value = holder[name];
      const converts = name === "toJSON" && typeof value === "function";
      all.push(name, converts ? conversion(holder, depth) : marked(value, depth));
    }
    return all;
  }

  function conversion(holder: Fields, depth: number): unknown {
    try {
      return ["returns", marked((holder.toJSON as (key: string) => unknown)(""), depth)];
    } catch (error) {
      return ["throws", marked(error, depth)];
    }
  }

  function container(value: Fields, depth: number): unknown[] {
    const names = ArrayBuffer.isView(value) ? [] : Object.keys(value);
    if (Array.isArray(value) && Array.isArray(Object.getPrototypeOf(value))) {
      const isDense = names.length === value.length && names.at(-1) === `${value.length - 1}`;
      return isDense
        ? ["items", value.map((item) => marked(item, depth))]
        : ["sparse", pairs(value, names, depth), value.length];
    }
    const fields = pairs(value, names, depth);
    if (isPlainObject(value)) return ["fields", fields];
    const instance = value as Fields;
    if (isNativeError(instance) || tagOf(instance).match(/^(Error|DOMException)$/)) {
      const hidden = ["name", "message", "stack", "cause", "errors"].filter(
        (name) => name in instance && !names.includes(name),
      );
      return ["error", fields, pairs(instance as Fields, hidden, depth), errorClassOf(instance)];
    }
    const inherited = inheritedBy(instance);
    const look = [instance.constructor?.name ?? "", tagOf(instance), Symbol.iterator in instance];
    return ["instance", fields, pairs(inherited, Object.keys(inherited), depth), look, Array.isArray(value)];
  }

  const text = Buffer.from(JSON.stringify(marked(root, 0)));
  const header = Buffer.alloc(4);
  header.writeUInt32BE(text.length);
  return Buffer.concat([header, text, ...parts]);
}

/** By name, since it may be of another realm. */
function errorClassOf(error: object): string {
  for (let level = error; level; level = Object.getPrototypeOf(level)) {
    const name = level.constructor?.name;
    if (name === "DOMException" || Object.hasOwn(ERROR_CLASSES, name)) return name;
  }
  return "Error";
}

/** Its `toJSON`, and the plain data that it inherits or that its getters give, as options may. */
function inheritedBy(instance: Fields): Fields {
  const inherited: Fields = Object.create(null);
  if (typeof instance.toJSON === "function") inherited.toJSON = instance.toJSON.bind(instance);
  if (tagOf(instance) !== "Object") return inherited;
  for (let level = Object.getPrototypeOf(instance); level; level = Object.getPrototypeOf(level)) {
    if (Object.hasOwn(level, "propertyIsEnumerable")) break;
    for (const name of Object.getOwnPropertyNames(level)) {
      try {
        const value = instance[name];
        const isData =
          Object(value) !== value || isPlainObject(value) || Array.isArray(value) || isBytes(value);
        if (isData && !Object.hasOwn(instance, name)) inherited[name] = value;
      } catch {
        // Nothing says that the receiver would have read it.
      }
    }
  }
  return inherited;
}

function refusal(what: string): () => never {
  return () => {
    throw codedError("ENOTSUP", `${what} cannot be sent to another node of a cluster.`);
  };
}

function define(holder: object, name: PropertyKey, value: unknown, enumerable = false): void {
  Object.defineProperty(holder, name, { value, enumerable, writable: true, configurable: true });
}

/** All that it makes is of the caller's realm. */
export function decode(bytes: Buffer): unknown {
  let end = 4 + bytes.readUInt32BE();
  const root: unknown = JSON.parse(bytes.toString("utf8", 4, end));
  const seen: object[] = [];

  function take(length: number): Buffer {
    end += length;
    return bytes.subarray(end - length, end);
  }

  function fill<Holder extends object>(holder: Holder, pairs: Pairs, enumerable: boolean): Holder {
    for (let at = 0; at < pairs.length; at += 2) {
      const [name, value] = [pairs[at] as string, made(pairs[at + 1])];
      if (enumerable && !(name in holder)) (holder as Fields)[name] = value;
      else define(holder, name, value, enumerable);
    }
    return holder;
  }

  function filled<Holder extends object>(holder: Holder, fields: Pairs): Holder {
    seen.push(holder);
    return fill(holder, fields, true);
  }

  // biome-ignore lint/suspicious/noExplicitAny: each kind has details of its own
  const kinds: Record<string, (...details: any[]) => unknown> = {
    undefined: () => undefined,
    number: Number,
    bigint: BigInt,
    symbol: Symbol,
    utf8: (length) => take(length).toString(),
    utf16le: (length) => take(length).toString("utf16le"),
    bytes: (length) => new Uint8Array(take(length)),
    Buffer: (length) => Buffer.from(take(length)),
    date: (time) => new Date(Number(time)),
    seen: (index) => seen[index],
    function: (name) => refusal(`The function ${name || "that was given"}`),
    deep: () => new Proxy({}, new Proxy({}, { get: () => refusal(`A value over ${MAX_DEPTH} levels deep`) })),
    returns: (value) =>
      (
        (result: unknown) => () =>
          result
      )(made(value)),
    throws(value) {
      const error = made(value);
      return () => {
        throw error;
      };
    },
    fields: (fields) => filled({}, fields),
    sparse: (fields, length) => filled(new Array(length), fields),
    items(items: unknown[]) {
      const array = filled<unknown[]>([], []);
      for (const item of items) array.push(made(item));
      return array;
    },
    error(fields, hidden: Pairs, name: string) {
      const error =
        name === "DOMException"
          ? new DOMException("", hidden[1] as string)
          : Object.setPrototypeOf(new Error(), (ERROR_CLASSES[name] ?? Error).prototype);
      return fill(filled(error, fields), hidden, false);
    },
    instance(fields, inherited, [name, tag, isIterable], isArray) {
      const prototype = isArray ? Object.create(Array.prototype) : {};
      define(prototype, "constructor", { name });
      define(prototype, Symbol.toStringTag, tag);
      if (isIterable && !isArray) define(prototype, Symbol.iterator, refusal(`What a ${name} holds`));
      const instance = filled(Object.setPrototypeOf(isArray ? [] : {}, prototype), fields);
      fill(prototype, inherited, false);
      return instance;
    },
  };

  function made(value: unknown): unknown {
    if (!Array.isArray(value)) return value;
    const make = kinds[value[0]];
    if (!make) throw codedError("ENOTSUP", `Another node sent a value of the unknown kind "${value[0]}".`);
    return make(...value.slice(1));
  }

  return made(root);
}
