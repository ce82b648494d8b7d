// Starts `workcell mcp`, under an official client or on bare pipes.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { createInterface } = require("node:readline");
const { BIN } = require("./command-line.js");

const IDENTITY = { name: "tests", version: "1.0.0" };
const cleanups = [];

afterAll(() => Promise.all(cleanups.map((cleanup) => cleanup())));

async function connect(client, Transport, flags) {
  cleanups.push(() => client.close());
  await client.connect(new Transport({ command: process.execPath, args: [BIN, "mcp", ...flags] }));
  return client;
}

async function connectVersion1(flags = [], options = {}) {
  const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
  const client = await connect(new Client(IDENTITY, options), StdioClientTransport, flags);
  const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);
  return { client, call };
}

async function connectVersion2(flags = [], mode = "legacy", options = {}) {
  const { Client } = require("@modelcontextprotocol/client");
  const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");
  const client = await connect(
    new Client(IDENTITY, { ...options, versionNegotiation: { mode } }),
    StdioClientTransport,
    flags,
  );
  const call = (name, input, options) => client.callTool({ name, arguments: input }, options);
  return { client, call };
}

/** A server past its handshake. `lines` is all that it has written to stdout. */
async function startBare(
  flags = [],
  { bin = BIN, protocolVersion = "2025-06-18", capabilities = {}, ...options } = {},
) {
  const child = spawn(process.execPath, [bin, "mcp", ...flags], options);
  const server = { child, lines: [], stderr: "", closed: once(child, "close") };
  cleanups.push(() => child.kill() && server.closed);
  child.stderr.on("data", (chunk) => (server.stderr += chunk));
  const output = createInterface({ input: child.stdout }).on("line", (line) => server.lines.push(line));
  output.setMaxListeners(0);

  let lastId = 0;
  server.send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  server.next = (matches) =>
    new Promise((resolve, reject) => {
      output.on("line", (line) => matches(JSON.parse(line)) && resolve(JSON.parse(line)));
      server.closed.then(() => reject(new Error(`The server ended: ${server.stderr}`)));
    });
  server.request = (method, params) => {
    const id = ++lastId;
    server.send({ id, method, params });
    return server.next((message) => message.id === id);
  };
  server.call = async (name, input) =>
    (await server.request("tools/call", { name, arguments: input })).result;

  server.greeting = (
    await server.request("initialize", { protocolVersion, capabilities, clientInfo: IDENTITY })
  ).result;
  server.send({ method: "notifications/initialized" });
  return server;
}

/** The raw output in a result. */
function outputOf(result, isError = false) {
  expect(result).toMatchObject({ isError, content: [{ type: "text" }] });
  return JSON.parse(result.content[0].text);
}

module.exports = { BIN, connectVersion1, connectVersion2, outputOf, startBare };
