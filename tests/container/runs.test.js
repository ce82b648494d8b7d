const { describeForEachUser } = require("../support/container-users");

describeForEachUser("a container's runs", (user) => {
  test("can be replayed, resumed, tailed and disposed of", async () => {
    const outcome = await user.run(async ({ workspace: { runtime }, ready, sh, failure }) => {
      const read = async (handle) => {
        const events = [];
        for await (const { seq, value, code } of handle) events.push([seq, value ?? code]);
        return events;
      };
      const get = (resume) => runtime.getExec("a", { encoding: "utf8", resume });
      await ready("echo one; until [ -e go ]; do sleep 0.01; done; echo two", { id: "a" });
      const tail = await get("tail");
      const refusals = [await failure(sh("true", { id: "a" })), await failure(runtime.disposeExec("a"))];
      await sh("touch go");
      const events = [await read(tail)];
      for (const resume of ["full", 2, "tail"]) events.push(await read(await get(resume)));
      await runtime.killExec("a");
      refusals.push(await failure(sh("true", { id: "a" })));
      await runtime.disposeExec("a");
      for (const call of ["getExec", "killExec", "disposeExec"])
        refusals.push(await failure(runtime[call]("a")));
      return { events, codes: refusals.map(({ code }) => code) };
    });
    const all = [
      [1, "one\n"],
      [2, "two\n"],
      [3, 0],
    ];
    expect(outcome).toEqual({
      events: [all.slice(1), all, all.slice(2), []],
      codes: ["EEXEC_BUSY", "EEXEC_BUSY", "EEXEC_EXISTS", "ENOENT", "ENOENT", "ENOENT"],
    });
  });

  test("report a deferred copy as pending, and finish it before the next command", async () => {
    const outcome = await user.run(async ({ sh, workspace }) => {
      const { sync } = await sh("echo kept >file", { sync: "defer" });
      await sh("true");
      return [sync.status, await workspace.fs.readFile("/workspace/file", "utf8")];
    });
    expect(outcome).toEqual(["pending", "kept\n"]);
  });

  test("give a slow reader every byte", async () => {
    const total = await user.run(async ({ workspace }) => {
      let total = 0;
      for await (const { value } of await workspace.runtime.exec("head -c 50000000 /dev/zero", {
        output: false,
      })) {
        if (total === 0) await new Promise((resolve) => setTimeout(resolve, 300));
        total += value?.length ?? 0;
      }
      return total;
    });
    expect(total).toBe(50_000_000);
  });

  test("end for a timeout while a reader has stalled", async () => {
    const exitCode = await user.run(async ({ start, workspace }) => {
      const handle = await start("yes", { timeoutMs: 300, output: false });
      await handle.getReader().read();
      return (await (await workspace.runtime.getExec(handle.id)).result()).exitCode;
    });
    expect(exitCode).toBe(143);
  });

  test("keep only the end of output that nobody reads, and say so", async () => {
    const outcome = await user.run(async ({ start, sh, workspace, peakRssMb }) => {
      const handle = await start("yes | head -c 260000000; echo end; touch done", { output: false });
      await sh("until [ -e done ]; do sleep 0.02; done");
      for await (const _ of await workspace.runtime.getExec(handle.id, { resume: "tail" }));
      const peakMb = peakRssMb();
      const { stdout, stderr } = await handle.result();
      return { peakMb, length: stdout.length, end: stdout.slice(-6), stderr };
    });
    expect(outcome).toMatchObject({ end: "y\nend\n", stderr: expect.stringContaining("output was dropped") });
    expect(outcome.length).toBeLessThanOrEqual(16 * 1024 * 1024);
    expect(outcome.peakMb).toBeLessThan(250);
  });

  test("are stopped when their output has no end", async () => {
    const outcome = await user.run(async ({ workspace }) => {
      let last;
      for await (last of await workspace.runtime.exec("yes", { output: false }));
      return last;
    });
    expect(outcome).toMatchObject({ name: "exit", code: 143, error: { code: "ERR_OUTPUT_LIMIT" } });
  });

  test("are forgotten, oldest first, when their output is too much to keep", async () => {
    const codes = await user.run(async ({ sh, workspace, failure }) => {
      for (const id of "abcde") await sh("head -c 14000000 /dev/zero", { id, output: false });
      return Promise.all(
        [..."ab"].map(async (id) => (await failure(workspace.runtime.disposeExec(id)))?.code),
      );
    });
    expect(codes).toEqual(["ENOENT", null]);
  });
});
