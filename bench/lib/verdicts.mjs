// What a row's figures say. `figures` maps each sandbox to the summary of its samples.
import { summarise } from "./statistics.mjs";

const { format } = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

export const show = (value, unit) => (value === undefined ? "-" : `${format(value)} ${unit}`);

/** The median and the lowest of the ratios of each piece of work, which must give the same answer on both sides. */
function pairUp(theirs, ours) {
  const pairs = ours.map(({ name, answer, value }, index) => {
    if (answer !== theirs[index].answer) throw new Error(`The sandboxes disagree on what ${name} prints.`);
    return { name, ratio: theirs[index].value / value };
  });
  const [lowest] = pairs.sort((a, b) => a.ratio - b.ratio);
  return { ratio: summarise(pairs.map(({ ratio }) => ratio)).median, lowest };
}

/** A `ratio` says how many times better workcell is. */
export function figuresOf({ isPaired, moreIsBetter }, samples) {
  const summaryOf = (values) => summarise(isPaired ? values.map(({ value }) => value) : values);
  const ours = samples.get("workcell");
  const figureOf = (values) => {
    const summary = summaryOf(values);
    if (!ours || values === ours) return summary;
    if (isPaired) return { ...summary, ...pairUp(values, ours) };
    const ratio = summary.median / summaryOf(ours).median;
    return { ...summary, ratio: moreIsBetter ? 1 / ratio : ratio };
  };
  return Object.fromEntries(Array.from(samples, ([name, values]) => [name, figureOf(values)]));
}

function verdictOf({ rival, ratio, lowest, atMost }, figures, unit) {
  if (!rival) {
    const { median } = figures.workcell;
    return { wanted: `at most ${atMost} ${unit}`, reached: show(median, unit), holds: median <= atMost };
  }
  const found = lowest ? figures[rival].lowest : figures[rival];
  return {
    wanted: `a ${lowest ? "lowest " : ""}ratio of ${Number((lowest ?? ratio).toFixed(2))} over ${rival}`,
    reached: `${found.ratio.toFixed(2)}${lowest ? ` (${found.name})` : ""}`,
    holds: found.ratio >= (lowest ?? ratio),
  };
}

/** Each target of the row that the figures can decide. */
export const verdictsOf = ({ targets = [], unit }, figures) =>
  targets
    .filter(({ rival = "workcell" }) => figures.workcell && figures[rival])
    .map((target) => verdictOf(target, figures, unit));
