// Servers on loopback, each of which is closed after its test.
const http = require("node:http");
const { once } = require("node:events");
const { main, open, returned } = require("./guest.js");

const started = [];

afterEach(() => {
  for (const { server, sockets } of started.splice(0)) {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
});

/** Starts any TCP server. `sockets` holds every connection that it has accepted. */
async function listen(server) {
  const sockets = [];
  server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
  started.push({ server, sockets });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return { server, sockets, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}

/** Answers with the request as JSON, or with a redirect for `?status=302&to=<location>`. */
async function echo(request, response) {
  const body = Buffer.concat(await request.toArray().catch(() => [])).toString();
  const query = new URLSearchParams(request.url.split("?").slice(1).join("?"));
  if (query.has("to"))
    return response.writeHead(Number(query.get("status")), { location: query.get("to") }).end("moved");
  response.end(JSON.stringify({ method: request.method, path: request.url, headers: request.headers, body }));
}

function serve(handler = echo) {
  return listen(http.createServer(handler));
}

const OUTCOME = `const outcome = (promise) => promise.then(() => "resolved", (error) =>
  ({ name: error.name, message: error.message, code: error.code, cause: error.cause?.code ?? error.cause?.message }));`;

/** What a function body returns. It has `outcome(promise)`, which describes a rejection. */
function guest(backendOptions, body, input, execOptions) {
  return returned(open(backendOptions), main(body, OUTCOME), { input, ...execOptions });
}

/** Backend options that admit these servers and no other. */
function direct(...servers) {
  return { egress: { mode: "direct", allow: servers.map((server) => server.host) } };
}

/** Resolves once a connection or a response has closed. */
function closed(stream) {
  return stream.closed ? Promise.resolve() : new Promise((resolve) => stream.once("close", resolve));
}

module.exports = { closed, direct, echo, guest, listen, serve };
