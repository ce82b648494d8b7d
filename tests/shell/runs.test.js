const { openShell, script } = require("../support/shell.js");

async function* chunks(isOpen) {
  yield Buffer.from("a b\nc");
  yield Buffer.from("\nd\n");
  if (isOpen) await new Promise(() => {});
}

describe("stdin", () => {
  const workspace = openShell();

  test.each([
    ["mkdir -p d; f() { echo hi; }; f | cat; trap 'echo bye' EXIT; exit 3", "hi\nbye\n", 3],
    ["read a b; IFS= read -r c; echo $b $a $c", "b a c\n", 0],
    ["read -n 1 a; bash -c 'read b; echo $b'; read; read; read -t 0.05 x; echo $a $?", "b\na 142\n", 0],
    [": | cat; cat < /dev/null; head -1", "a b\n", 0],
  ])("that never ends is read no further than %s needs", async (source, stdout, exitCode) => {
    expect(await script(workspace, source, { stdin: chunks(true) })).toMatchObject({ stdout, exitCode });
  });

  test.each([
    ['while read l; do echo "<$l>" | cat; done', "<a b>\n<c>\n<d>\n"],
    ["read x; cat; cat", "c\nd\n"],
    ["xargs echo", "a b c d\n"],
    ["grep c", "c\n"],
    ['mapfile -t a; echo "$a"; echo "$(</dev/stdin)"', "a b\n\n"],
  ])("as a stream or as bytes, for %s", async (source, stdout) => {
    for (const stdin of [chunks(false), "a b\nc\nd\n"]) {
      expect(await script(workspace, source, { stdin })).toMatchObject({ stdout, exitCode: 0 });
    }
  });

  test("is empty by default, and carries any bytes", async () => {
    expect((await script(workspace, "wc -c")).stdout).toBe("0\n");
    const stdin = Uint8Array.from({ length: 256 }, (_, byte) => byte);
    const { stdout } = await script(workspace, "cat | tee f >/dev/null; cat < f", {
      stdin,
      encoding: undefined,
    });
    expect([...stdout]).toEqual([...stdin]);
  });
});

test("each run is a new shell, with nothing of the host's", async () => {
  const workspace = openShell();
  await script(workspace, "export A=1; mkdir d; cd d; echo kept > f");
  const { stdout } = await script(workspace, "cat d/f; pwd; env | grep -v '^_=\\|^SHLVL=' | sort");
  expect(stdout).toBe(
    "kept\n/workspace\nHOME=/workspace\nPATH=/usr/bin:/bin\nPWD=/workspace\nTMPDIR=/tmp\nUSER=guest\n",
  );
  const options = { cwd: "/workspace/d", env: { HOME: "/h", B: "2" } };
  expect((await script(workspace, "echo $PWD ~ $B", options)).stdout).toBe("/workspace/d /h 2\n");
});

test.each(["sleep 100", "while :; do :; done", "awk 'BEGIN { while (1); }'"])(
  "output and files are there while %s runs",
  async (rest) => {
    const workspace = openShell();
    const run = await workspace.runtime.exec(`echo kept > f; echo a; ${rest}`, { encoding: "utf8" });
    const reader = run.getReader();
    expect((await reader.read()).value).toMatchObject({ name: "stdout", value: "a\n" });
    expect(await workspace.fs.readFile("/workspace/f", "utf8")).toBe("kept\n");
    await run.kill();
  },
);

test.each([
  "sleep 100 &",
  "trap 'echo' EXIT; while :; do sleep 1; done &",
  "(sleep 100 &);",
  "bash -c 'sleep 100 &';",
])("the jobs of %s end with the run", async (source) => {
  expect((await script(openShell(), `${source} exit 4`, { timeoutMs: 20_000 })).exitCode).toBe(4);
});

test("a run has a record, and long output is saved", async () => {
  const { runtime, fs } = openShell();
  const first = await (await runtime.exec("seq 5000; exit 2", { id: "r", encoding: "utf8" })).result();
  expect(first).toMatchObject({ exitCode: 2, stdout: expect.stringMatching(/^3001\n/) });
  expect(await fs.readFile(first.truncated.stdout.path, "utf8")).toMatch(/^1\n2\n/);
  const again = await (await runtime.getExec("r", { encoding: "utf8", output: false })).result();
  expect([again.exitCode, again.stdout.split("\n").length]).toEqual([2, 5001]);
});

test("runs past maxConcurrentRuns wait their turn", async () => {
  const workspace = openShell({ maxConcurrentRuns: 1 });
  await Promise.all([1, 2, 3].map(() => script(workspace, "echo -n '(' >> f; sleep 0.02; echo -n ')' >> f")));
  expect(await workspace.fs.readFile("/workspace/f", "utf8")).toBe("()()()");
});
