// Gives `Date` and the `toLocale` methods the run's time zone and en-US. V8 has one zone and one locale for
// the whole process, so this is loaded when those are not the run's. `Intl` follows in web/intl.ts.

import { apply, construct, define, engineIntl, intrinsic, settings } from "../../core/index.js";
import { timeOf, type Zone, zoneOf } from "./zone.js";

type Method = (this: unknown, ...args: unknown[]) => unknown;
type Methods = Record<string, Method>;

const FIELDS = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];
const ISO_DATE = /^([+-]\d{6}|\d{4})(-\d\d){0,2}$/;
const ZONE_WORD = /(?<![a-z])(utc?|z|gmt|[cemp][sd]t)(?![a-z])/i;
const OFFSET_AFTER_TIME = /:\d+(\.\d+)?\s*([ap]m\s*)?[+-]\d/i;

const dates = Date.prototype as unknown as Methods;
const { getTime, setTime, toUTCString } = Date.prototype;
const { parse: parseInEngine, UTC } = Date;

let zone: Zone;

/** A proxy keeps the name and length of what it stands for. */
function replace(
  owner: object,
  name: string,
  act: (receiver: never, args: unknown[], original: Method) => unknown,
): void {
  const traps = {
    __proto__: null,
    apply: (original: Method, receiver: never, args: unknown[]) => act(receiver, args, original),
  };
  (owner as Methods)[name] = new Proxy((owner as Methods)[name] as Method, traps);
}

/** A date whose UTC fields are the local ones of `date`. */
function wallClock(date: Date): Date {
  const time: number = apply(getTime, date, []);
  return new Date(Number.isNaN(time) ? time : time + zone.offsetAt(time));
}

function setFromWall(date: Date, wall: number): number {
  return apply(setTime, date, [timeOf(zone, wall)]);
}

/** The engine does the parsing. Text that has no zone of its own is read as UTC, and then moved. */
function parse(given: unknown): number {
  const text = `${given}`;
  const time = parseInEngine(text);
  if (Number.isNaN(time) || ISO_DATE.test(text)) return time;
  // V8 skips what is in brackets, and any word before the first number.
  const bare = text.replace(/\([^)]*\)?/g, " ");
  const rest = bare.slice(bare.search(/\d/));
  if (ZONE_WORD.test(rest) || OFFSET_AFTER_TIME.test(rest)) return time;
  return timeOf(zone, parseInEngine(/\dT\d[\d:.]+$/i.test(bare) ? `${bare}Z` : `${bare} UTC`));
}

function toPrimitive(value: unknown): unknown {
  if (Object(value) !== value) return value;
  const object = value as Record<PropertyKey, Method | undefined>;
  if (object[Symbol.toPrimitive]) return object[Symbol.toPrimitive]?.("default");
  const primitive = object.valueOf();
  return Object(primitive) === primitive ? `${value}` : primitive;
}

/** The constructor's arguments, in a form that means the same in every zone. */
function absolute(args: unknown[]): unknown[] {
  if (args.length > 1) return [timeOf(zone, apply(UTC, undefined, args))];
  if (args.length === 0 || typeof args[0] === "number" || intrinsic("brandOf")(args[0]) === "Date")
    return args;
  const value = toPrimitive(args[0]);
  return [typeof value === "string" ? parse(value) : value];
}

function texts(date: Date): [day: string, time: string] | undefined {
  const [time, wall] = [apply(getTime, date, []), wallClock(date)];
  if (Number.isNaN(time)) return undefined;
  const [weekday = "", day, month, year = "", clock] = (apply(toUTCString, wall, []) as string).split(" ");
  const offset = zone.offsetAt(time);
  const minutes = Math.trunc(Math.abs(offset) / 60_000);
  const digits = `${Math.trunc(minutes / 60) * 100 + (minutes % 60)}`.padStart(4, "0");
  return [
    `${weekday.slice(0, -1)} ${month} ${day} ${year}`,
    `${clock} GMT${offset < 0 ? "-" : "+"}${digits} (${zone.titleAt(time)})`,
  ];
}

const fullText = (date: Date) => texts(date)?.join(" ") ?? "Invalid Date";

/** The locales and options of a call, with the run's defaults where they leave the choice to the engine. */
export function withDefaults(locales: unknown, options: unknown, hasZone: boolean): unknown[] {
  const zoned =
    hasZone && options !== null && (options as { timeZone?: unknown } | undefined)?.timeZone === undefined;
  return [
    settings.setsLocale ? withEnglish(locales) : locales,
    zoned ? { __proto__: Object(options), timeZone: zone.name } : options,
  ];
}

/** A locale that the engine lacks also falls back to the default. */
function withEnglish(locales: unknown): unknown {
  return locales === undefined ? "en-US" : [...engineIntl.getCanonicalLocales(locales as string), "en-US"];
}

/** `at` is the place of the locales among a method's arguments. */
function giveDefaults(owner: object, names: string[], at: number, hasZone: boolean): void {
  for (const name of names) {
    replace(owner, name, (receiver, args, original) => {
      const defaults = withDefaults(args[at], args[at + 1], hasZone);
      return apply(original, receiver, at === 0 ? defaults : [args[0], ...defaults]);
    });
  }
}

function replaceFields(): void {
  for (const field of [...FIELDS, "Day"]) {
    const get = dates[`getUTC${field}`] as Method;
    replace(dates, `get${field}`, (date) => apply(get, wallClock(date), []));
  }
  for (const field of FIELDS) {
    const set = dates[`setUTC${field}`] as Method;
    replace(dates, `set${field}`, (date, args) =>
      setFromWall(date, apply(set, wallClock(date), args) as number),
    );
  }
  replace(dates, "getYear", (date) => wallClock(date).getUTCFullYear() - 1900);
  replace(dates, "setYear", (date, [year]) =>
    setFromWall(date, wallClock(date).setUTCFullYear(new Date(UTC(year as number)).getUTCFullYear())),
  );
  replace(
    dates,
    "getTimezoneOffset",
    (date) => Math.trunc((apply(getTime, date, []) - wallClock(date).getTime()) / 60_000) + 0,
  );
}

function install(): void {
  replaceFields();
  replace(dates, "toString", fullText);
  replace(dates, "toDateString", (date) => texts(date)?.[0] ?? "Invalid Date");
  replace(dates, "toTimeString", (date) => texts(date)?.[1] ?? "Invalid Date");
  giveDefaults(dates, ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"], 0, true);
  replace(Date, "parse", (_, [text]) => parse(text));
  const LocalDate: DateConstructor = new Proxy(Date, {
    __proto__: null,
    construct: (_, args, subclass) =>
      construct(Date, absolute(args), subclass === LocalDate ? Date : subclass),
    apply: () => fullText(new Date()),
  } as ProxyHandler<DateConstructor>);
  define(dates, "constructor", LocalDate, false);
  // Unless the guest has put a clock of its own there.
  if (globalThis.Date === Date) globalThis.Date = LocalDate;
  if (!settings.setsLocale) return;
  giveDefaults(Number.prototype, ["toLocaleString"], 0, false);
  giveDefaults(BigInt.prototype, ["toLocaleString"], 0, false);
  giveDefaults(String.prototype, ["toLocaleLowerCase", "toLocaleUpperCase"], 0, false);
  giveDefaults(String.prototype, ["localeCompare"], 1, false);
}

/** Takes the value of a `TZ` variable. */
export function setTimeZone(variable: string): void {
  const isFirst = zone === undefined;
  zone = zoneOf(variable);
  if (isFirst) install();
  settings.withDefaults = withDefaults;
}
