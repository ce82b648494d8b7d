// The application under limits that it has reached. It sets them on itself.
const { saidBy } = require("./process.js");
const { onLinux } = require("../support/linux.js");

const limitedTest = onLinux("it needs prlimit", test.concurrent);

limitedTest("at the thread limit every run ends, with its value or a code", async () => {
  const application = async ({ limit, open, outcome, proc, say, threadsOf, until }) => {
    const workspace = open();
    await outcome(workspace, "");
    const names = () => threadsOf("self").map((thread) => proc(`${thread}/comm`).trim());
    await until(() => names().filter((name) => name === "workcell-work").length <= 1);
    limit("--nproc=1");
    // The limit does not hold for root.
    if (process.getuid() === 0) process.setuid(65534);
    const body = `await fs.writeFile("a", "b"); console.log("c"); return 7;`;
    const attempt = () => outcome(workspace, body).catch((error) => error.code);
    say(...new Set(await Promise.all(Array.from({ length: 20 }, attempt))));
    await workspace.close();
  };
  const said = await saidBy(application);
  expect(said).not.toEqual([]);
  expect([7, "ERR_NO_THREAD"]).toEqual(expect.arrayContaining(said));
});

limitedTest("under a limit on address space, the runs that do not fit are refused", async () => {
  const application = async ({ limit, open, outcome, say }) => {
    limit("--as=6000000000");
    const workspace = open({ maxConcurrentRuns: 40 });
    const handles = await Promise.allSettled(
      Array.from({ length: 40 }, () => workspace.runtime.exec("export default () => new Promise(() => {})")),
    );
    say([...new Set(handles.map(({ reason }) => reason?.code ?? "started"))].sort());
    await workspace.close();
    const attempt = () => outcome(workspace, "return 7;").catch(attempt);
    say(await attempt());
  };
  expect(await saidBy(application)).toEqual([["ERR_NO_ADDRESS_SPACE", "started"], 7]);
});
