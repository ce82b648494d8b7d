const { guest, hostDirectory, withRun } = require("../support/children.js");
const { open, run } = require("../support/guest.js");

describe("stdin", () => {
  test.each([
    ["undefined", ""],
    ['"null"', ""],
    ['""', ""],
    ['"héllo"', "héllo"],
    ["new Uint8Array([120, 104, 105]).subarray(1)", "hi"],
    ["new Uint8Array([104, 105]).buffer", "hi"],
    ['new Blob(["a", "b"])', "ab"],
    ['new Response("body")', "body"],
    ["new Response(null)", ""],
    ['ReadableStream.from(["a", new Uint8Array([98])])', "ab"],
    ['"inherit"', "the run's"],
  ])("%s is written and closed", async (stdin, expected) => {
    const body = `const child = await new Command("cat", { stdin: ${stdin} }).spawn();
      return [child.stdin, await new Response(child.stdout).text()];`;
    expect(await withRun(body, {}, { stdin: "the run's" })).toEqual([null, expected]);
  });

  test("a large body arrives whole, for each child", async () => {
    const body = `const stdin = Uint8Array.from({ length: 1_000_003 }, (_, index) => index % 251);
      const command = new Command("cat", { stdin });
      return (await Promise.all([command.output(), command.output()])).map(({ stdout }) => Buffer.compare(stdout, stdin));`;
    expect(await withRun(body)).toEqual([0, 0]);
  });

  test("a child may stop reading a body, which is then cancelled", async () => {
    const body = `let cancel;
      const cancelled = new Promise((resolve) => { cancel = resolve; });
      const stdin = new ReadableStream({ pull: (stream) => stream.enqueue("x".repeat(9999)), cancel });
      const output = await printed(new Command("head", { args: ["-c", 3], stdin }));
      await cancelled;
      return output;`;
    expect(await withRun(body)).toBe("xxx");
  });

  test("a body that fails stops the child", async () => {
    const body = `const command = () => new Command("cat", { stdin: new ReadableStream({ pull() { throw new Error("torn"); } }) });
      return [(await failure(command().output())).message, (await (await command().spawn()).status).signal];`;
    expect(await withRun(body)).toEqual(["torn", "SIGTERM"]);
  });

  test("a stream serves one child, and is not spent by a refusal", async () => {
    const body = `const stdin = new Response("once");
      await failure(new Command("no-such-program", { stdin }).output());
      const command = new Command("cat", { stdin });
      return [await printed(command), (await failure(command.output())).name];`;
    expect(await withRun(body)).toEqual(["once", "TypeError"]);
  });

  test("piped, it takes strings and bytes while the child answers", async () => {
    const body = `const child = await new Command("cat", { stdin: "piped" }).spawn();
      const [writer, reader] = [child.stdin.getWriter(), child.stdout.getReader()];
      const echo = async (chunk) => (await writer.write(chunk), text((await reader.read()).value));
      const echoes = [await echo("one"), await echo(new Uint8Array([50]))];
      await writer.close();
      return [...echoes, (await reader.read()).done, (await child.status).code];`;
    expect(await withRun(body)).toEqual(["one", "2", true, 0]);
  });

  test("a write waits for the child, and fails once it has exited", async () => {
    const body = `const child = await sleeper({ stdin: "piped" }).spawn();
      const write = failure(child.stdin.getWriter().write(new Uint8Array(4 << 20)));
      const early = await Promise.race([write, pause(100).then(() => "waiting")]);
      await child.kill();
      return [early, (await write).code];`;
    expect(await withRun(body)).toEqual(["waiting", "EPIPE"]);
  });
});

describe("stdout and stderr", () => {
  test("are null unless piped", async () => {
    const body = `const child = await sh("", { stdout: "null", stderr: "inherit" }).spawn();
      return [child.stdin, child.stdout, child.stderr];`;
    expect(await withRun(body)).toEqual([null, null, null]);
  });

  test("stay readable after the exit, and after other children have come and gone", async () => {
    const body = `const child = await sh("echo out").spawn();
      await child.status;
      await sh("").output();
      return Promise.all([child.stdout, child.stderr].map((stream) => new Response(stream).text()));`;
    expect(await withRun(body)).toEqual(["out\n", ""]);
  });

  test("hold the child up until they are read", async () => {
    const body = `const child = await sh("head -c 4000000 /dev/zero; touch done", { cwd: input, maxBuffer: 1 }).spawn();
      await pause(200);
      const before = await printed(sh("ls", { cwd: input }));
      const { byteLength } = await new Response(child.stdout).arrayBuffer();
      return [before, byteLength, await printed(sh("ls", { cwd: input }))];`;
    expect(await withRun(body, {}, { input: hostDirectory() })).toEqual(["", 4_000_000, "done\n"]);
  });

  test("are closed by cancelling, also during a read", async () => {
    const body = `const child = await sh("read line; exec yes", { stdin: "piped" }).spawn();
      const reader = child.stdout.getReader();
      const read = reader.read();
      await pause(20);
      await reader.cancel();
      await child.stdin.close();
      return [(await read).done, (await child.status).signal];`;
    expect(await withRun(body)).toEqual([true, "SIGPIPE"]);
  });

  test("pipe from one child to another", async () => {
    const body = `const { stdout } = await new Command("seq", { args: [50000] }).spawn();
      return printed(new Command("wc", { args: ["-l"], stdin: stdout }));`;
    expect(await withRun(body)).toMatch(/^ *50000\n$/);
  });

  test("inherited, go to the run's output in order", async () => {
    const body = `for (let count = 0; count < 20; count++) {
        console.log("guest");
        const { stdout } = await sh("echo child; printf e >&2", { stdout: "inherit", stderr: "inherit" }).output();
        if (stdout.length) throw new Error("captured");
      }`;
    expect(await run(open({ permissions: ["run"] }), guest(body))).toMatchObject({
      exitCode: 0,
      stdout: "guest\nchild\n".repeat(20),
      stderr: "e".repeat(20),
    });
  });

  test("inherited, keep to maxStdioBytes and to the run's timeout", async () => {
    const workspace = open({ permissions: ["run"], maxStdioBytes: 100 });
    const result = await run(workspace, guest('await new Command("yes", { stdout: "inherit" }).output();'), {
      timeoutMs: 1000,
    });
    expect(result).toMatchObject({
      stdout: `${"y\n".repeat(40)}...[stdio truncated]`,
      error: { code: "ERR_TIMEOUT" },
    });
  });
});
