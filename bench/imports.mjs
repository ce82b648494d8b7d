// What a run pays for its first import of each Node module, and its first use of each group of globals.
import { readdirSync } from "node:fs";
import { isBuiltin } from "node:module";
import { WorkerJavaScriptBackend, Workspace } from "workcell";
import { summarise } from "./lib/statistics.mjs";

const [WARM_UP_ROUNDS, ROUNDS] = [5, 101];
const AIM_MS = 5;
const LIGHT_AIM_MS = 1;
const LIGHT = ["node:path", "node:buffer", "node:events", "node:url"];

const MODULES = readdirSync(new URL("../js/guest/node", import.meta.url), { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => `node:${file.replace(/\.ts$/, "")}`)
  .filter(isBuiltin)
  .sort();

const GLOBALS = {
  AbortController: "new AbortController().abort()",
  Blob: "new Blob(['a'])",
  btoa: "btoa('a')",
  Buffer: "Buffer.from('a')",
  CompressionStream: "new CompressionStream('gzip')",
  "console, text": "console.log('a')",
  "console, an object": "console.log({ a: [new Map()] })",
  "crypto.randomUUID": "crypto.randomUUID()",
  "crypto.subtle": "await crypto.subtle.digest('SHA-256', new Uint8Array(1))",
  DOMException: "new DOMException('a')",
  EventTarget: "new EventTarget().dispatchEvent(new Event('a'))",
  "fetch, refused": "await fetch('https://example.com').catch(() => {})",
  FormData: "new FormData().append('a', 'b')",
  Headers: "new Headers({ a: 'b' })",
  navigator: "navigator.userAgent",
  performance: "performance.now()",
  process: "process.cwd()",
  ReadableStream: "new ReadableStream()",
  Response: "await new Response('a').text()",
  setTimeout: "clearTimeout(setTimeout(() => {}))",
  structuredClone: "structuredClone({})",
  TextEncoder: "new TextEncoder().encode('a')",
  TextEncoderStream: "new TextEncoderStream()",
  URL: "new URL('https://example.com/?a=b').searchParams.get('a')",
};

const rowOf = (name, imports, body) => ({
  name,
  source: `${imports} export default async () => { ${body}; return 1; };`,
  samples: [],
});
const rows = [
  rowOf("an empty run", "", ""),
  ...MODULES.map((name) => rowOf(name, `import "${name}";`, "")),
  ...Object.entries(GLOBALS).map(([name, body]) => rowOf(name, "", body)),
];

// Whole runs are timed from outside, because a guest's own clocks are among the things measured.
const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend({ isolation: "thread" })] });
for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
  for (const { name, source, samples } of rows) {
    const started = performance.now();
    const { value, error } = await (await workspace.runtime.exec(source)).result();
    if (round >= 0) samples.push(performance.now() - started);
    if (value !== 1) throw new Error(`The row "${name}" failed: ${error?.message}`);
  }
}
await workspace.close();

const [empty, ...others] = rows.map(({ name, samples }) => ({ name, ...summarise(samples) }));
console.log(`Median of ${ROUNDS} fresh isolates, less the ${empty.median.toFixed(2)} ms of ${empty.name}`);
for (const { name, median } of others) {
  const cost = median - empty.median;
  const aim = LIGHT.includes(name) ? LIGHT_AIM_MS : AIM_MS;
  const remark = cost < aim ? "" : `  over the aim of ${aim} ms`;
  console.log(`  ${name.padEnd(26)}${cost.toFixed(2).padStart(7)} ms${remark}`);
}
