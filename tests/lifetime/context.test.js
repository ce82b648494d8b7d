const { saidBy } = require("./process.js");

test.concurrent("host functions run in the AsyncLocalStorage context of their own exec", async () => {
  const application = async ({ open, outcome, say }) => {
    const context = new (require("node:async_hooks").AsyncLocalStorage)();
    const read = () => context.getStore() ?? "none";
    const gateway = { fetch: () => new Response(read()) };
    const workspace = context.run("constructor", () =>
      open({ modules: { "ws:host": { read } }, globalOutbound: gateway }),
    );
    const body = `const first = await read();
      await new Promise((done) => setTimeout(done, 20));
      return [first, await read(), await (await fetch("http://gateway.test")).text()].join();`;
    const exec = () => outcome(workspace, body, { imports: `import { read } from "ws:host";` });
    // The first of these also connects the backend, and the others wait for that.
    say(await Promise.all(["a", "b", "c"].map((name) => context.run(name, exec))));
    say(await context.run("later", exec), await exec());
  };
  expect(await saidBy(application)).toEqual([
    ["a,a,a", "b,b,b", "c,c,c"],
    "later,later,later",
    "none,none,none",
  ]);
});
