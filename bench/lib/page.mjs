// Rewrites the parts of docs/performance.md that lie between markers.
// bench/figures.json keeps each row's last figures, so that measuring one row leaves the others as they were.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/lib/commands.mjs";
import { drawChart } from "./chart.mjs";
import { versionOf } from "./peers.mjs";
import { describeMachine } from "./report.mjs";
import { GROUPS, ROWS } from "./rows.mjs";
import { isOurs } from "./sandboxes/index.mjs";
import { figuresOf, ratioOf, show, verdictsOf } from "./verdicts.mjs";

const PAGE = join(ROOT, "docs/performance.md");
const CHART = join(ROOT, "docs/performance.svg");
const FIGURES = join(ROOT, "bench/figures.json");

function replacePart(name, text) {
  const page = readFileSync(PAGE, "utf8");
  const [opening, closing] = [`<!-- bench:${name} -->`, `<!-- /bench:${name} -->`];
  const [start, end] = [page.indexOf(opening), page.indexOf(closing)];
  if (start < 0 || end < start) throw new Error(`${PAGE} has no ${opening} followed by ${closing}.`);
  writeFileSync(PAGE, `${page.slice(0, start)}${opening}\n\n${text}\n\n${page.slice(end)}`);
}

const tableOf = (heading, lines) =>
  [heading, heading.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

const unique = (values) => [...new Set(values)];

function cellOf(row, name) {
  const figure = row.figures[name];
  if (!figure) return "";
  const ratio = ratioOf(row, row.figures, name);
  const median = show(figure.median, row.unit);
  const notes = [ratio && `${ratio.toFixed(2)}×`, figure.p99 && `p99 ${show(figure.p99, row.unit)}`].filter(
    Boolean,
  );
  const rivalWins = !isOurs(name) && ratio < 1;
  return `${rivalWins ? `**${median}**` : median}${notes.length > 0 ? `<br>${notes.join(", ")}` : ""}`;
}

function figuresTable(rows) {
  const names = unique(rows.flatMap(({ figures }) => Object.keys(figures)));
  const lines = rows.map((row) => [row.title, ...names.map((name) => cellOf(row, name))]);
  const settings = unique(rows.map(({ setting }) => setting)).map((setting, _, all) => {
    const titles = rows.filter((row) => row.setting === setting).map(({ name }) => `\`${name}\``);
    return `${all.length > 1 ? `${titles.join(", ")}: measured` : "Measured"} on ${setting}.`;
  });
  return [tableOf(["Work", ...names], lines), ...settings].join("\n\n");
}

function targetsTable(rows) {
  const lines = rows.flatMap((row) =>
    verdictsOf(row, row.figures).map(({ subject, wanted, holds, isAim }) => [
      row.title,
      `${isAim ? "Further aim: " : ""}${subject} has ${wanted}`,
      holds ? "Yes" : "**No**",
    ]),
  );
  return tableOf(["Work", "Target", "Holds"], lines);
}

function lossesTable(rows) {
  const lines = rows.flatMap((row) => {
    const winners = Object.keys(row.figures).filter(
      (name) => !isOurs(name) && ratioOf(row, row.figures, name) < 1,
    );
    return winners.length > 0
      ? [[`${row.title}${row.isLoaded ? ", on a busy machine" : ""}`, winners.join(", ")]]
      : [];
  });
  return lines.length > 0 ? tableOf(["Work", "Better than workcell"], lines) : "No rival wins a row.";
}

function settingOf(isQuick) {
  const peers = ["isolated-vm", "quickjs-emscripten"].map((name) => `${name} ${versionOf(name)}`);
  return [describeMachine(), ...peers, ...(isQuick ? ["with the few samples of `--quick`"] : [])].join(", ");
}

export function writeRow(name, samples, isQuick) {
  const kept = existsSync(FIGURES) ? JSON.parse(readFileSync(FIGURES, "utf8")) : {};
  kept[name] = { setting: settingOf(isQuick), figures: figuresOf(ROWS[name], samples) };
  const rounded = (_, value) => (typeof value === "number" ? Number(value.toPrecision(6)) : value);
  writeFileSync(FIGURES, `${JSON.stringify(kept, rounded, 2)}\n`);

  const measured = (rows) =>
    Object.keys(rows).flatMap((row) => (row in kept ? { ...ROWS[row], ...kept[row], name: row } : []));
  const group = Object.keys(GROUPS).find((candidate) => name in GROUPS[candidate]);
  replacePart(group, figuresTable(measured(GROUPS[group])));
  replacePart("targets", targetsTable(measured(ROWS)));
  replacePart("losses", lossesTable(measured(ROWS)));
  if (group === "table") writeFileSync(CHART, drawChart(measured(GROUPS.table)));
}

export function writeScript(name, output) {
  replacePart(name, `\`\`\`text\n${output.trimEnd()}\n\`\`\`\n\nMeasured on ${describeMachine()}.`);
}
