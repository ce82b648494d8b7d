// What a row's figures say. `figures` maps each sandbox to the summary of its samples.
import { summarise } from "./statistics.mjs";

const { format } = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

export const show = (value, unit) => (value === undefined ? "-" : `${format(value)} ${unit}`);

export function figuresOf({ recorded = {} }, samples) {
  return Object.fromEntries([
    ...Array.from(samples, ([name, values]) => [name, summarise(values)]),
    ...Object.entries(recorded).map(([name, median]) => [name, { median }]),
  ]);
}

/** How many times better `subject` is than `rival`, if both were measured. */
export function ratioOf({ moreIsBetter }, figures, rival, subject = "workcell") {
  if (!figures[subject] || !figures[rival] || subject === rival) return undefined;
  const ratio = figures[rival].median / figures[subject].median;
  return moreIsBetter ? 1 / ratio : ratio;
}

/** Each target of the row that the figures can decide. */
export function verdictsOf(row, figures) {
  return (row.targets ?? []).flatMap(({ subject = "workcell", rival, ratio, atMost, isAim }) => {
    const value = rival ? ratioOf(row, figures, rival, subject) : figures[subject]?.median;
    if (value === undefined) return [];
    const verdict = rival
      ? {
          wanted: `a ratio of ${Number(ratio.toFixed(2))} over ${rival}`,
          reached: value.toFixed(2),
          holds: value >= ratio,
        }
      : { wanted: `at most ${atMost} ${row.unit}`, reached: show(value, row.unit), holds: value <= atMost };
    return [{ ...verdict, subject, isAim }];
  });
}
