const { restoreEnvAfterEach } = require("../support/children.js");
const { main, open, openWith, returned, run } = require("../support/guest.js");

restoreEnvAfterEach();

const IMPORTS = `import runtime, { env, exit, permissions, Secret, unmask } from "runtime:process";
const thrown = (action) => { try { action(); return "ok"; } catch ({ name, code }) { return name === "TypeError" ? name : code; } };`;

function value(body, permissions = [], execOptions = {}) {
  return returned(open({ permissions }), main(body, IMPORTS), execOptions);
}

test("the named exports are gathered in the default one", async () => {
  const body = `const { default: _, ...named } = await import("runtime:process");
    return Object.keys(named).filter((name) => named[name] === runtime[name]).join(" ");`;
  expect(await value(body)).toBe(
    "Secret arch args cwd env exit offSignal onSignal permissions platform signals stderr stdout unmask",
  );
});

test("nothing describes the host", async () => {
  const body =
    "const { args, platform, arch, cwd } = runtime; return [args, Object.isFrozen(args), platform, arch, cwd(), process.cwd()];";
  expect(await value(body, [], { cwd: "/workspace/a" })).toEqual([
    [],
    true,
    "linux",
    "x86_64",
    "/workspace/a",
    "/workspace/a",
  ]);
});

test("stdout and stderr write to the run's output", async () => {
  const body = `const { stdout, stderr } = runtime;
    stdout.write("a"); stdout.write(new Uint8Array([98])); stderr.write("c");
    return [stdout.name, stderr.name, stdout.isTTY, stderr.isTTY, thrown(() => stdout.write(1))];`;
  expect(await run(open(), main(body, IMPORTS))).toMatchObject({
    stdout: "ab",
    stderr: "c",
    value: ["stdout", "stderr", false, false, "TypeError"],
  });
});

describe("env", () => {
  test.each([[[]], [["env"]]])("is what was handed over, with the permissions %j", async (permissions) => {
    expect(await value("return { ...env };", permissions, { env: { A: "1" } })).toEqual({ A: "1" });
    expect(await value("return { ...env };", permissions, { env: {} })).toEqual({});
  });

  test("is otherwise the application's as of each exec, which process.env never is", async () => {
    const workspace = open({ permissions: ["env"] });
    for (const word of ["first", "second"]) {
      process.env.WORD = word;
      expect(await returned(workspace, main("return [env.WORD, { ...process.env }];", IMPORTS))).toEqual([
        word,
        {},
      ]);
    }
  });

  test.each([
    ["the backend", ["run"], {}],
    ["the run", ["env"], { permissions: [] }],
  ])("refuses any access if %s lacks the permission", async (_, permissions, execOptions) => {
    const body = `return [() => env.PATH, () => "PATH" in env, () => Object.keys(env), () => ({ ...env }), () => { env.A = 1; },
      () => delete env.A, () => JSON.stringify(env), () => Object.hasOwn(env, "A")].map(thrown);`;
    expect(await value(body, permissions, execOptions)).toEqual(Array(8).fill("ERR_CAPABILITY_DENIED"));
  });

  test("keeps writes, as strings, to itself", async () => {
    process.env.WORD = "host";
    const workspace = open({ permissions: ["env"] });
    const body = `const before = env.WORD;
      env.WORD = 1; env.NEW_KEY = true; delete env.PATH;
      return [before, env.WORD, env.NEW_KEY instanceof Secret, unmask(env.NEW_KEY), "PATH" in env, "WORD" in process.env];`;
    for (let round = 0; round < 2; round++) {
      expect(await returned(workspace, main(body, IMPORTS))).toEqual([
        "host",
        "1",
        true,
        "true",
        false,
        false,
      ]);
    }
    expect(process.env.WORD).toBe("host");
  });
});

describe("secrets", () => {
  test("are told by their names", async () => {
    const secret =
      "A_SECRET a_password A_PASS API_KEY api_keys A_TOKENS AUTH A_AUTH_B credentials A_CREDENTIAL".split(
        " ",
      );
    const plain = "KEY MONKEY A_KEY_ID AUTHOR OAUTH_URL A_PASSPORT TOKEN_COUNT".split(" ");
    const env = Object.fromEntries([...secret, ...plain].map((name) => [name, "x"]));
    expect(
      await value("return Object.keys(env).filter((name) => env[name] instanceof Secret);", [], { env }),
    ).toEqual(secret);
  });

  test("print and serialise as [redacted]", async () => {
    const body = `console.log(env.A_KEY, env); console.log("%s %o", env.A_KEY, env);
      return [String(env.A_KEY), "" + env.A_KEY, JSON.stringify(env)];`;
    const result = await run(open(), main(body, IMPORTS), { env: { A_KEY: "hunter2" } });
    expect(result.value).toEqual(["[redacted]", "[redacted]", '{"A_KEY":"[redacted]"}']);
    expect(result.stdout).toContain("[redacted]");
    expect(result.stdout).not.toContain("hunter2");
  });

  test("are opened by unmask, which takes strings too and nothing else", async () => {
    const body = `return [unmask(env.A_KEY), unmask("plain"), process.env.A_KEY,
      ...[undefined, 1, Object.create(Secret.prototype)].map((other) => thrown(() => unmask(other)))];`;
    expect(await value(body, [], { env: { A_KEY: "real" } })).toEqual([
      "real",
      "plain",
      "real",
      ...Array(3).fill("TypeError"),
    ]);
  });
});

test("permissions tells what is held", async () => {
  const body = `return [permissions.denied, Object.isFrozen(permissions.denied), permissions.has("run"), permissions.has("env"),
    thrown(() => permissions.has("nope")), thrown(() => permissions.has()), thrown(() => permissions.has("read", "/a"))];`;
  expect(await value(body, ["run"])).toEqual([
    ["imports", "net", "listen", "env", "signals", "workers"],
    true,
    true,
    false,
    ...Array(3).fill("TypeError"),
  ]);
});

describe("exit", () => {
  test.each([
    ["", 0],
    ["3", 3],
  ])("(%s) stops at once, and the run drains", async (code, exitCode) => {
    const workspace = open();
    const body = `fs.writeFile("kept", "yes"); console.log("before");
      try { exit(${code}); } catch { console.log("catch"); } finally { console.log("finally"); }
      return 1;`;
    const result = await run(workspace, main(body, IMPORTS));
    expect([result.exitCode, result.stdout, result.value]).toEqual([exitCode, "before\n", undefined]);
    expect(await workspace.fs.readFile("/workspace/kept", "utf8")).toBe("yes");
  });

  test("takes integers only", async () => {
    expect(await value('return ["a", 1.5].map((code) => thrown(() => exit(code)));')).toEqual([
      "TypeError",
      "TypeError",
    ]);
  });
});

describe("in a worker", () => {
  async function inWorker(expression, options, after = "") {
    const files = { "/workspace/worker.js": `${IMPORTS} postMessage(${expression}); ${after}` };
    const workspace = await openWith(files, { permissions: ["workers", "imports", "env", "signals"] });
    const body = `const worker = new Worker("./worker.js", ${options});
      const messages = [];
      await new Promise((resolve) => { worker.onmessage = ({ data }) => resolve(messages.push(data)); });
      await new Promise((resolve) => setTimeout(resolve, 30));
      return messages;`;
    return returned(workspace, main(body, IMPORTS), { env: { PARENT_KEY: "real" } });
  }

  test("an env object is all that there is", async () => {
    const options = '{ permissions: ["env"], env: { N: 1, A_KEY: env.PARENT_KEY } }';
    expect(await inWorker("[JSON.stringify(env), unmask(env.A_KEY), { ...process.env }]", options)).toEqual([
      ['{"N":"1","A_KEY":"[redacted]"}', "real", { N: "1", A_KEY: "real" }],
    ]);
    expect(await inWorker("Object.keys(env)", "{ env: {} }")).toEqual([[]]);
  });

  test("without one, env is the application's and needs the worker's own permission", async () => {
    process.env.WORD = "host";
    expect(
      await inWorker('[env.WORD, "PARENT_KEY" in env, { ...process.env }]', '{ permissions: ["env"] }'),
    ).toEqual([["host", false, {}]]);
    expect(await inWorker("thrown(() => env.WORD)", "{}")).toEqual(["ERR_CAPABILITY_DENIED"]);
  });

  test("permissions are the worker's", async () => {
    expect(
      await inWorker(
        '["read", "run", "env"].map((name) => permissions.has(name))',
        '{ permissions: ["read", "run"] }',
      ),
    ).toEqual([[true, false, false]]);
  });

  test.each([
    ["{}", "ERR_CAPABILITY_DENIED"],
    ['{ permissions: ["signals"] }', "ERR_PROVIDER_UNAVAILABLE"],
  ])("onSignal throws with the options %s", async (options, code) => {
    expect(await inWorker('thrown(() => runtime.onSignal("SIGINT", () => {}))', options)).toEqual([code]);
  });

  test("exit ends the worker alone", async () => {
    expect(await inWorker('"before"', "{}", 'try { exit(9); } finally { postMessage("after"); }')).toEqual([
      "before",
    ]);
  });
});
