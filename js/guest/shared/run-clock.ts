// For a run that has a journal: the time and `Math.random` come from the agent, and so are the same in a replay.

import {
  apply,
  construct,
  define,
  defineProperty,
  engineIntl,
  getOwnPropertyDescriptor,
  op,
  settings,
} from "../core/index.js";

type Format = (...args: unknown[]) => unknown;

const now = () => (settings.startedAt as number) + op<number>("loop.now");

const POOL_WORDS = 256;
let pool: Uint32Array = new Uint32Array(0);
let used = 0;

function random(): number {
  if (used === pool.length) {
    pool = new Uint32Array(op<Uint8Array>("crypto.random", POOL_WORDS * 4).slice().buffer);
    used = 0;
  }
  const high = (pool[used++] as number) >>> 5;
  return (high * 2 ** 26 + ((pool[used++] as number) >>> 6)) / 2 ** 53;
}

/** With no argument, these format the present. */
function giveFormatsThePresent(prototype: Intl.DateTimeFormat): void {
  const withNow = (format: Format, receiver: unknown, date: unknown) =>
    apply(format, receiver, [date === undefined ? now() : date]);
  const getFormat = getOwnPropertyDescriptor(prototype, "format")?.get as () => Format;
  const toParts = prototype.formatToParts as Format;
  const methods = {
    format() {
      const format = apply(getFormat, this, []);
      return (date: unknown) => withNow(format, undefined, date);
    },
    formatToParts(date: unknown) {
      return withNow(toParts, this, date);
    },
  };
  defineProperty(prototype, "format", { get: methods.format });
  define(prototype, "formatToParts", methods.formatToParts, false);
}

/** Comes after the time zone has been set, which wraps `Date` too. */
export function useRunClock(global: typeof globalThis): void {
  const Inner = global.Date;
  define(global.Math, "random", random, false);
  // A new context may have been lent the main one's.
  if (Inner.now === now) return;
  const ClockedDate: DateConstructor = new Proxy(Inner, {
    __proto__: null,
    concealsTarget: true,
    construct: (_, args, subclass) =>
      construct(Inner, args.length === 0 ? [now()] : args, subclass === ClockedDate ? Inner : subclass),
    apply: () => new Inner(now()).toString(),
  } as ProxyHandler<DateConstructor>);
  define(Inner, "now", now, false);
  define(Inner.prototype, "constructor", ClockedDate, false);
  global.Date = ClockedDate;
  if (global === globalThis) giveFormatsThePresent(engineIntl.DateTimeFormat.prototype);
}
