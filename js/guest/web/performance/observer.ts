import { defineInterface, INTERNAL, requireInternal } from "../../shared/interface.js";
import { errors, validateArray, validateFunction, validateObject } from "../../shared/validate.js";
import { type Entry, performance, select, watchers } from "../performance.js";
import { setImmediate } from "../timers.js";

const ENTRY_TYPES: readonly unknown[] = Object.freeze(["function", "mark", "measure"]);
/** Node reports these too. Like Node, an observer ignores a type that nobody knows. */
const LEFT_OUT_TYPES: unknown[] = ["dns", "gc", "http", "http2", "net", "resource"];

type Callback = (list: PerformanceObserverEntryList, observer: PerformanceObserver) => void;

export class PerformanceObserverEntryList {
  readonly #entries: Entry[];

  constructor(key: typeof INTERNAL, entries: Entry[]) {
    requireInternal(key);
    this.#entries = entries;
  }

  getEntries(): Entry[] {
    return select(this.#entries, undefined, undefined);
  }

  getEntriesByType(type: string): Entry[] {
    return select(this.#entries, `${type}`, undefined);
  }

  getEntriesByName(name: string, type?: string): Entry[] {
    return select(this.#entries, type, `${name}`);
  }
}

export class PerformanceObserver {
  readonly #callback: Callback;
  readonly #types = new Set<unknown>();
  readonly #pending: Entry[] = [];

  static get supportedEntryTypes(): readonly unknown[] {
    return ENTRY_TYPES;
  }

  constructor(callback: Callback) {
    validateFunction(callback, "callback");
    this.#callback = callback;
  }

  observe(options: { entryTypes?: string[]; type?: string; buffered?: boolean } = {}): void {
    validateObject(options, "options");
    const { entryTypes, type, buffered } = options;
    if (entryTypes === undefined && type === undefined) {
      throw errors().missingArgs("options.entryTypes", "options.type");
    }
    if (entryTypes !== undefined && type !== undefined) {
      throw errors().invalidArgValue("options.entryTypes", entryTypes, "cannot be set with options.type");
    }
    const types = entryTypes ?? [type];
    validateArray(types, "options.entryTypes");
    const leftOut = types.find((name) => LEFT_OUT_TYPES.includes(name));
    if (leftOut) throw errors().notSupported(`Observing "${leftOut}" entries`);
    if (entryTypes) this.#types.clear();
    for (const name of types) this.#types.add(name);
    watchers.add(this.#receive);
    if (type && buffered) performance.getEntriesByType(type).forEach(this.#receive);
  }

  disconnect(): void {
    watchers.delete(this.#receive);
    this.#types.clear();
    this.takeRecords();
  }

  takeRecords(): Entry[] {
    return this.#pending.splice(0);
  }

  readonly #receive = (entry: Entry): void => {
    if (this.#types.has(entry.entryType) && this.#pending.push(entry) === 1) setImmediate(this.#deliver);
  };

  readonly #deliver = (): void => {
    const entries = this.takeRecords();
    if (entries.length > 0) this.#callback(new PerformanceObserverEntryList(INTERNAL, entries), this);
  };
}

defineInterface(PerformanceObserverEntryList, "PerformanceObserverEntryList");
defineInterface(PerformanceObserver, "PerformanceObserver");
