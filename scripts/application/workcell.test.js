// An application's own test, which `test-install.mjs` runs with Jest's default configuration.
const { WorkerJavaScriptBackend, Workspace } = require("workcell");

describe.each(["thread", "process"])("%s isolation", (isolation) => {
  let workspace;

  beforeEach(() => {
    const modules = { "ws:math": { double: ([n]) => n * 2 } };
    const backends = [new WorkerJavaScriptBackend({ isolation, modules })];
    workspace = new Workspace({ storage: ":memory:", backends });
  });

  afterEach(() => workspace.close());

  test("a guest calls the host, writes a file and returns a value", async () => {
    const run = await workspace.runtime.exec(
      `import fs from "node:fs/promises";
       import { double } from "ws:math";
       export default async (n) => {
         await fs.writeFile("/workspace/note.txt", "written");
         return { doubled: [await double(n)] };
       };`,
      { input: 21 },
    );
    expect((await run.result()).value).toStrictEqual({ doubled: [42] });
    expect(await workspace.fs.readFile("/workspace/note.txt", "utf8")).toBe("written");
  });

  test("a guest that never yields is stopped", async () => {
    const run = await workspace.runtime.exec("export default () => { for (;;); };", { timeoutMs: 100 });
    expect((await run.result()).status).toBe("failed");
  });
});
