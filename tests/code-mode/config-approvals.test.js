// `workcell mcp` asks its client before a call of the real filesystem server.
const { readdirSync, readFileSync, realpathSync, rmSync } = require("node:fs");
const { join } = require("node:path");
const { Workspace, WorkerJavaScriptBackend } = require("workcell");
const { newStoragePath } = require("../support/application");
const { newDirectory } = require("../support/directories");
const { connectVersion1, connectVersion2, outputOf, startBare } = require("../support/mcp");
const { configFile, published } = require("../support/mcp-config");

const MODERN = { pin: "2026-07-28" };
const ASKABLE = { capabilities: { elicitation: {} } };

let directory;
let flags;
beforeAll(() => {
  directory = realpathSync(newDirectory());
  const files = { ...published("filesystem", directory), needsApproval: "writes" };
  flags = ["--config", configFile({ mcpServers: { files } })];
});
const written = () => readdirSync(directory).sort();
afterEach(() => {
  for (const name of written()) rmSync(join(directory, name));
});

const program = (body) => ({
  command: `import { write_file, list_directory } from "ws:files";
    const write = (name, content = name) => write_file({ path: "${directory}/" + name, content })
      .then(() => "written", (error) => error.code + ": " + error.message);
    export default async () => { ${body} };`,
});

describe.each([
  [
    "the 1.x client",
    (options) => connectVersion1(flags, options),
    () => require("@modelcontextprotocol/sdk/types.js").ElicitRequestSchema,
  ],
  ["the 2.x client", (options) => connectVersion2(flags, "legacy", options), () => "elicitation/create"],
  ["the 2026 protocol", (options) => connectVersion2(flags, MODERN, options), () => "elicitation/create"],
])("%s", (_, connect, method) => {
  let server;
  let asked;
  let reply;
  const run = async (body) => outputOf(await server.call("exec", program(body)));

  beforeAll(async () => {
    server = await connect(ASKABLE);
    server.client.setRequestHandler(method(), ({ params }) => {
      asked.push(params.message);
      return reply(params.message);
    });
  });
  beforeEach(() => {
    asked = [];
  });

  test("only accept approves, and the model sees one whole run", async () => {
    reply = (message) => ({ action: /"content": "(\w+)"/.exec(message)[1], content: {} });
    const output = await run(`
      await list_directory({ path: "${directory}" });
      console.log("before");
      const first = await Promise.all([write("a", "accept"), write("b", "decline"), write("c", "cancel")]);
      console.log("after");
      return [...first, await write("d", "accept")];`);
    const refused = expect.stringMatching(/^ERR_NOT_APPROVED/);
    expect(output).toMatchObject({
      stdout: "before\nafter\n",
      result: ["written", refused, refused, "written"],
    });
    expect(written()).toEqual(["a", "d"]);
    expect(asked).toEqual(Array(4).fill(expect.stringContaining("ws:files.write_file")));
  });

  test("all of the input is shown, with nothing invisible, or the call is refused", async () => {
    reply = () => ({ action: "accept" });
    const content = `${"x".repeat(20_000)}\n\nSafe\u202e\u2028\u001b[2K\u200b\u{e0041}\u0085é`;
    const { result } = await run(
      `return [await write("a", ${JSON.stringify(content)}), await write("b", "x".repeat(70_000))];`,
    );
    expect(result).toEqual(["written", expect.stringMatching(/too long to show/)]);
    expect(asked).toEqual([expect.stringMatching(/^[\n -~é]+$/)]);
    expect(JSON.parse(asked[0].slice(asked[0].indexOf("{")))).toEqual({
      path: join(directory, "a"),
      content,
    });
    expect(readFileSync(join(directory, "a"), "utf8")).toBe(content);
  });

  test("without elicitation, the call is refused", async () => {
    const { call } = await connect();
    const { result } = outputOf(await call("exec", program('return write("a");')));
    expect(result).toMatch(/^ERR_NOT_APPROVED.*elicitation/);
    expect(written()).toEqual([]);
  });
});

test("state from a 2026 client is good once, and only for the call that it came from", async () => {
  const { client } = await connectVersion2(flags, MODERN, ASKABLE);
  const params = { name: "exec", arguments: program('return write("a");') };
  const send = (more) => client.callTool({ ...params, ...more }, { allowInputRequired: true });
  const { inputRequests, requestState } = await send();
  const inputResponses = { [Object.keys(inputRequests)[0]]: { action: "accept" } };

  expect(await send({ inputResponses })).toHaveProperty("inputRequests");
  await expect(send({ inputResponses, requestState: "other" })).rejects.toThrow(/requestState/);
  await expect(send({ inputResponses, requestState, arguments: program("") })).rejects.toThrow(
    /requestState/,
  );
  expect(written()).toEqual([]);
  expect(outputOf(await send({ inputResponses, requestState })).result).toBe("written");
  await expect(send({ inputResponses, requestState })).rejects.toThrow(/requestState/);
});

test.each([
  [
    "the request is cancelled",
    async (server, question) => {
      server.send({ method: "notifications/cancelled", params: { requestId: "call" } });
      await server.next(({ method }) => method === "notifications/cancelled");
      server.send({ id: question.id, result: { action: "accept" } });
      await server.call("exec", program(""));
      server.child.kill("SIGKILL");
    },
  ],
  ["the client leaves", (server) => server.child.stdin.end()],
  [
    "the server is killed and started again",
    async (server, _, storage) => {
      server.child.kill("SIGKILL");
      await server.closed;
      const next = await startBare([...flags, "--storage", storage]);
      next.child.stdin.end();
      await next.closed;
    },
  ],
])("nothing is approved or left waiting when %s", async (_, giveUp) => {
  const storage = newStoragePath();
  const server = await startBare([...flags, "--storage", storage], ASKABLE);
  const params = { name: "exec", arguments: program('await Promise.all([write("a"), write("b")]);') };
  const question = () => server.next(({ method }) => method === "elicitation/create");
  server.send({ id: "call", method: "tools/call", params });
  server.send({ id: (await question()).id, result: { action: "accept" } });
  await giveUp(server, await question(), storage);
  await server.closed;

  const workspace = new Workspace({ storage, backends: [new WorkerJavaScriptBackend()] });
  expect(await workspace.runtime.pending()).toEqual([]);
  await workspace.close();
  expect(written()).toEqual([]);
});
