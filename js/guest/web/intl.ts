// `Intl`, with its objects counted against the ceiling. Each is small on the heap and large inside ICU.
// The ceiling rests on this, so it uses only the built-ins that the bootstrap saved.

import {
  apply,
  construct,
  define,
  engineIntl,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  keys,
  settings,
  weakGet,
  weakSet,
} from "../core/index.js";
import { charge } from "../shared/memory.js";

type Class = new (...args: unknown[]) => object;
type Members = Record<PropertyKey, (this: object, ...args: unknown[]) => object>;

const KIB = 1024;

/** What one instance holds, rounded up. */
const BYTES: Record<string, number> = {
  Collator: 2 * KIB,
  DateTimeFormat: 64 * KIB,
  DisplayNames: 32 * KIB,
  DurationFormat: 4 * KIB,
  ListFormat: KIB,
  Locale: KIB,
  NumberFormat: 4 * KIB,
  PluralRules: 8 * KIB,
  RelativeTimeFormat: 8 * KIB,
  Segmenter: 8 * KIB,
  v8BreakIterator: 8 * KIB,
};

const segmentsPrototype: Members = getPrototypeOf(new engineIntl.Segmenter().segment(""));

/** A trap that the handler inherited from the guest would be given the original. */
const wrap = <Target extends object>(original: Target, traps: ProxyHandler<Target>) =>
  new Proxy(original, { __proto__: null, concealsTarget: true, ...traps } as ProxyHandler<Target>);

/** Charges what a method returns. */
function chargeResults(
  prototype: Members,
  key: PropertyKey,
  bytes: (receiver: object, first: unknown) => number,
): void {
  const method = prototype[key] as Members[string];
  const charging = wrap(method, {
    apply: (_, receiver, args) => charge(apply(method, receiver, args), bytes(receiver, args[0])),
  });
  define(prototype, key, charging, false);
}

const names = keys(BYTES);
for (let index = 0; index < names.length; index++) {
  const name = names[index] as string;
  const bytes = BYTES[name] as number;
  const Original: Class | undefined = getOwnPropertyDescriptor(engineIntl, name)?.value;
  if (!Original) continue;
  // `Locale` has no default, and the others take locales and then options.
  const completed = (args: unknown[]) =>
    (name !== "Locale" && settings.withDefaults?.(args[0], args[1], name === "DateTimeFormat")) || args;
  const charging: Class = wrap(Original, {
    construct: (_, args, subclass) =>
      charge(construct(Original, completed(args), subclass === charging ? Original : subclass), bytes),
    apply: (_, receiver, args) => charge(apply(Original, receiver, completed(args)) as object, bytes),
  });
  define(Original.prototype, "constructor", charging, false);
  define(engineIntl, name, charging, false);
}

const locales = engineIntl.Locale.prototype as unknown as Members;
chargeResults(locales, "maximize", () => KIB);
chargeResults(locales, "minimize", () => KIB);

// ICU copies the text, as two bytes a character, for the segments and again for each iterator over them.
const segmentBytes = new WeakMap<object, number>();
const { segment } = engineIntl.Segmenter.prototype;
const charging = {
  segment(this: Intl.Segmenter, input: unknown) {
    const text = `${input}`;
    const bytes = 8 * KIB + 2 * text.length;
    const segments = charge(apply(segment, this, [text]), bytes);
    weakSet(segmentBytes, segments, bytes);
    return segments;
  },
};
define(engineIntl.Segmenter.prototype, "segment", charging.segment, false);
chargeResults(segmentsPrototype, Symbol.iterator, (segments) => weakGet(segmentBytes, segments) ?? 0);

export { engineIntl as Intl };
