// What a model is shown of a run, and how it gets the rest.
const { createAITools } = require("workcell/tools/ai-sdk");
const { createPiTools } = require("workcell/tools/pi-ai");
const { backendOf } = require("../support/guest.js");
const { scriptedBackend, workspaceOpener } = require("../support/scripted-backend.js");

const open = workspaceOpener();
const savedIn = (text) => /Full output: (\S+\.log)\]/.exec(text)[1];

function caller(workspace, options) {
  const { execute } = createPiTools({ workspace, ...options });
  return async (name, input) => {
    const { content, ...rest } = await execute({ id: "1", name, arguments: input });
    return { text: content[0].text, ...rest };
  };
}

test.each([
  [
    "a large value",
    'export default () => Array.from({ length: 20000 }, (_, id) => ({ id, name: "a,\\"" + id }))',
  ],
  ["a long string", 'export default () => "é".repeat(200000) + "19999"'],
  ["control characters", 'process.stdout.write("19999" + "\\0".repeat(60000))'],
  ["a long message", 'throw new Error("x".repeat(900000) + 19999)'],
])("%s is cut, and a set with a root finds the rest", async (_, command) => {
  const workspace = open({ backends: [backendOf()] });
  const { text } = await caller(workspace, { root: "/workspace" })("exec", { command });
  expect(Buffer.byteLength(text)).toBeLessThan(90_000);
  // Applications build a new set for each request.
  const call = caller(workspace, { root: "/workspace" });
  const path = savedIn(text);
  expect(await workspace.fs.readFile(path, "utf8")).toContain("19999");
  expect((await call("read", { path })).isError).toBe(false);
  expect((await call("grep", { path, query: "19999" })).isError).toBe(false);
});

test("the application still gets the source and the whole value, and the saved one is the same", async () => {
  const workspace = open({ backends: [backendOf()] });
  const command = `export default () => Array(30000).fill({ 'a,"': "\\\\," }) // my source`;
  const { text, details } = await caller(workspace)("exec", { command });
  expect(text).not.toContain("my source");
  expect([details.command, details.result.length]).toEqual([command, 30000]);
  expect(JSON.parse(await workspace.fs.readFile(savedIn(text), "utf8"))).toEqual(details.result);
});

test("a root opens only the output that exec names, whatever ids a backend gives", async () => {
  const workspace = open({ backends: [scriptedBackend((run) => run.stdout("line\n".repeat(3000)).exit())] });
  const call = caller(workspace, { root: "/workspace" });
  const path = savedIn((await call("exec", { command: "" })).text);
  expect((await call("read", { path, limit: 1 })).details.content).toBe("line");
  const { truncated } = await (await workspace.runtime.exec("", { id: "build" })).result();
  for (const [name, input] of [
    ["read", { path: truncated.stdout.path }],
    ["ls", { path: "/.computer/output" }],
    ["grep", { path: "/.computer/output", query: "line" }],
    ["write", { path, content: "" }],
  ]) {
    expect(await call(name, input)).toMatchObject({
      isError: true,
      text: expect.stringContaining("outside"),
    });
  }
});

test.each([
  [
    { input: '{"n":1}', env: '{"A":"a"}' },
    { input: { n: 1 }, env: { A: "a" } },
  ],
  [{ env: { PORT: 80, CI: true } }, { env: { PORT: "80", CI: "true" } }],
  [{ input: null, env: null, cwd: null }, {}],
  [{ input: "", env: "null", cwd: "" }, {}],
])("the schema itself understands %j", (given, meant) => {
  const { inputSchema } = createAITools({ workspace: open({ backends: [backendOf()] }) }).exec;
  expect(inputSchema.parse({ command: "", ...given })).toEqual({ command: "", ...meant });
});
