// A workspace whose `pay` needs approval, and whose `ask` waits for the application.
const { Workspace, WorkerJavaScriptBackend } = require("workcell");

function openShop({ storage, paid = [], ...options } = {}) {
  async function pay([input], context) {
    const { approved } = await context.interrupt({ type: "approval", name: "pay", input });
    return approved && paid.push(input);
  }
  const modules = { "ws:shop": { pay, ask: (_, context) => context.interrupt({ secret: "hidden" }) } };
  const isolation = process.env.WORKCELL_TEST_ISOLATION || undefined;
  const backend = (id) =>
    new WorkerJavaScriptBackend({ id, isolation, onInterrupt: "replay", modules, ...options });
  return { workspace: new Workspace({ storage, backends: [backend("js"), backend("other")] }), paid };
}

const program = (body) => ({ backend: "js", command: `import { ask, pay } from "ws:shop"; ${body}` });

module.exports = { openShop, program };
