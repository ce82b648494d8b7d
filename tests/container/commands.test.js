const { describeForEachUser } = require("../support/container-users");

describeForEachUser("a container's commands", (user) => {
  test("run with sh in /workspace, on streams that can be opened by name", async () => {
    const result = await user.run(({ sh }) =>
      sh("pwd; cat /dev/stdin >/dev/stdout; echo oops >/dev/stderr; exit 3", { stdin: "é" }),
    );
    expect(result).toMatchObject({
      status: "failed",
      exitCode: 3,
      stdout: "/workspace\né",
      stderr: "oops\n",
    });
  });

  test("get containerEnv under the run's env, a home and Node", async () => {
    const { stdout } = await user.run(({ open }) =>
      open({ containerEnv: { A: "base", B: "base" } }).sh('echo "$A|$B"; touch ~/x && node -p 6*7', {
        env: { B: "it's $(a)\n`b`" },
      }),
    );
    expect(stdout).toBe("base|it's $(a)\n`b`\n42\n");
  });

  test("can unpack an archive of another user's files", async () => {
    const result = await user.run(({ sh }) =>
      sh(
        "cd /tmp; echo text >a; tar --owner=1234 --group=1234 -cf a.tar a; rm a; tar -xf a.tar && cat a; whoami",
      ),
    );
    expect(result).toMatchObject({ stdout: "text\nuser\n", stderr: "" });
  });

  test("may be long, and may leave a large stdin unread", async () => {
    const results = await user.run(async ({ sh }) => [
      await sh(`: '${"x".repeat(500_000)}'; cat`, { stdin: "long" }),
      await sh("echo unread", { stdin: new Uint8Array(5_000_000) }),
      await sh("cat"),
    ]);
    expect(results.map(({ stdout, exitCode }) => [stdout, exitCode])).toEqual([
      ["long", 0],
      ["unread\n", 0],
      ["", 0],
    ]);
  });

  test("do not run in a missing cwd", async () => {
    const result = await user.run(({ sh }) => sh("echo ran", { cwd: "gone" }));
    expect(result).toMatchObject({
      exitCode: 1,
      stdout: "",
      stderr: expect.stringContaining("/workspace/gone"),
    });
  });

  test("are refused for bad input, which leaves the id free", async () => {
    const outcomes = await user.run(async ({ sh, failure }) => {
      const messages = [(await failure(sh("a\0b", { id: "a" }))).message];
      const options = [{ cwd: "a\0" }, { env: { "A=B": "" } }, { env: { A: "\0" } }, { timeoutMs: -1 }];
      for (const each of [...options, { env: { A: "x".repeat(200_000) } }]) {
        messages.push((await failure(sh("true", { id: "a", ...each }))).message);
      }
      return [...messages, (await sh("true", { id: "a" })).status];
    });
    const expected = [/command.*NUL/, /cwd.*NUL/, /"A=B"/, /env.A.*NUL/, /timeoutMs/, /128 KiB/, /completed/];
    expect(outcomes).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  test("run side by side", async () => {
    const outputs = await user.run(({ sh }) => {
      const meet = (n) => `touch ${n}; until [ -e 1 -a -e 2 -a -e 3 ]; do sleep 0.01; done; echo ${n}`;
      return Promise.all([1, 2, 3].map(async (n) => (await sh(meet(n))).stdout));
    });
    expect(outputs).toEqual(["1\n", "2\n", "3\n"]);
  });

  test("report each signal in the exit code", async () => {
    const results = await user.run(async ({ ready, sh }) => {
      const results = [];
      for (const signal of ["SIGHUP", "SIGINT", "SIGKILL", "SIGTERM"]) {
        const handle = await ready("echo up; exec sleep 100");
        await handle.kill(signal);
        results.push(await handle.result());
      }
      return [...results, await sh("kill $$")];
    });
    expect(results).toMatchObject(
      [129, 130, 137, 143, 143].map((exitCode) => ({ exitCode, status: "cancelled", stderr: "" })),
    );
  });

  test("give every process time to handle SIGTERM", async () => {
    const result = await user.run(async ({ ready }) => {
      const handle = await ready(
        `setsid sh -c 'trap "sleep 0.1; echo tidied; exit" TERM; echo up; while :; do :; done' & wait`,
      );
      await handle.kill();
      return handle.result();
    });
    expect(result).toMatchObject({ exitCode: 143, stdout: "up\ntidied\n" });
  });

  test("time out with SIGTERM, and then SIGKILL", async () => {
    const results = await user.run(({ sh }) =>
      Promise.all([sh("sleep 100", { timeoutMs: 50 }), sh("trap '' TERM; sleep 100", { timeoutMs: 1000 })]),
    );
    expect(results).toMatchObject(
      [143, 137].map((exitCode) => ({ exitCode, error: { code: "ERR_TIMEOUT" } })),
    );
  });

  test("take their whole tree with them, before the files come back", async () => {
    const outcome = await user.run(async ({ sh, workspace, commandLines }) => {
      await sh("setsid sh -c 'while :; do echo straggler-4711 >>log; done' & until [ -s log ]; do :; done");
      const isAlive = commandLines().includes("straggler-4711");
      const pulled = await workspace.fs.readFile("/workspace/log", "utf8");
      return { isAlive, missed: Number((await sh("wc -c <log")).stdout) - pulled.length };
    });
    expect(outcome).toEqual({ isAlive: false, missed: 0 });
  });
});
