// Runs that move a lot: source, values and output. Answers are checked once the clock has stopped.
import assert from "node:assert/strict";
import { timed, times } from "./sampling.mjs";

const LIBRARY_BYTES = 500_000;
const RECORDS_IN_A_MIB = 8192;
const LINES = 100_000;

const IMPORTER = `import { step7 } from "library"; export default ({ n }) => step7([n, -1]).total;`;

/** About 128 bytes as JSON. Its source also runs in the guest. */
const recordOf = (id) => ({ id, open: id % 2 === 0, text: String(id).padEnd(93, ".") });
const weigh = (records) => records.reduce((sum, { id, open, text }) => sum + id + open + text.length, 0);

const PRINTER = "({ lines }) => { for (let n = 0; n < lines; n++) console.log('line', n); }";

// The least that can stand in for a console: it formats nothing, and hands over its text at the end.
const PRINTER_WITH_CONSOLE = `
  const printed = [];
  const console = { log: (...parts) => printed.push(parts.join(" ") + "\\n") };
  export default (input) => ((${PRINTER})(input), printed.join(""));`;

let editions = 0;

/** Each call gives a text that no cache has seen. */
function newLibrary() {
  let text = `// Edition ${editions++}\n`;
  for (let step = 0; text.length < LIBRARY_BYTES; step++) {
    text += `export function step${step}(values) {
  const kept = values.filter((value) => typeof value === "number" && value >= 0);
  let total = ${step};
  for (const value of kept) total += value;
  if (!Number.isFinite(total)) throw new RangeError("Step ${step} overflowed after " + kept.length);
  return { name: "step ${step}", count: kept.length, total };
}\n`;
  }
  return text;
}

/** Opening is timed too, since a sandbox may read its modules then. */
export async function firstImport({ open }) {
  const library = newLibrary();
  const { ms, value: sandbox } = await timed(async () => {
    const opened = open({ library });
    assert.equal(await opened.run(IMPORTER, { n: 1 }), 8);
    return opened;
  });
  await sandbox.close?.();
  return [ms];
}

export async function valueIn({ sandbox }) {
  const records = times(RECORDS_IN_A_MIB, recordOf);
  const { ms, value } = await timed(() => sandbox.run(`export default ${weigh};`, records));
  assert.equal(value, weigh(records));
  return [ms];
}

export async function valueOut({ sandbox }) {
  const count = RECORDS_IN_A_MIB;
  const source = `export default ({ count }) => (${times})(count, ${recordOf});`;
  const { ms, value } = await timed(() => sandbox.run(source, { count }));
  assert.ok(JSON.stringify(value) === JSON.stringify(times(count, recordOf)), "The value came back changed.");
  return [ms];
}

export async function consoleLines({ sandbox }) {
  const input = { lines: LINES };
  const { ms, value } = await timed(() =>
    sandbox.output
      ? sandbox.output(`export default ${PRINTER};`, input)
      : sandbox.run(PRINTER_WITH_CONSOLE, input),
  );
  const expected = times(input.lines, (n) => `line ${n}\n`).join("");
  assert.ok(Buffer.from(value).toString() === expected, "The output came back changed.");
  return [ms];
}
