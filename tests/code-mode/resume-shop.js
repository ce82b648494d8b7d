// A workspace whose `pay` needs approval, and whose `ask` waits for the application.
const { defineFunction, Workspace, WorkerJavaScriptBackend } = require("workcell");

function openShop({ storage, paid = [], ...options } = {}) {
  const execute = (input) => paid.push(input);
  const pay = defineFunction({ description: "Pays.", input: {}, needsApproval: true, execute });
  const modules = { "ws:shop": { pay, ask: (_, context) => context.interrupt({ secret: "hidden" }) } };
  const isolation = process.env.WORKCELL_TEST_ISOLATION || undefined;
  const backend = (id) =>
    new WorkerJavaScriptBackend({ id, isolation, onInterrupt: "replay", modules, ...options });
  return { workspace: new Workspace({ storage, backends: [backend("js"), backend("other")] }), paid };
}

const program = (body) => ({ backend: "js", command: `import { ask, pay } from "ws:shop"; ${body}` });

module.exports = { openShop, program };
