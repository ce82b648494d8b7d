import { define, load, op } from "../core/index.js";
import { defineInterface, INTERNAL, requireArguments, requireInternal } from "../shared/interface.js";
import {
  domException,
  errors,
  validateFunction,
  validateNumber,
  validateObject,
} from "../shared/validate.js";
import { EventTarget } from "./events.js";

interface EntryFields {
  name: string;
  entryType: "function" | "mark" | "measure";
  startTime: number;
  duration: number;
  detail: unknown;
}

interface MeasureOptions {
  start?: string | number;
  end?: string | number;
  duration?: number;
  detail?: unknown;
}

const FIELDS = ["name", "entryType", "startTime", "duration", "detail"] as const;

const now = () => op<number>("loop.now");
const timeOrigin = Date.now() - now();

export class PerformanceEntry {
  readonly #fields: EntryFields;

  static {
    for (const key of FIELDS) {
      Object.defineProperty(PerformanceEntry.prototype, key, {
        configurable: true,
        get(this: PerformanceEntry) {
          return this.#fields[key];
        },
      });
    }
  }

  constructor(key: typeof INTERNAL, fields: EntryFields) {
    requireInternal(key);
    this.#fields = fields;
  }

  toJSON(): EntryFields {
    return { ...this.#fields };
  }
}

export class PerformanceMark extends PerformanceEntry {}
export class PerformanceMeasure extends PerformanceEntry {}

defineInterface(PerformanceEntry, "PerformanceEntry", FIELDS);
defineInterface(PerformanceMark, "PerformanceMark");
defineInterface(PerformanceMeasure, "PerformanceMeasure");

export type Entry = PerformanceEntry & EntryFields;

let entries: Entry[] = [];
const lastMarks = new Map<string, number>();

/** The observers, each of which is told of every new entry. */
export const watchers = new Set<(entry: Entry) => void>();

function record(Class: typeof PerformanceEntry, fields: EntryFields): Entry {
  const { detail = null } = fields;
  fields.detail =
    detail && load<typeof import("./structured-clone.js")>("web/structured-clone").structuredClone(detail);
  const entry = new Class(INTERNAL, fields) as Entry;
  entries.push(entry);
  for (const watcher of watchers) watcher(entry);
  return entry;
}

export function select(from: Entry[], type: unknown, name: unknown): Entry[] {
  return from
    .filter((entry) => type === undefined || entry.entryType === `${type}`)
    .filter((entry) => name === undefined || entry.name === `${name}`)
    .sort((a, b) => a.startTime - b.startTime);
}

function clear(type: string, name: unknown): void {
  const cleared = new Set(select(entries, type, name));
  entries = entries.filter((entry) => !cleared.has(entry));
}

function timeOf(mark: string | number): number {
  if (typeof mark === "number") {
    if (!(mark < 0)) return mark;
    throw errors().codedError(
      TypeError,
      "ERR_PERFORMANCE_INVALID_TIMESTAMP",
      `${mark} is not a valid timestamp`,
    );
  }
  const time = lastMarks.get(`${mark}`);
  if (time !== undefined) return time;
  throw domException(`The "${mark}" performance mark has not been set`, "SyntaxError");
}

function spanOf(from: string | MeasureOptions | undefined, endMark: string | undefined): [number, number] {
  const { start, end, duration } =
    typeof from === "object" ? (from ?? {}) : ({ start: from } as MeasureOptions);
  const refuse = (message: string) =>
    errors().codedError(TypeError, "ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS", message);
  if (typeof from === "object" && endMark !== undefined && (start ?? end) !== undefined) {
    throw refuse("endMark must not be specified");
  }
  if (start !== undefined && duration !== undefined) {
    if (end === undefined) return [timeOf(start), timeOf(start) + timeOf(duration)];
    throw refuse("Must not have options.start, options.end, and options.duration specified");
  }
  if (end !== undefined && duration !== undefined) return [timeOf(end) - timeOf(duration), timeOf(end)];
  return [timeOf(start ?? 0), timeOf(endMark ?? end ?? now())];
}

export class Performance extends EventTarget {
  constructor(key: typeof INTERNAL) {
    requireInternal(key);
    super();
  }

  get timeOrigin(): number {
    return timeOrigin;
  }

  now(): number {
    return now();
  }

  mark(...args: [name: string, options?: { startTime?: number; detail?: unknown }]): Entry {
    requireArguments(args, "name");
    const [name, options] = [`${args[0]}`, args[1] ?? {}];
    validateObject(options, "options");
    const startTime = options.startTime ?? now();
    validateNumber(startTime, "startTime");
    lastMarks.set(name, timeOf(startTime));
    return record(PerformanceMark, {
      name,
      entryType: "mark",
      startTime,
      duration: 0,
      detail: options.detail,
    });
  }

  measure(...args: [name: string, from?: string | MeasureOptions, endMark?: string]): Entry {
    requireArguments(args, "name");
    const [name, from, endMark] = args;
    const [startTime, end] = spanOf(from, endMark);
    const detail = typeof from === "object" ? from?.detail : null;
    const duration = end - startTime;
    return record(PerformanceMeasure, { name: `${name}`, entryType: "measure", startTime, duration, detail });
  }

  clearMarks(name?: string): void {
    if (name === undefined) lastMarks.clear();
    else lastMarks.delete(`${name}`);
    clear("mark", name);
  }

  clearMeasures(name?: string): void {
    clear("measure", name);
  }

  getEntries(): Entry[] {
    return select(entries, undefined, undefined);
  }

  getEntriesByName(...args: [name: string, type?: string]): Entry[] {
    requireArguments(args, "name");
    return select(entries, args[1], `${args[0]}`);
  }

  getEntriesByType(...args: [type: string]): Entry[] {
    requireArguments(args, "type");
    return select(entries, `${args[0]}`, undefined);
  }

  timerify(fn: (...args: unknown[]) => unknown, options?: { histogram?: unknown }): unknown {
    validateFunction(fn, "fn");
    if (options?.histogram) throw errors().notSupported("performance.timerify with a histogram");
    function timed(this: unknown, ...args: unknown[]): unknown {
      const startTime = now();
      const report = () => {
        const fields = { name: fn.name, startTime, duration: now() - startTime, detail: args };
        const entry = new PerformanceEntry(INTERNAL, { ...fields, entryType: "function" }) as Entry;
        for (const watcher of watchers) watcher(entry);
      };
      const result = new.target ? Reflect.construct(fn, args) : Reflect.apply(fn, this, args);
      if (result instanceof Promise) return result.finally(report);
      report();
      return result;
    }
    return Object.defineProperties(timed, {
      name: { value: `timerified ${fn.name}` },
      length: { value: fn.length },
    });
  }

  toJSON(): object {
    return { timeOrigin };
  }
}

defineInterface(Performance, "Performance", ["timeOrigin"]);

for (const name of [
  "eventLoopUtilization",
  "markResourceTiming",
  "clearResourceTimings",
  "setResourceTimingBufferSize",
]) {
  define(Performance.prototype, name, () => errors().leftOut(`performance.${name}`)(), false);
}

export const performance = new Performance(INTERNAL);
