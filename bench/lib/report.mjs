import { availableParallelism, cpus, loadavg } from "node:os";
import { summarise } from "./statistics.mjs";

const { format } = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });

function printCells(name, ...figures) {
  console.log(`  ${name.padEnd(12)}${figures.map((cell) => cell.padStart(13)).join("")}`.trimEnd());
}

export function printHeading() {
  const processor = `${availableParallelism()} cores of ${cpus()[0]?.model ?? process.arch}`;
  console.log(`Node ${process.versions.node}, ${processor}, load ${loadavg()[0].toFixed(2)}`);
  console.log("A ratio compares medians. Above 1, workcell is that many times better.\n");
  printCells("", "median", "p99", "samples", "ratio");
}

export function printRow({ title, unit, moreIsBetter }, samples) {
  const show = (value) => (value === undefined ? "-" : `${format(value)} ${unit}`);
  const ours = summarise(samples.get("workcell")).median;
  console.log(title);
  for (const [name, values] of samples) {
    const { count, median, p99 } = summarise(values);
    const ratio = name === "workcell" ? "" : (moreIsBetter ? ours / median : median / ours).toFixed(2);
    printCells(name, show(median), show(p99), String(count), ratio);
  }
}
