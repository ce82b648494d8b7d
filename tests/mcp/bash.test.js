const { outputOf, startBare } = require("../support/mcp.js");

const toolsOf = async (server) => (await server.request("tools/list")).result.tools;

test("bash shares the files and the flags, and exec takes no backend", async () => {
  const server = await startBare(["--env", "WHO=me"]);
  await server.call("write", { path: "a.txt", content: "one\ntwo\n" });
  const command = 'grep -c o a.txt; node -p "process.env.WHO"';
  expect(outputOf(await server.call("bash", { command }))).toMatchObject({ exitCode: 0, stdout: "2\nme\n" });
  expect(outputOf(await server.call("bash", { command: "false" }), true)).toMatchObject({ exitCode: 1 });
  const tools = Object.fromEntries((await toolsOf(server)).map((tool) => [tool.name, tool]));
  expect(Object.keys(tools.exec.inputSchema.properties)).toEqual(["command", "cwd", "env", "input"]);
  expect(tools.bash.description).toMatch(/\bgit\b.*\bnode\b/);
});

test("--read-only holds for bash, and --no-shell leaves it out", async () => {
  const reading = await startBare(["--read-only"]);
  expect(outputOf(await reading.call("bash", { command: "touch a" }), true).stderr).toMatch(/Read-only/);
  const server = await startBare(["--no-shell"]);
  expect((await toolsOf(server)).map(({ name }) => name)).not.toContain("bash");
  const command = 'require("child_process").execSync("true")';
  expect(outputOf(await server.call("exec", { command }), true).stderr).toMatch(/no shell/);
});
