const { createHash, randomBytes } = require("node:crypto");
const { once } = require("node:events");
const { buffer } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");
const { openShell, script } = require("../support/shell.js");

const say = { run: (args) => ({ stdout: `<${args.join("|")}>\n` }) };
const copy = { run: async (_, { stdin }) => ({ stdout: await buffer(stdin) }) };

function latch() {
  const made = {};
  made.promise = new Promise((resolve) => Object.assign(made, { resolve }));
  return made;
}

test("a command works wherever one does", async () => {
  const workspace = openShell({ commands: { say, copy } });
  const uses = [
    [`say 'a b' '' é`, "<a b||é>"],
    [`x=$(say 1); echo "$x"`, "<1>"],
    ["echo a b | xargs -n1 say", "<a>\n<b>"],
    ["touch f; find . -name f -exec say {} ';' -exec say + {} +", "<./f>\n<+|./f>"],
    ["env A=1 say e; timeout 9 say t; command say c; bash -c 'say b'", "<e>\n<t>\n<c>\n<b>"],
    ["echo 'say $1' > s; chmod +x s; ./s s; say j > f & wait; copy < f", "<s>\n<j>"],
    ["say p | copy | copy; cat <(say q); copy <<< here", "<p>\n<q>\nhere"],
    ["command -v say > /dev/null && which say > /dev/null && type say > /dev/null && echo found", "found"],
    [String.raw`printf 'a\nb\n' | while read -r line; do say $line; done`, "<a>\n<b>"],
    ["say() { echo function; }; say", "function"],
  ];
  for (const [source, stdout] of uses) {
    expect([source, await script(workspace, source)]).toMatchObject([
      source,
      { stdout: `${stdout}\n`, stderr: "" },
    ]);
  }
});

test("it replaces any of the shell's commands", async () => {
  const names = ["grep", "bash", "sh", "timeout", "xargs", "env", "find", "cat", "git", "node", "curl"];
  const workspace = openShell({ commands: Object.fromEntries(names.map((name) => [name, say])) });
  const { stdout } = await script(workspace, names.map((name) => `${name} -c ${name}`).join("\n"));
  expect(stdout).toBe(names.map((name) => `<-c|${name}>\n`).join(""));
});

test("replacing bash leaves the other commands as they are", async () => {
  const source = "echo in | bash -c x; timeout 9 echo t; env echo e; echo x | xargs echo; sh -c 'echo s'";
  expect((await script(openShell({ commands: { bash: copy } }), source)).stdout).toBe("in\nt\ne\nx\ns\n");
});

test("it gets the directory, the exported variables, the access and the run's tree", async () => {
  const probe = {
    async run([path], { cwd, env, access, resolvePath, fs }) {
      const text = await fs.readFile(await resolvePath(path), "utf8");
      return { stdout: JSON.stringify([cwd, env.A, env.B, env.C, access, text]), stderr: "e", exitCode: 3 };
    },
  };
  const source = "mkdir d; cd d; echo -n x > f; export A=1; B=2; C=3 probe $PWD/f";
  expect(await script(openShell({ commands: { probe } }), source, { commit: "never" })).toMatchObject({
    stdout: '["/workspace/d","1",null,"3","read-write","x"]',
    stderr: "e",
    exitCode: 3,
  });
  const commands = { probe, access: { run: (_, { access }) => ({ stdout: access }) } };
  expect(await script(openShell({ commands, access: "read" }), "access; probe /etc")).toMatchObject({
    stdout: "read",
    stderr: expect.stringMatching(/^probe: /),
    exitCode: 1,
  });
});

test("a throw or a wrong result prints the name and gives 1", async () => {
  const results = [{ exitCode: 256 }, { stdout: "kept back", stderr: 5 }, { output: "" }, "text"];
  const commands = {
    quiet: { run() {} },
    wrong: { run: ([index]) => results[index] },
    fail: {
      run() {
        throw new Error("no such ticket");
      },
    },
  };
  const source = "quiet; echo $?; fail; echo $?; for i in 0 1 2 3; do wrong $i; echo $?; done";
  const { stdout, stderr } = await script(openShell({ commands }), source);
  expect(stdout).toBe("0\n1\n1\n1\n1\n1\n");
  expect(stderr).toMatch(/^fail: no such ticket\n(wrong: .*\n){4}$/);
});

test("bytes pass unchanged, and stdin is a stream", async () => {
  const bytes = randomBytes(5 << 20);
  const first = {
    run: async (_, { stdin }) => ({ stdout: (await stdin.getReader().read()).value.subarray(0, 2) }),
  };
  const workspace = openShell({ commands: { copy, first, big: { run: () => ({ stdout: bytes }) } } });
  const source = "big | copy > f; md5sum < f; yes | first; big | head -c 1 | wc -c; copy | wc -c";
  const { stdout } = await script(workspace, source, { stdin: "abc" });
  expect(stdout).toBe(`${createHash("md5").update(bytes).digest("hex")}  -\ny\n1\n3\n`);
});

test.each([
  ["timeout", "timeout 0.3 hang", {}, () => {}, 124],
  ["the run's timeout", "hang", { timeoutMs: 1000 }, () => {}, 124],
  ["kill()", "hang", {}, (handle) => handle.kill(), 130],
  ["close()", "hang", {}, (_, workspace) => workspace.close(), 130],
  ["the script's end", "hang & begun", {}, () => {}, 0],
  ["the shell's kill", "hang & begun; kill $!; aborted", {}, () => {}, 0],
])("%s aborts it, and the run waits until it has settled", async (_, source, options, end, exitCode) => {
  const [begun, aborted] = [latch(), latch()];
  let hasSettled = false;
  async function run(_args, { signal }) {
    begun.resolve();
    await once(signal, "abort");
    aborted.resolve();
    await sleep(30);
    hasSettled = signal.aborted;
  }
  const commands = {
    hang: { run },
    begun: { run: () => begun.promise },
    aborted: { run: () => aborted.promise },
  };
  const workspace = openShell({ commands });
  const handle = await workspace.runtime.exec(source, options);
  const result = handle.result().then((ended) => [ended.exitCode, hasSettled]);
  await begun.promise;
  await end(handle, workspace);
  expect(await result).toEqual([exitCode, true]);
});
