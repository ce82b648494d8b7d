// `Intl`, with its objects counted against the ceiling. Each is small on the heap and large inside ICU.

import { define, defineProperty, engineIntl } from "../core/index.js";
import { charge } from "../shared/memory/charge.js";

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

const classes = engineIntl as unknown as Record<string, Class | undefined>;
const segmentsPrototype: Members = Object.getPrototypeOf(new engineIntl.Segmenter().segment(""));

/** Charges what a method returns. */
function chargeResults(
  prototype: Members,
  key: PropertyKey,
  bytes: (receiver: object, first: unknown) => number,
): void {
  const method = prototype[key] as Members[string];
  const charging = new Proxy(method, {
    apply: (_, receiver, args) => charge(Reflect.apply(method, receiver, args), bytes(receiver, args[0])),
  });
  define(prototype, key, charging, false);
}

for (const [name, bytes] of Object.entries(BYTES)) {
  const Original = classes[name];
  if (!Original) continue;
  const charging: Class = new Proxy(Original, {
    construct: (_, args, subclass) =>
      charge(Reflect.construct(Original, args, subclass === charging ? Original : subclass), bytes),
    apply: (_, receiver, args) => charge(Reflect.apply(Original, receiver, args) as object, bytes),
  });
  defineProperty(Original.prototype, "constructor", { value: charging });
  classes[name] = charging;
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
    const segments = charge(Reflect.apply(segment, this, [text]), bytes);
    segmentBytes.set(segments, bytes);
    return segments;
  },
};
define(engineIntl.Segmenter.prototype, "segment", charging.segment, false);
chargeResults(segmentsPrototype, Symbol.iterator, (segments) => segmentBytes.get(segments) ?? 0);

export { engineIntl as Intl };
