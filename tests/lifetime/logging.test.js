const { ending } = require("./process.js");

/** Passes secrets through every way in and out of a run. */
async function application({ once, open, outcome, say }) {
  const server = require("node:http").createServer((_, response) => response.end("secret-body"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${server.address().port}`;
  const workspace = open({
    modules: { "ws:host": { echo: (args) => args } },
    egress: { mode: "direct", allow: [host] },
  });
  const body = `await fs.writeFile("a", "secret-file");
    console.log(await echo(process.env.TOKEN, await fs.readFile("a", "utf8"), input));
    const request = { method: "POST", body: "secret-upload", headers: { authorization: "Bearer secret-token" } };
    await (await fetch("http://${host}/?key=secret-query", request)).text();
    throw new Error("secret-error");`;
  const imports = `import { echo } from "ws:host";`;
  const options = {
    id: "job-1",
    imports,
    env: { TOKEN: "secret-env" },
    input: "secret-input",
    stdin: "secret-stdin",
  };
  say(await outcome(workspace, body, options));
  await workspace.runtime.exec("secret-source )", { id: "job-2" }).catch(() => say("refused"));
  server.close().closeAllConnections();
}

async function logWith(filter) {
  const { stderr, ...rest } = await ending(application, { env: { WORKCELL_LOG: filter } });
  expect(rest).toEqual({ exit: 0, said: [expect.any(String), "refused"] });
  return stderr;
}

test.concurrent("the fullest log follows each run, and has none of its data", async () => {
  const log = await logWith("trace");
  expect(log).toMatch(/started run="job-1".*call run="job-1" module="ws:host".*finished run="job-1"/s);
  expect(log).toContain('refused run="job-2"');
  expect(log).not.toContain("secret");
});

test.concurrent("the filter selects by level and by crate", async () => {
  const log = await logWith("workcell_gate=debug");
  expect(log).toContain("finished");
  expect(log).not.toMatch(/TRACE|workcell_isolation/);
  // A system that lacks Landlock or seccomp says so at this level.
  expect((await logWith("warn")).replace(/^.*WORKCELL_NO_(LANDLOCK|SECCOMP).*\n/gm, "")).toBe("");
});
