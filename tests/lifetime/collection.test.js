const { newStoragePath } = require("../support/application.js");
const { saidBy } = require("./process.js");
const { onLinux } = require("../support/linux.js");

const flags = ["--expose-gc"];

test.concurrent("a dropped workspace is collected, which frees its storage file", async () => {
  const application = async ({ open, outcome, say, until }, storage) => {
    await (async () => {
      // The host function refers back to the workspace, which a strong handle in the addon would keep.
      const workspace = open(
        { modules: { "ws:host": { id: () => workspace.sessionId } } },
        { storage, now: () => 1 },
      );
      await outcome(workspace, `await fs.writeFile("a", "kept" + await id());`, {
        imports: `import { id } from "ws:host";`,
      });
    })();
    let next;
    await until(() => {
      gc();
      try {
        next = open({}, { storage });
      } catch (error) {
        if (error.code !== "EBUSY") throw error;
      }
      return next;
    });
    say(await next.fs.readFile("/workspace/a", "utf8"));
  };
  expect(await saidBy(application, { flags, data: newStoragePath() })).toEqual(["kept"]);
});

test.concurrent("a run whose workspace and handle are dropped goes on to its end", async () => {
  const application = async ({ open, say }) => {
    const source = `import fs from "node:fs/promises"; import { report } from "ws:host";
      export default async () => {
        await new Promise((done) => setTimeout(done, 500));
        await fs.writeFile("a", "written");
        await report(await fs.readFile("a", "utf8"));
      };`;
    open({ modules: { "ws:host": { report: ([text]) => say(text) } } }).runtime.exec(source);
    setInterval(gc, 50).unref();
  };
  expect(await saidBy(application, { flags })).toEqual(["written"]);
});

onLinux("it reads /proc", test.concurrent)("idle workspaces hold no thread and no helper", async () => {
  const application = async ({ children, open, outcome, proc, say, threadsOf, until }) => {
    const names = () => threadsOf("self").map((thread) => proc(`${thread}/comm`).trim());
    const ours = () => names().filter((name) => name.startsWith("workcell"));
    const workspaces = Array.from({ length: 12 }, () => open());
    await Promise.all(workspaces.map((workspace) => outcome(workspace, "await fs.readdir('.');")));
    say(ours().length > 2);
    await until(() => ours().length === 2 && children().length === 0);
    say(ours().sort(), await outcome(workspaces[0], "return 7;"));
  };
  expect(await saidBy(application)).toEqual([true, ["workcell-clock", "workcell-work"], 7]);
});
