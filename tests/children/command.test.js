const { guest, hostDirectory, withRun } = require("../support/children.js");
const { evaluate, open, run } = require("../support/guest.js");

test("the module has two classes, and importing it needs no permission", async () => {
  const body = `new system.Command("true");
    return [Object.keys(system), Object.keys(system.default), system.default.Command === system.Command];`;
  expect(await evaluate(body, 'import * as system from "runtime:system";')).toEqual([
    ["ChildProcess", "Command", "default"],
    ["Command", "ChildProcess"],
    true,
  ]);
});

describe("the constructor", () => {
  test.each([
    ['""', "program"],
    ["1", "program"],
    ['"a\\0b"', "NUL"],
    ['"true", null', "options"],
    ['"true", { shell: true }', "args: ["],
    ['"true", { shell: false }', "args: ["],
    ['"true", { args: "-l" }', "args"],
    ['"true", { args: [null] }', "args[0]"],
    ['"true", { args: ["a", {}] }', "args[1]"],
    ['"true", { args: ["a\\0"] }', "NUL"],
    ['"true", { cwd: 1 }', "cwd"],
    ['"true", { cwd: new URL("https://example.com/") }', "file"],
    ['"true", { env: [] }', "env"],
    ['"true", { env: new Map() }', "env"],
    ['"true", { env: { A: 1 } }', "env.A"],
    ['"true", { env: { "A=B": "c" } }', "A=B"],
    ['"true", { inheritEnv: "yes" }', "inheritEnv"],
    ['"true", { stdin: 1 }', "stdin"],
    ['"true", { stdout: "pipe" }', "stdout"],
    ['"true", { stderr: null }', "stderr"],
    ['"true", { signal: {} }', "signal"],
    ['"true", { timeout: 0 }', "timeout"],
    ['"true", { timeout: "5" }', "timeout"],
    ['"true", { killSignal: "SIGSTOP" }', "killSignal"],
    ['"true", { maxBuffer: -1 }', "maxBuffer"],
  ])("refuses (%s)", async (args, word) => {
    expect(await withRun(`return failure((async () => new Command(${args}))());`)).toMatchObject({
      name: "TypeError",
      message: expect.stringContaining(word),
    });
  });

  test("ignores unknown options, and starts nothing", async () => {
    const body = `new Command("touch", { args: ["made"], cwd: input, detached: true });
      await pause(50);
      return printed(new Command("ls", { cwd: input }));`;
    expect(await withRun(body, {}, { input: hostDirectory() })).toBe("");
  });

  test("of ChildProcess is not for guests", async () => {
    expect(await withRun("return failure((async () => new ChildProcess())());")).toMatchObject({
      name: "TypeError",
    });
  });
});

test("numbers, bigints and booleans become arguments", async () => {
  expect(await withRun('return printed(new Command("echo", { args: [1.5, 2n, false] }));')).toBe(
    "1.5 2 false\n",
  );
});

test("cwd is the application's, a path or a file: URL", async () => {
  const directory = hostDirectory();
  const body = `return Promise.all([undefined, input, "file://" + input, new URL("file://" + input)]
    .map(async (cwd) => (await printed(new Command("pwd", { cwd }))).trim()));`;
  expect(await withRun(body, {}, { input: directory })).toEqual([
    process.cwd(),
    directory,
    directory,
    directory,
  ]);
});

describe("output()", () => {
  test("resolves with the status and bytes, whatever the exit code", async () => {
    const body = `const { stdout, stderr, ...status } = await sh("echo out; echo err >&2; exit 3").output();
      return [status, stdout.constructor.name, text(stdout), text(stderr), (await sh("").output()).success];`;
    expect(await withRun(body)).toEqual([
      { success: false, code: 3, signal: null },
      "Uint8Array",
      "out\n",
      "err\n",
      true,
    ]);
  });

  test("reads both pipes at once, outside the limits on host calls", async () => {
    const body = `const { stdout, stderr } = await sh("head -c 3000000 /dev/zero >&2; sleep 0.1; head -c 2000000 /dev/zero").output();
      await Promise.all([sh("").output(), sh("").output()]);
      return [stdout.length, stderr.length];`;
    const limits = {
      maxCapabilityCalls: 1,
      maxConcurrentCapabilityCalls: 1,
      maxCapabilityBytes: 256,
      maxCapabilityRequestBytes: 1,
      maxCapabilityResponseBytes: 1,
      maxHostCallMs: 1,
    };
    const result = await run(open({ permissions: ["run"], ...limits }), guest(body));
    expect(result).toMatchObject({ value: [2_000_000, 3_000_000], usage: { hostCalls: 0 } });
  });

  test("gives nothing for a stream that is not piped", async () => {
    const body = `const { stdout, stderr } = await sh("echo a; echo b >&2", { stdout: "null", stderr: "null" }).output();
      return [stdout.length, stderr.length];`;
    expect(await run(open({ permissions: ["run"] }), guest(body))).toMatchObject({
      value: [0, 0],
      stdout: "",
      stderr: "",
    });
  });

  test("closes a piped stdin, which nobody could write to", async () => {
    expect(await withRun('return printed(new Command("cat", { stdin: "piped" }));')).toBe("");
  });

  test("allows maxBuffer bytes on each stream, 16 MiB by default, and no more", async () => {
    const body = `return Promise.all([
      sh("printf 1234; printf 1234 >&2", { maxBuffer: 4 }), sh("printf 12345", { maxBuffer: 4 }),
      sh("printf 12345 >&2", { maxBuffer: 4 }), sh("head -c 16777216 /dev/zero"), sh("head -c 16777217 /dev/zero"),
    ].map((command) => command.output().then(() => "ok", (error) => error.code)));`;
    expect(await withRun(body)).toEqual(["ok", "ERR_MAX_BUFFER", "ERR_MAX_BUFFER", "ok", "ERR_MAX_BUFFER"]);
  });

  test("kills a child that passes maxBuffer", async () => {
    const body = `const { code } = await failure(sh("trap '' TERM; echo long; exec sleep 60", { maxBuffer: 1 }).output());
      return [code, await failure(sh("").output())];`;
    expect(await withRun(body, { run: { maxChildren: 1 } })).toEqual(["ERR_MAX_BUFFER", "ok"]);
  });
});

describe("spawn()", () => {
  test("starts a new child each time", async () => {
    const body = `const command = sh("echo $$");
      const children = [await command.spawn(), await command.spawn()];
      return Promise.all(children.map(async (child) => [child.pid, +(await ready(child)), child instanceof ChildProcess]));`;
    const [first, second] = await withRun(body);
    expect(first).toEqual([first[1], first[1], true]);
    expect(second[0]).not.toBe(first[0]);
  });

  test("kill() sends killSignal or the signal named, and does nothing after the exit", async () => {
    const body = `const end = async (options, ...signal) => {
        const child = await sleeper(options).spawn();
        await Promise.all([child.kill(...signal), child.kill(...signal), child.kill(...signal)]);
        const status = await child.status;
        await child.kill("SIGKILL");
        return status;
      };
      return [await end(), await end({ killSignal: "SIGHUP" }), await end({}, "SIGBREAK"),
        ...await Promise.all(input.map((name) => end({}, name)))];`;
    const names = ["SIGINT", "SIGKILL", "SIGUSR1", "SIGUSR2"];
    expect(await withRun(body, {}, { input: names })).toEqual(
      ["SIGTERM", "SIGHUP", "SIGTERM", ...names].map((signal) => ({ success: false, code: null, signal })),
    );
  });

  test("kill() refuses an unknown signal", async () => {
    const body = `const child = await sleeper().spawn();
      return [(await failure(child.kill("TERM"))).name, await isAlive(child.pid)];`;
    expect(await withRun(body)).toEqual(["TypeError", true]);
  });

  test("status names a signal that guests cannot send", async () => {
    expect(await withRun('return (await sh("kill -ALRM $$").output()).signal;')).toBe("SIGALRM");
  });

  test.each([
    ["", "SIGTERM"],
    ["trap '' TERM;", "SIGKILL"],
  ])("disposal kills and waits for a child that does %j", async (setup, signal) => {
    const body = `const child = await sh(input + "echo ready; exec sleep 60").spawn();
      await ready(child);
      await child[Symbol.asyncDispose]();
      return [await isAlive(child.pid), (await child.status).signal];`;
    expect(await withRun(body, {}, { input: setup })).toEqual([false, signal]);
  });
});

describe("aborts and timeouts", () => {
  test("a signal that has aborted starts nothing", async () => {
    const body = `const command = sh("touch made", { cwd: input, signal: AbortSignal.abort("why") });
      return [await command.spawn().catch(String), await command.output().catch(String), await printed(sh("ls", { cwd: input }))];`;
    expect(await withRun(body, {}, { input: hostDirectory() })).toEqual(["why", "why", ""]);
  });

  test("an abort sends killSignal, also while the child is starting", async () => {
    const body = `const controller = new AbortController();
      const command = sleeper({ signal: controller.signal, killSignal: "SIGUSR1" });
      const [started, starting, output] = [await command.spawn(), command.spawn(), command.output()];
      controller.abort("why");
      return [await output.catch(String), (await started.status).signal, (await (await starting).status).signal];`;
    expect(await withRun(body)).toEqual(["why", "SIGUSR1", "SIGUSR1"]);
  });

  test("a timeout acts as an abort", async () => {
    const body = `const child = await sleeper({ timeout: 200 }).spawn();
      return [(await failure(sleeper({ timeout: 50 }).output())).name, (await child.status).signal];`;
    expect(await withRun(body)).toEqual(["TimeoutError", "SIGTERM"]);
  });

  test("a timeout counts from construction", async () => {
    const body = 'const command = sh("", { timeout: 20 }); await pause(40); return failure(command.spawn());';
    expect(await withRun(body)).toMatchObject({ name: "TimeoutError" });
  });

  test("a timeout longer than a timer can be does not fire early", async () => {
    expect(await withRun('return failure(sh("sleep 0.05", { timeout: 2 ** 40 }).output());')).toBe("ok");
  });

  test("output() rejects even if the child ignores the signal", async () => {
    const body = `return failure(sh("trap '' TERM; exec sleep 60", { timeout: 200 }).output());`;
    expect(await withRun(body)).toMatchObject({ name: "TimeoutError" });
  });
});

test.each(["spawn", "output"])("%s() at module scope fails the run, even if it is caught", async (call) => {
  const source = `import { Command } from "runtime:system";
    await new Command("true").${call}().catch(() => {}); export default 1;`;
  expect((await run(open({ profile: "workers", permissions: ["run"] }), source)).error).toMatchObject({
    code: "ERR_IO_WHILE_LOADING",
    message: expect.stringContaining(`${call}()`),
  });
});
