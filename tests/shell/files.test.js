const { fill, openShell, script } = require("../support/shell.js");

test("a script stays within its root, by any path or link", async () => {
  const workspace = openShell();
  await fill(workspace.fs, "/", { "secret/key": "k", "workspace/link": { link: "/secret/key" } });
  const attempts = [
    "cat /secret/key",
    "cat < ../secret/key",
    "cat link",
    ". ./link",
    "echo x > link",
    "echo x > /new",
  ];
  const source = `${attempts.map((each) => `${each} || echo no`).join("\n")}\necho /secret/*`;
  expect((await script(workspace, source)).stdout).toBe(`${"no\n".repeat(attempts.length)}/secret/*\n`);
  expect(await workspace.fs.readFile("/secret/key", "utf8")).toBe("k");
});

test("/tmp is the run's own", async () => {
  const workspace = openShell();
  expect(await script(workspace, "echo a > /tmp/f; cat /tmp/f")).toMatchObject({
    stdout: "a\n",
    changes: [],
  });
  expect((await script(workspace, "[ -e /tmp/f ]")).exitCode).toBe(1);
});

test("when read-only, a write is that command's error", async () => {
  const workspace = openShell({ access: "read" });
  await fill(workspace.fs, "/workspace", { f: "a\n" });
  const writes = ["echo x > f", "seq 1 >> f", "{ echo x; } > g", "rm f", "mkdir d"];
  const result = await script(workspace, `${writes.map((each) => `${each}; echo $?`).join("\n")}\ncat f`);
  expect(result).toMatchObject({ exitCode: 0, stdout: `${"1\n".repeat(writes.length)}a\n`, changes: [] });
});

test.each([
  "yes > f",
  "yes | gzip | head -c 30000 | gunzip > f",
  "printf '%9999s' {1..200} > f",
  "yes > /tmp/f",
])("the quota is an ordinary error of %s", async (source) => {
  const workspace = openShell({}, { maxStorageBytes: 1 << 20 });
  const result = await script(workspace, `${source} || echo failed; rm -f f /tmp/f; echo a > g; cat g`);
  expect(result).toMatchObject({
    exitCode: 0,
    stdout: "failed\na\n",
    stderr: expect.stringMatching(/quota/),
  });
});

test("a result lists the changes, and `commit` can withhold them", async () => {
  const workspace = openShell();
  const dry = await script(workspace, "echo a > f; cat f", { commit: "never" });
  expect(dry).toMatchObject({ stdout: "a\n", changes: [{ path: "/workspace/f" }] });
  await script(workspace, "echo a > g; false", { commit: "on-success" });
  await script(workspace, "echo a > h", { commit: "on-success" });
  expect((await script(workspace, "ls")).stdout).toBe("h\n");
});

test("a fork's script leaves the parent alone", async () => {
  const workspace = openShell();
  await script(workspace, "echo a > f");
  const fork = await workspace.fork();
  expect((await script(fork, "echo b >> f; cat f")).stdout).toBe("a\nb\n");
  expect((await script(workspace, "cat f")).stdout).toBe("a\n");
});
