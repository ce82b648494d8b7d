// Tools for tests of connectMcpServer, served by the official package. Run as a program, it serves them over stdio.
const { Server } = require("@modelcontextprotocol/server");

const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const tool = (name, rest) => ({ name, inputSchema: { type: "object" }, ...rest });
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const BASIC = ["answer", "change", "hang", "slow", "vanish", "seen", "refuse"];
const PAGE = 3;

/** What the connections of one server share. `changed` and `vanish` are for whoever serves it to set. */
function stateOf(extra = []) {
  return { extra, seen: [], changed() {}, vanish() {} };
}

function serverOf(state) {
  const server = new Server(
    { name: "test", version: "1" },
    { capabilities: { tools: { listChanged: true } } },
  );
  server.setRequestHandler("tools/list", ({ params }) => {
    const all = [...(state.isBare ? [] : BASIC.map((name) => tool(name))), ...state.extra];
    const from = Number(params?.cursor ?? 0);
    const nextCursor = from + PAGE < all.length ? String(from + PAGE) : state.loopsTo;
    return { tools: all.slice(from, from + PAGE), nextCursor };
  });
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    const { name, arguments: input } = params;
    if (name === "seen") return text({ seen: state.seen, pid: process.pid, env: process.env });
    state.seen.push(name);
    if (name === "answer") return input;
    if (name === "refuse") throw new Error(input.message);
    if (name === "change") {
      state.extra = input.names.map((name) => tool(name));
      await state.changed(server);
    }
    for (let progress = 0; name === "slow" && progress < input.steps; progress++) {
      await pause(input.ms);
      const { progressToken } = mcpReq._meta;
      await mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress } });
    }
    if (name === "vanish") await pause(50).then(state.vanish);
    if (name === "hang" || name === "vanish" || input.hangs) {
      await new Promise((resolve) => mcpReq.signal.addEventListener("abort", resolve));
      state.seen.push("cancelled");
    }
    return text({ name });
  });
  return server;
}

if (require.main === module) {
  const state = stateOf();
  state.changed = (server) => server.sendToolListChanged();
  state.vanish = () => process.exit(1);
  // More than a pipe holds.
  process.stderr.write("noise\n".repeat(50_000), () => {
    require("@modelcontextprotocol/server/stdio").serveStdio(() => serverOf(state), {
      legacy: process.argv[2],
    });
  });
}

module.exports = { BASIC, serverOf, stateOf, tool };
