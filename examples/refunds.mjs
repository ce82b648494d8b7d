// A refund is a run that waits for approval. The server can be stopped or killed meanwhile.
import { createServer } from "node:http";
import { WorkerJavaScriptBackend, Workspace } from "workcell";

// In an agent, a model would have written this.
const PROGRAM = `
  import { refund } from "ws:shop";
  const [order] = process.argv.slice(2);
  console.log("Asking about", order);
  console.log(order, "is", await refund(order));
`;

const shop = {
  // It is called again once there is an answer, so nothing with an effect comes before `interrupt`.
  async refund([order], context) {
    if ((await context.interrupt({ order })) !== "approve") return "declined";
    // A crash here repeats the call with the same id. A payment service takes that as its idempotency key.
    console.log(`Paid ${order} with the key ${context.callId}`);
    return "refunded";
  },
};

const workspace = new Workspace({
  storage: process.argv[2] ?? "shop.db",
  backends: [new WorkerJavaScriptBackend({ onInterrupt: "replay", modules: { "ws:shop": shop } })],
});
const { runtime } = workspace;
await runtime.recover();

async function serve({ method, url, headers }) {
  // Any web page can make a browser post to loopback, but not without this header.
  if (headers.origin !== undefined) return [403, "Requests from web pages are refused.\n"];
  if (method === "GET" && url === "/pending") return [200, `${JSON.stringify(await runtime.pending())}\n`];
  const [, order, verdict] = /^\/refunds\/(\w{1,64})(?:\/(approve|decline))?$/.exec(url) ?? [];
  if (method !== "POST" || !order) return [404, "POST to /refunds/<order>.\n"];

  if (!verdict) {
    // The order is the run's id, so a second request is refused for as long as the run's record is kept.
    await (await runtime.exec(PROGRAM, { id: order, args: [order] })).cancel();
    return [202, `${order} waits for approval.\n`];
  }
  const call = (await runtime.pending()).find(({ id }) => id === order);
  if (!call) return [404, `${order} is not waiting.\n`];
  await runtime.respond(call.id, call.callId, verdict);
  const { exitCode, stdout, stderr } = await (await runtime.getExec(order, { encoding: "utf8" })).result();
  return [exitCode === 0 ? 200 : 500, stdout + stderr];
}

const CONFLICTS = ["EEXEC_BUSY", "EEXEC_EXISTS", "ENOTWAITING"];

const server = createServer(async (request, response) => {
  const failure = ({ code, message }) => [CONFLICTS.includes(code) ? 409 : 500, `${message}\n`];
  const [status, text] = await serve(request).catch(failure);
  response.writeHead(status).end(text);
});

server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});

process.once("SIGTERM", () => server.close(() => workspace.close()));
