// Draws rows as panels of bars. It has its own background, so it reads the same on a light page and a dark one.
import { isOurs } from "./sandboxes/index.mjs";
import { show } from "./verdicts.mjs";

const [PANEL_WIDTH, PANEL_HEIGHT, COLUMNS, MARGIN] = [410, 160, 2, 16];
const [LABEL_WIDTH, BAR_WIDTH, BAR_HEIGHT, LINE_HEIGHT] = [120, 190, 14, 21];
// A losing bar longer than this many times the middle one is cut, or the others could not be told apart.
const MAX_SPREAD = 4;
const COLOURS = {
  paper: "#f6f8fa",
  edge: "#afb8c1",
  ink: "#1f2328",
  faint: "#59636e",
  ours: "#0969da",
  rival: "#8c959f",
};

function bar(name, median, unit, longest, y) {
  const length = Math.max(1, Math.round(BAR_WIDTH * Math.min(1, median / longest)));
  const cut = `<path d="M${LABEL_WIDTH + length - 14} ${y + BAR_HEIGHT + 1}l6 -${BAR_HEIGHT + 2}" stroke="${COLOURS.paper}" stroke-width="4"/>`;
  return [
    `<text x="${LABEL_WIDTH - 8}" y="${y + 11}" text-anchor="end">${name}</text>`,
    `<rect x="${LABEL_WIDTH}" y="${y}" width="${length}" height="${BAR_HEIGHT}" fill="${isOurs(name) ? COLOURS.ours : COLOURS.rival}"/>`,
    ...(median > longest ? [cut] : []),
    `<text x="${LABEL_WIDTH + length + 6}" y="${y + 11}">${show(median, unit)}</text>`,
  ];
}

function panel({ title, unit, moreIsBetter, figures }, index) {
  const medians = Object.values(figures)
    .map(({ median }) => median)
    .sort((a, b) => a - b);
  const room = moreIsBetter ? Infinity : MAX_SPREAD * medians[Math.floor(medians.length / 2)];
  const longest = Math.min(medians.at(-1), room);
  const x = MARGIN + (index % COLUMNS) * PANEL_WIDTH;
  const y = MARGIN + Math.floor(index / COLUMNS) * PANEL_HEIGHT;
  return [
    `<g transform="translate(${x} ${y})">`,
    `<text y="14" font-size="14" font-weight="bold">${title}</text>`,
    `<text y="31" fill="${COLOURS.faint}">${moreIsBetter ? "Longer" : "Shorter"} is better</text>`,
    ...Object.entries(figures).flatMap(([name, { median }], line) =>
      bar(name, median, unit, longest, 42 + line * LINE_HEIGHT),
    ),
    "</g>",
  ];
}

export function drawChart(rows) {
  const width = COLUMNS * PANEL_WIDTH + MARGIN;
  const height = Math.ceil(rows.length / COLUMNS) * PANEL_HEIGHT + 2 * MARGIN;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="${COLOURS.ink}">`,
    "<title>workcell beside other sandboxes</title>",
    `<rect x="0.5" y="0.5" width="${width - 1}" height="${height - 1}" rx="6" fill="${COLOURS.paper}" stroke="${COLOURS.edge}"/>`,
    ...rows.flatMap(panel),
    `<text x="${MARGIN}" y="${height - 12}" fill="${COLOURS.faint}">Medians. A bar with a gap is cut short.</text>`,
    "</svg>\n",
  ].join("\n");
}
