// One replica of a server. Any number of them can share a database, and each serves every user's workspace.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { WorkerJavaScriptBackend } from "workcell";
import { createCluster } from "workcell/cluster";

// In an agent, a model would have written this.
const PROGRAM = `
  import fs from "node:fs";
  import { approve } from "ws:editor";
  const draft = fs.readFileSync("draft.txt", "utf8");
  console.log(JSON.stringify(draft), (await approve(draft)) ? "is published" : "is not published");
`;

const editor = { approve: ([draft], context) => context.interrupt({ draft }) };

const cluster = await createCluster({
  postgres: process.env.DATABASE_URL,
  schema: "workcell_example",
  workspace: () => ({
    backends: [new WorkerJavaScriptBackend({ onInterrupt: "replay", modules: { "ws:editor": editor } })],
  }),
});

const ROUTES = {
  async "PUT /draft"({ fs }, request) {
    await fs.mkdir("/workspace", { recursive: true });
    await fs.writeFile("/workspace/draft.txt", await text(request));
  },
  "GET /draft": ({ fs }) => fs.readFile("/workspace/draft.txt", "utf8"),
  "POST /publish": async ({ runtime }) => (await runtime.exec(PROGRAM)).cancel(),
  "GET /pending": async ({ runtime }) => JSON.stringify(await runtime.pending()),
  async "POST /approve"({ runtime }) {
    const [call] = await runtime.pending();
    if (!call) throw new Error("Nothing is waiting.");
    await runtime.respond(call.id, call.callId, true);
    return (await (await runtime.getExec(call.id, { encoding: "utf8" })).result()).stdout;
  },
  "DELETE /": (_workspace, _request, user) => cluster.delete(user),
};

async function serve(request) {
  // Any web page can make a browser post to loopback, but not without this header.
  if (request.headers.origin !== undefined) return [403, "Requests from web pages are refused.\n"];
  // A real server takes the id from its own authentication.
  const [, user, path] = /^\/([\w-]{1,64})(\/\w*)$/.exec(request.url) ?? [];
  const route = ROUTES[`${request.method} ${path}`];
  if (!route) return [404, "There is no such route.\n"];
  return [200, await route(cluster.workspace(user), request, user)];
}

const server = createServer(async (request, response) => {
  const [status, body] = await serve(request).catch(({ message }) => [500, `${message}\n`]);
  response.writeHead(status).end(body);
});

server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});

process.once("SIGTERM", () => server.close(() => cluster.close()));
