// The application that crash.test.js kills. It starts or takes up each run, and prints a line for all that it does or sees.
const { readFileSync, writeSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const { Workspace, WorkerJavaScriptBackend, unsafeToRepeat } = require("workcell");

const TIMEOUT_MS = 170_000;

/** Each time a function is called, it answers with a token of its own. */
function backendOptions(report, ask) {
  let count = 0;
  const perform = (kind, args, callId) => {
    const token = `${args.name}@${process.pid}.${++count}`;
    report({ kind, args, callId, token });
    return token;
  };
  const host = {
    plain: ([args], { callId }) => perform("plain", args, callId),
    slow: ([args], { callId }) => sleep(count % 9, perform("slow", args, callId)),
    failing: ([args], { callId }) => Promise.reject(new Error(perform("failing", args, callId))),
    unsafe: unsafeToRepeat(([args], { callId }) => perform("unsafe", args, callId)),
    async ask([args], context) {
      const token = perform("ask", args, context.callId);
      return (await ask(context, args.name)) === `yes to ${args.name}` ? token : "another call's answer";
    },
  };
  const fetch = ({ url }) => {
    const args = JSON.parse(decodeURIComponent(new URL(url).search.slice(1)));
    return new Response(perform("fetch", args).padEnd(count % 2 ? 3000 : 0));
  };
  return {
    modules: { "ws:host": host },
    egress: { mode: "http-gateway", gateway: { fetch } },
    defaultTimeoutMs: TIMEOUT_MS,
  };
}

async function main({ storage, isolation, guests }) {
  const report = (entry) => writeSync(1, `${JSON.stringify(entry)}\n`);
  const answer = ({ id, callId, payload }) => runtime.respond(id, callId, `yes to ${payload}`);
  const backend = new WorkerJavaScriptBackend({
    ...backendOptions(report, (context, name) => context.interrupt(name)),
    isolation,
    onInterrupt: "replay",
    async onWait(call) {
      report({ waits: call.callId });
      await sleep(call.since % 20);
      await answer(call).catch(unless("ENOTWAITING"));
    },
  });
  const workspace = new Workspace({ storage, backends: [backend] });
  const { runtime } = workspace;
  const follow = async ({ id, source, commit }) => {
    const handle =
      (await runtime.getExec(id, { encoding: "utf8" }).catch(unless("ENOENT"))) ??
      (await runtime.exec(source, { id, commit, encoding: "utf8" }));
    for await (const event of handle) report({ event });
  };
  report({ opened: true });
  for (const call of await runtime.pending()) await answer(call).catch(unless("ENOTWAITING"));
  await Promise.all(guests.map(follow));
  await workspace.close();
  report({ closed: true });
}

const unless = (code) => (error) => (error.code === code ? undefined : Promise.reject(error));

if (require.main === module) main(JSON.parse(readFileSync(process.argv[2], "utf8")));

module.exports = { backendOptions };
