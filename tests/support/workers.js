// Runs guests that start workers.
const { main, openWith, returned, run } = require("./guest.js");

/** Every module here has these, on its first line. */
const TOOLS = `
  const start = (options, url = "./worker.js") => new Worker(url, options);
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const event = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
  const describe = (error) => ({ name: error.name, message: error.message, code: error.code });
  const attempt = async (action) => { try { await action(); return "ok"; } catch (error) { return describe(error); } };
  const take = (target, count) => new Promise((resolve, reject) => {
    const all = [];
    target.onmessage = ({ data }) => all.push(data) === count && resolve(all);
    if (target instanceof Worker) target.onerror = ({ error }) => reject(error);
  });
  const next = async (target) => (await take(target, 1))[0];
  const failure = (worker) => new Promise((resolve, reject) => {
    worker.onerror = (event) => { event.preventDefault(); resolve(event); };
    worker.onmessage = ({ data }) => reject(new Error("the worker posted " + data));
  });
  const refusal = async (worker) => describe((await failure(worker)).error);
  const cells = (count = 1) => new Int32Array(new SharedArrayBuffer(4 * count));
  const until = async (isMet) => { while (!isMet()) await sleep(2); };
`.replaceAll("\n", "");

const ECHO = "onmessage = ({ data }) => postMessage(data);";

/** A module whose default function has this body, with `fs`, `input` and the tools. */
const parent = (body, imports = "") => main(body, `${imports} ${TOOLS}`);

/** A workspace that may start workers. A lone source is `worker.js`. Each script begins on its second line. */
function openWithWorkers(sources, { permissions = [], ...backendOptions } = {}) {
  const files = Object.entries(typeof sources === "string" ? { "worker.js": sources } : sources);
  const header = `import fs from "node:fs/promises"; ${TOOLS}\n`;
  const entries = files.map(([name, text]) => [
    name.startsWith("/") ? name : `/workspace/${name}`,
    name.endsWith(".js") ? header + text : text,
  ]);
  return openWith(Object.fromEntries(entries), {
    permissions: ["workers", "imports", ...permissions],
    ...backendOptions,
  });
}

/** What a parent with this body returns. */
async function answer(sources, body, backendOptions, execOptions) {
  return returned(await openWithWorkers(sources, backendOptions), parent(body), execOptions);
}

/** The whole result of its run. */
async function resultOf(sources, body, backendOptions, execOptions) {
  return run(await openWithWorkers(sources, backendOptions), parent(body), execOptions);
}

/** For `toMatchObject`: the refusal for want of a permission. */
const denied = (name) => ({
  name: "NotAllowedError",
  code: "ERR_CAPABILITY_DENIED",
  message: expect.stringContaining(`"${name}"`),
});

module.exports = { answer, denied, ECHO, openWithWorkers, parent, resultOf };
