const fs = require("node:fs");
const { guest, hostDirectory, restoreEnvAfterEach, script, withRun } = require("../support/children.js");
const { open, returned } = require("../support/guest.js");
const { onLinux } = require("../support/linux.js");

restoreEnvAfterEach();

/** For each `[program, options]`, what it prints or the code of its refusal. */
const TRY_EACH = `const outcomes = [];
  for (const [program, options] of input) outcomes.push(await printed(new Command(program, options)).catch((error) => error.code));
  return outcomes;`;

const tryEach = (commands, backendOptions) => withRun(TRY_EACH, backendOptions, { input: commands });

test.each([
  ["the backend", { permissions: [] }, {}],
  ["a backend with run.allow", { permissions: [], run: { allow: ["/bin/sh"] } }, {}],
  ["the run", {}, { permissions: ["read"] }],
])("nothing starts if %s lacks run", async (_, backendOptions, execOptions) => {
  const input = hostDirectory();
  const body = `const command = sh("touch made", { cwd: input });
    return [await failure(command.spawn()), await failure(command.output())];`;
  const denial = {
    name: "NotAllowedError",
    code: "ERR_CAPABILITY_DENIED",
    message: expect.stringContaining('"run"'),
  };
  expect(await withRun(body, backendOptions, { input, ...execOptions })).toEqual([denial, denial]);
  expect(fs.readdirSync(input)).toEqual([]);
});

describe("there is no shell", () => {
  test("each argument arrives as it is", async () => {
    const args = ["a b", "'q'", '"', "; ls", "| cat", "$HOME", "*", "`id`", "", "\n", "é😀"];
    expect(await tryEach([["printf", { args: ["[%s]", ...args] }]])).toEqual([
      args.map((arg) => `[${arg}]`).join(""),
    ]);
  });

  test("the program is never split", async () => {
    const cwd = hostDirectory({ "a b": script("echo whole") });
    expect(await tryEach([["echo hi"], ["./a b", { cwd }]])).toEqual(["ERR_NOT_FOUND", "whole\n"]);
  });

  test("a file with no #! is not interpreted", async () => {
    const cwd = hostDirectory({ plain: "touch made\n" });
    expect(await tryEach([["./plain", { cwd }]])).toEqual(["ERR_PERMISSION_DENIED"]);
    expect(fs.readdirSync(cwd)).toEqual(["plain"]);
  });

  test.each(["a.bat", "b.CmD", "link"])("%s is refused as a batch file", async (name) => {
    const input = hostDirectory({ "a.bat": script(""), "b.CmD": script(""), link: { link: "a.bat" } });
    const { message } = await withRun(
      `return failure(new Command(input + "/${name}").spawn());`,
      {},
      { input },
    );
    expect(message).toContain("batch file");
  });
});

describe("finding the program", () => {
  test("a bare name is on the application's PATH, and nowhere else", async () => {
    const [unusable, host, other] = ["unusable", "host", "other"].map((word) =>
      hostDirectory({ tool: script(`echo ${word}`) }),
    );
    fs.chmodSync(`${unusable}/tool`, 0o644);
    const commands = [["tool", { cwd: other, env: { PATH: other } }]];
    process.env.PATH = `:${unusable}`;
    expect(await tryEach(commands)).toEqual(["ERR_NOT_FOUND"]);
    process.env.PATH = `${unusable}:${host}:${other}`;
    expect(await tryEach(commands)).toEqual(["host\n"]);
  });

  test("a path is taken from the child's cwd", async () => {
    const cwd = hostDirectory({ tool: script("echo found"), orphan: "#!/no/such/interpreter\n" });
    const missing = [
      ["./tool"],
      [cwd],
      ["./orphan", { cwd }],
      ["true", { cwd: `${cwd}/none` }],
      ["true", { cwd: `${cwd}/tool` }],
    ];
    expect(await tryEach([["./tool", { cwd }], [`${cwd}/tool`], ...missing])).toEqual([
      "found\n",
      "found\n",
      ...missing.map(() => "ERR_NOT_FOUND"),
    ]);
  });

  test("argv[0] is the name as it was given", async () => {
    const cwd = hostDirectory({ alias: { link: "/bin/sh" } });
    expect(await tryEach([["./alias", { cwd, args: ["-c", "echo $0"] }]])).toEqual(["./alias\n"]);
  });

  test("arguments that the system refuses are an error", async () => {
    const body =
      'return failure(new Command("true", { args: Array(80).fill("x".repeat(100_000)) }).spawn());';
    expect(await withRun(body)).toMatchObject({
      code: "ERR_SPAWN_FAILED",
      message: expect.stringContaining("too long"),
    });
  });
});

describe("what a child inherits", () => {
  test("its environment is exactly env", async () => {
    const body = `const { env } = await import("runtime:process");
      return [await printed(new Command("env")), await printed(new Command("env", { env: { A: "b=c", KEY: env.API_KEY } }))];`;
    expect(await withRun(body, { permissions: ["run", "env"] }, { env: { API_KEY: "real" } })).toEqual([
      "",
      "A=b=c\nKEY=real\n",
    ]);
  });

  test("inheritEnv starts from the application's, with env on top", async () => {
    Object.assign(process.env, { KEPT: "host", REPLACED: "host", REMOVED: "host" });
    const body = `return printed(sh("echo $KEPT $REPLACED \${REMOVED-unset} \${HANDED-unset}",
      { inheritEnv: true, env: { REPLACED: "guest", REMOVED: undefined } }));`;
    expect(await withRun(body, { permissions: ["run", "env"] }, { env: { HANDED: "exec" } })).toBe(
      "host guest unset unset\n",
    );
  });

  test("inheritEnv needs env as well as run", async () => {
    const body =
      'try { new Command("env", { inheritEnv: true }); } catch (error) { return [error.code, error.message]; }';
    expect(await withRun(body)).toEqual(["ERR_CAPABILITY_DENIED", expect.stringContaining('"env"')]);
    expect(await tryEach([["env", { inheritEnv: true }]], { permissions: ["env"] })).toEqual([
      "ERR_CAPABILITY_DENIED",
    ]);
  });

  onLinux("it reads /proc")("it has three descriptors, and no signal blocked or ignored", async () => {
    const status = ["grep", { args: ["-E", "^Sig(Blk|Ign)", "/proc/self/status"] }];
    // The fourth is the directory that ls is reading.
    expect(await tryEach([["ls", { args: ["/proc/self/fd"] }], status])).toEqual([
      "0\n1\n2\n3\n",
      expect.stringMatching(/^SigBlk:\s0+\nSigIgn:\s0+\n$/),
    ]);
  });
});

describe("run.allow", () => {
  test("admits a file under any name, and no other file", async () => {
    const cwd = hostDirectory({ tool: script("echo allowed"), link: { link: "tool" } });
    const other = hostDirectory({ tool: script("echo impostor") });
    process.env.PATH = cwd;
    const commands = [
      ["tool"],
      ["link"],
      [`${cwd}/./tool`],
      ["./link", { cwd }],
      ["./tool", { cwd: other }],
      ["/bin/sh"],
    ];
    expect(await tryEach(commands, { run: { allow: ["link", "missing"] } })).toEqual([
      ...Array(4).fill("allowed\n"),
      ...Array(2).fill("ERR_PERMISSION_DENIED"),
    ]);
  });

  test("admits nothing when it is empty", async () => {
    expect(await tryEach([["true"]], { run: { allow: [] } })).toEqual(["ERR_PERMISSION_DENIED"]);
  });

  test("is resolved once, when the backend connects", async () => {
    const directory = hostDirectory({
      first: script("echo first"),
      second: script(""),
      link: { link: "first" },
    });
    process.env.PATH = directory;
    const workspace = open({ permissions: ["run"], run: { allow: ["link", "late"] } });
    await returned(workspace, "export default 1");
    fs.rmSync(`${directory}/link`);
    fs.symlinkSync("second", `${directory}/link`);
    fs.writeFileSync(`${directory}/late`, script(""), { mode: 0o755 });
    expect(await returned(workspace, guest(TRY_EACH), { input: [["first"], ["link"], ["late"]] })).toEqual([
      "first\n",
      "ERR_PERMISSION_DENIED",
      "ERR_PERMISSION_DENIED",
    ]);
  });
});

describe("run.maxChildren", () => {
  test("holds over runs that race", async () => {
    const RUNS = 4;
    let arrivals = 0;
    let release;
    const everyone = new Promise((resolve) => {
      release = resolve;
    });
    const meet = () => {
      if (++arrivals === RUNS) release(null);
      return everyone;
    };
    const workspace = open({
      permissions: ["run"],
      run: { maxChildren: 3 },
      modules: { "ws:test": { meet } },
    });
    const source =
      guest(`const outcomes = await Promise.all(Array.from({ length: 5 }, () => failure(sleeper().spawn())));
      await (await import("ws:test")).meet();
      return outcomes;`);
    const outcomes = (
      await Promise.all(Array.from({ length: RUNS }, () => returned(workspace, source)))
    ).flat();
    const refusal = {
      name: "Error",
      code: "ERR_CHILD_LIMIT",
      message: expect.stringContaining("too many child processes"),
    };
    expect(outcomes.filter((outcome) => outcome !== "ok")).toEqual(Array(17).fill(refusal));
    const again = guest("return Promise.all([1, 2, 3].map(() => failure(sleeper().spawn())));");
    expect(await returned(workspace, again)).toEqual(["ok", "ok", "ok"]);
  });

  test("has a slot free when status resolves, and after a failed start", async () => {
    const body = `let count = 0;
      for (; count < 30; count++) {
        await (await sh("echo unread").spawn()).status;
        await failure(new Command(input + "/plain").spawn());
      }
      return count;`;
    expect(
      await withRun(body, { run: { maxChildren: 1 } }, { input: hostDirectory({ plain: "text" }) }),
    ).toBe(30);
  });
});
