const { Readable } = require("node:stream");
const { WorkerJavaScriptBackend } = require("workcell/backends/worker-javascript");
const { WorkerShellBackend } = require("workcell/backends/worker-shell");
const { createGitClient } = require("workcell/git");
const { createContainerModule } = require("workcell/modules/container");
const { createExecTool } = require("workcell/tools");
const { openShell, script } = require("../support/shell.js");

const run = () => {};

test.each([
  [{ loader: {} }, /loader.*Remove/],
  [{ workspace: {} }, /workspace.*Remove/],
  [{ ctx: {} }, /ctx.*Remove/],
  [{ isolation: "thread" }, /isolation/],
  [{ modules: {} }, /modules/],
  [null, /object/],
  [{ id: "" }, /\bid\b/],
  [{ access: "write" }, /access/],
  [{ egress: { mode: "direct", allow: ["a b"] } }, /egress.allow/],
  [{ maxMemoryMb: 0 }, /maxMemoryMb/],
  [{ defaultTimeoutMs: 2, maxTimeoutMs: 1 }, /defaultTimeoutMs/],
  [{ javascript: true }, /javascript/],
  [{ git: true }, /git/],
  [{ git: { network: true } }, /network/],
  [{ git: { allowNetwork: "yes" } }, /allowNetwork/],
  [{ commands: [] }, /commands/],
  [{ commands: { a: run } }, /commands\.a/],
  [{ commands: { a: { run, description: 1 } } }, /description/],
  [{ commands: { "a/b": { run } } }, /a\/b/],
  [{ commands: { cd: { run } } }, /"cd"/],
  [{ commands: { while: { run } } }, /"while"/],
])("%j is refused", (options, message) => {
  expect(() => new WorkerShellBackend(options)).toThrow(message);
});

test("the description lists the commands that are present", async () => {
  const commands = { ticket: { description: "ticket <id>: prints a ticket", run }, bare: { run } };
  const workspace = openShell(
    { commands, egress: { mode: "direct", allow: [] } },
    { git: createGitClient(), backends: [new WorkerJavaScriptBackend()] },
  );
  const { description } = workspace.runtime.backends()[0];
  expect(description).toContain("only files last");
  expect(description).toContain(commands.ticket.description);
  expect(Buffer.byteLength(description.replace(commands.ticket.description, ""))).toBeLessThanOrEqual(1500);
  const listed = /all the commands: (.*)\./.exec(description)[1];
  expect(listed.split(" ")).toEqual(expect.arrayContaining(["bare", "curl", "git", "grep", "ticket"]));
  const missing = await script(
    workspace,
    `for name in ${listed}; do command -v $name > /dev/null || echo $name; done`,
  );
  expect(missing).toMatchObject({ stdout: "", stderr: "" });
  expect(new WorkerShellBackend().description).not.toMatch(/\b(curl|git|node)\b/);
});

test("the exec tool offers it", async () => {
  const workspace = openShell({}, { backends: [new WorkerJavaScriptBackend()] });
  const tool = createExecTool({ workspace });
  expect(tool.description).toContain(workspace.runtime.backends()[0].description.split("\n")[0]);
  const answer = await tool.execute({ command: "echo hi | tr a-z A-Z", backend: "worker-shell" }, {});
  const last = answer[Symbol.asyncIterator] ? (await Readable.from(answer).toArray()).at(-1) : answer;
  expect(last).toMatchObject({ exitCode: 0, stdout: "HI\n" });
});

test("ws:container accepts its id", async () => {
  const modules = { "ws:container": createContainerModule({ backend: "worker-shell" }) };
  const workspace = openShell({}, { backends: [new WorkerJavaScriptBackend({ id: "js", modules })] });
  const source = `import { exec } from "ws:container";
    export default () => exec("cat > f; echo $A; exit 3", { stdin: "in", env: { A: "a" } }).catch(({ code }) => code);`;
  const call = async (on, options) => (await script(on, source, { backend: "js", ...options })).value;
  expect(await call(workspace, { commit: "on-success" })).toBe("ENOTSUP");
  const fork = await workspace.fork();
  expect(await call(fork)).toMatchObject({ exitCode: 3, stdout: "a\n" });
  expect(await fork.fs.readFile("/workspace/f", "utf8")).toBe("in");
  await fork.close();
  await expect(workspace.fs.stat("/workspace/f")).rejects.toMatchObject({ code: "ENOENT" });
  expect(await call(workspace)).toMatchObject({ exitCode: 3, sync: { status: "complete" } });
});
