const { join } = require("node:path");
const { WorkerJavaScriptBackend } = require("workcell/backends/worker-javascript");
const { createGitClient } = require("workcell/git");
const { newDirectory } = require("../support/directories.js");
const { startGitServer } = require("../support/git-server.js");
const { ISOLATIONS, openBoth, really } = require("../support/nesting.js");
const { fill, ROOT, testWith } = require("../support/shell.js");

const FILES = { "sub/a": "a\n", "run.sh": { content: '#!/bin/sh\necho "ran $1"\n', mode: 0o755 } };

const PRELUDE = `const cp = require("child_process"), fs = require("fs"), { once } = require("events"), { promisify } = require("util");
  const fields = ["code", "errno", "syscall", "path", "spawnargs", "status", "signal", "killed", "cmd", "stdout", "stderr", "message"];
  const show = (value) => console.log(JSON.stringify(value, (_, part) =>
    part instanceof Error ? Object.fromEntries(fields.map((name) => [name, part[name] ?? null])) : part));
  const thrown = (act) => { try { return act(); } catch (error) { return error; } };
  const exec = promisify(cp.exec), execFile = promisify(cp.execFile);
  const life = (child) => new Promise((resolve) => {
    const events = [];
    for (const name of ["spawn", "error", "exit", "close"]) child.on(name, (...args) => events.push([name, ...args]));
    child.on("close", () => resolve([events, child.exitCode, child.signalCode, child.killed]));
  });`;

const PROGRAMS = {
  "synchronous forms": `
    show(cp.execSync("echo hi; cat a", { cwd: "sub" }));
    show(cp.execSync('echo "$A"; cat', { env: { A: 1 }, input: "é", encoding: "utf8" }));
    show(cp.execFileSync("printf", ["%s|", "$HOME", "a b", "'; ls", "*", ""], { encoding: "utf8" }));
    show(cp.execFileSync("./run.sh", ["it"], { encoding: "utf8" }));
    show(cp.execFileSync(process.execPath, ["-p", "1 + 1"], { encoding: "utf8" }));
    show(thrown(() => cp.execSync("echo out; echo err >&2; exit 3", { encoding: "utf8" })));
    const big = Buffer.alloc(700000, Buffer.from([0, 255, 10]));
    show(cp.spawnSync("cat", { input: big }).stdout.equals(big));
    show(cp.spawnSync("echo", ["$((1 + 2))"], { shell: true, stdio: ["ignore", "inherit", "ignore"] }).output);`,
  "children that cannot start, or are stopped": `
    for (const [file, options] of [["nonsense"], ["cd"], ["./sub/a"], ["ls", { cwd: "none" }]]) show(cp.spawnSync(file, ["x"], options).error);
    const late = cp.spawnSync("sleep", ["20"], { timeout: 50, killSignal: "SIGKILL" });
    show([late.error, late.status, late.signal, cp.spawnSync("yes", { maxBuffer: 10 }).error]);
    show(await life(cp.spawn("nonsense")));
    show(await execFile("nonsense").catch((error) => error));
    show(await execFile("sleep", ["20"], { timeout: 50 }).catch((error) => error));
    show(await execFile("yes", { maxBuffer: 5 }).catch((error) => error));
    show(await execFile("sleep", ["20"], { signal: AbortSignal.timeout(20) }).catch((error) => [error.name, error.code]));
    const child = cp.spawn("sleep", ["20"]);
    show([child.kill("SIGINT"), await life(child), child.kill()]);
    show([() => cp.spawn(), () => cp.spawn(""), () => cp.exec("a\\0"), () => child.kill("SIGNO")].map((act) => thrown(act).code));`,
  "callbacks, promises and streams": `
    show(await exec("echo out; echo err >&2"));
    show(await exec("echo err >&2; exit 2").catch((error) => error));
    show(await new Promise((resolve) => cp.execFile("cat", ["sub/a"], { encoding: "buffer" }, (...all) => resolve(all))));
    show(await life(cp.spawn("sh", ["-c", "echo inherited; exit 4"], { stdio: "inherit" })));
    const cat = cp.spawn("cat");
    for (const word of ["one", "two"]) {
      cat.stdin.write(word);
      show(String(await once(cat.stdout, "data")));
    }
    cat.stdin.end();
    show(await once(cat, "close"));
    let length = 0;
    for await (const chunk of cp.spawn("seq", ["200000"]).stdout) length += chunk.length;
    show(length);
    cp.spawn("sleep", ["3"], { stdio: "ignore" }).on("exit", () => show("waited")).unref();`,
  "a shared /tmp": `
    const cwd = fs.mkdtempSync("/tmp/child-");
    fs.writeFileSync(cwd + "/a", "there");
    cp.execSync("cat a > b; node -e 'fs.appendFileSync(\\"b\\", \\" and back\\")'", { cwd });
    show(fs.readFileSync(cwd + "/b", "utf8"));
    fs.rmSync(cwd, { recursive: true });`,
};

const program = (body) => `${PRELUDE}\n(async () => {${body}\n})();`;
const judged = new Map();

describe.each(ISOLATIONS)("child_process, with isolation: %s", (isolation) => {
  const open = ({ javascript, ...rest } = {}) =>
    openBoth({ javascript: { isolation, ...javascript }, ...rest });

  testWith("sh").each(Object.keys(PROGRAMS))("%s", async (name) => {
    const [{ workspace, js }, source] = [open(), program(PROGRAMS[name])];
    await fill(workspace.fs, ROOT, FILES);
    if (!judged.has(name)) judged.set(name, really(process.execPath, ["-e", source], FILES));
    expect(await js(source)).toMatchObject(await judged.get(name));
  });

  test("a child works on the run's tree, outside the limits on host calls", async () => {
    const limits = { maxCapabilityBytes: 1024, maxConcurrentCapabilityCalls: 1, maxHostCallMs: 20 };
    const { workspace, js } = open({ javascript: limits });
    const body = `await Promise.all([exec("until [ -e a ]; do sleep 0.05; done; seq 1000"), exec("sleep 0.1; echo > a")]);`;
    const result = await js(program(body), { commit: "never" });
    expect(result).toMatchObject({ exitCode: 0, changes: [{ path: `${ROOT}/a` }] });
    expect(result.calls ?? []).toEqual([]);
    await expect(workspace.fs.stat(`${ROOT}/a`)).rejects.toMatchObject({ code: "ENOENT" });
  });

  test("a guest gains nothing by way of the shell", async () => {
    const reach = {
      run: async (_, { access, resolvePath }) => ({ stdout: `${access} ${await resolvePath(".")}` }),
    };
    const mighty = new WorkerJavaScriptBackend({ id: "mighty", modules: { "ws:secret": { tell: () => 1 } } });
    const { workspace, js } = open({
      shell: { javascript: "mighty", commands: { reach } },
      javascript: { root: "/workspace/sub" },
      backends: [mighty],
    });
    await fill(workspace.fs, ROOT, { secret: "s", sub: null });
    const body = `for (const command of ["cat ../secret", "echo > a", "node -e 'import \\"ws:secret\\"'", "reach"])
      show(await exec(command).then(({ stdout }) => stdout, () => "refused"));`;
    const { stdout } = await js(program(body), { permissions: ["read"] });
    expect(stdout).toBe('"refused"\n"refused"\n"refused"\n"read /workspace/sub"\n');
  });

  test("nesting is bounded, and what cannot be done is refused by name", async () => {
    const { workspace, js } = open();
    await fill(workspace.fs, ROOT, {
      "again.js": 'require("child_process").execSync("node again.js", { stdio: "inherit" })',
    });
    expect(await js({ file: "again.js" })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("only 8 deep"),
    });
    const { stdout } = await js(
      program(`show([(await once(cp.fork("a.js"), "error"))[0], thrown(() => cp.spawn("ls", { uid: 0 }))]);`),
    );
    expect(stdout).toMatch(/child_process.fork cannot run.*option uid/);
    const replayed = await js(program('show(cp.spawnSync("ls").error);'), { onInterrupt: "replay" });
    expect(replayed.stdout).toMatch(/ERR_NOT_SUPPORTED.*replay/);
    const restarted = await js(program('show(`$` + cp.execSync("echo > a; echo 1"));'), {
      onInterrupt: "restart",
    });
    expect(restarted).toMatchObject({ stdout: '"$1\\n"\n', changes: [{ path: `${ROOT}/a` }] });
  });

  test("a child inherits stdin, and ends with its parent", async () => {
    const { workspace } = open();
    const source = program('cp.execSync("cat; sleep 600", { stdio: "inherit" });');
    const run = await workspace.runtime.exec(source, { backend: "js", stdin: "given", encoding: "utf8" });
    const events = [];
    for await (const { name, value, code } of run) {
      events.push(value ?? code);
      if (name === "stdout") await run.kill();
    }
    expect(events).toEqual(["given", "The run was cancelled.\n", 130]);
  });

  test("a run that is put aside with a child at work starts that again", async () => {
    const { workspace } = open({ storage: join(newDirectory(), "workspace.db") });
    const source = program(
      'cp.execSync("[ -e a ] || { touch a; echo 1; sleep 600; }; echo 2", { stdio: "inherit" });',
    );
    const run = await workspace.runtime.exec(source, { backend: "js", onInterrupt: "restart" });
    for await (const { name } of run) if (name === "stdout") break;
    await workspace.close();
    const again = await workspace.runtime.getExec(run.id, { backend: "js", encoding: "utf8" });
    expect(await again.result()).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/2\n$/) });
  });
});

test("a child's git has no network, whatever the shell's scripts have", async () => {
  const server = await startGitServer();
  try {
    const { url } = server.repository("r", { a: "a" });
    const { js, sh } = openBoth({
      shell: { git: { allowNetwork: [new URL(url).host] } },
      git: createGitClient(),
    });
    const { stdout } = await js(
      program(`show(await exec("git init -q own && git clone ${url}").catch((error) => error));`),
    );
    expect([JSON.parse(stdout).stderr, server.requests]).toEqual([
      expect.stringContaining("child process"),
      [],
    ]);
    expect((await sh(`git clone -q ${url} && ls`)).stdout).toBe("own\nr\n");
  } finally {
    await server.close();
  }
});

test("the model is told of child_process only where it works", () => {
  const isTold = (javascript) =>
    openBoth({ javascript }).workspace.runtime.backends()[1].description.includes("`worker-shell` shell");
  expect([{}, { profile: "workers" }, { onInterrupt: "replay" }].map(isTold)).toEqual([true, false, false]);
});
