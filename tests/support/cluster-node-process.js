// One node, which runs the functions that cluster-nodes.js sends it.
const { AsyncLocalStorage } = require("node:async_hooks");
const { appendFileSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const workcell = require("workcell");
const { createCluster } = require("workcell/cluster");

const PRELUDE = 'import fs from "node:fs"; import { note, stall, ask, ambient } from "ws:host";';

const compile = (source) => new Function("require", `return ${source}`)(require);

/** A JavaScript backend whose host calls are logged. */
function defaultWorkspace(id, { name: node, log, ambient, stalls }) {
  const functions = {
    note: () => node,
    /** Answers only on another node than the one named, or when the test has it. */
    stall: ([where], { signal }) =>
      new Promise((resolve, reject) => {
        if (where !== node) return resolve(node);
        signal.addEventListener("abort", () => reject(signal.reason));
        stalls.push({ resolve, signal });
      }),
    ask: ([payload], call) => call.interrupt(payload),
    ambient: () => ambient.getStore() ?? null,
  };
  const logged = Object.entries(functions).map(([name, serve]) => [
    name,
    (args, call) => {
      appendFileSync(log, `${JSON.stringify({ node, id, name, args, callId: call.callId })}\n`);
      return serve(args, call);
    },
  ]);
  const backend = new workcell.WorkerJavaScriptBackend({
    isolation: process.env.WORKCELL_TEST_ISOLATION,
    defaultTimeoutMs: 170_000,
    maxHostCallMs: 170_000,
    modules: { "ws:host": Object.fromEntries(logged) },
  });
  return { backends: [backend] };
}

const context = {
  workcell,
  sleep,
  /** For what a test keeps between its functions. */
  state: {},
  stalls: [],
  ambient: new AsyncLocalStorage(),
  /** Starts a run of this function body, which has `fs` and the host functions. */
  exec: (id, body, options) =>
    context.cluster.workspace(id).runtime.exec(`${PRELUDE} export default async () => { ${body} };`, options),
  async join(options, { name, log, workspace }) {
    const optionsOf = workspace ? compile(workspace) : defaultWorkspace;
    Object.assign(context, { name, log });
    context.cluster = await createCluster({ ...options, workspace: (id) => optionsOf(id, context) });
  },
};

process.on("message", async ({ id, source, args }) => {
  try {
    process.send({ id, value: JSON.stringify(await compile(source)(context, ...args)) });
  } catch (error) {
    process.send({ id, error: { name: error.name, code: error.code, message: error.message } });
  }
});

// A node whose test has died must not stay. One that was closed has to end by itself, well before this.
process.on("disconnect", () => setTimeout(() => process.exit(70), 20_000).unref());
