import { availableParallelism, cpus, loadavg, release, totalmem, type } from "node:os";
import { figuresOf, show, verdictsOf } from "./verdicts.mjs";

function printCells(name, ...figures) {
  console.log(`  ${name.padEnd(19)}${figures.map((cell) => cell.padStart(12)).join("")}`.trimEnd());
}

export function describeMachine() {
  const processor = `${availableParallelism()} cores of ${cpus()[0]?.model.trim() ?? process.arch}`;
  const system = `${type()} ${release().match(/^\d+\.\d+/)}`;
  return `${processor}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${system}, Node ${process.versions.node}`;
}

export function printHeading() {
  console.log(`${describeMachine()}, load ${loadavg()[0].toFixed(2)}`);
  printColumns();
}

export function printColumns() {
  console.log("A ratio compares medians. Above 1, workcell is that many times better.\n");
  printCells("", "median", "p99", "samples", "ratio");
}

export function printRow(row, samples) {
  const figures = figuresOf(row, samples);
  console.log(row.title);
  for (const [name, { count, median, p99, ratio }] of Object.entries(figures)) {
    printCells(name, show(median, row.unit), show(p99, row.unit), String(count), ratio?.toFixed(2) ?? "");
  }
  for (const { wanted, reached, holds } of verdictsOf(row, figures)) {
    console.log(`  Target ${holds ? "holds" : "MISSED"}: workcell needs ${wanted}, and has ${reached}`);
  }
  return figures;
}
