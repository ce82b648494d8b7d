const { once } = require("node:events");
const { directoryWith, refused, start, succeeded, workcell } = require("../support/command-line.js");

const sh = (...args) => workcell(directoryWith(), "sh", ...args);

test("it runs a script, with its streams and its exit code", async () => {
  expect(await sh("-c", "echo hi | jq -R .")).toEqual(succeeded('"hi"\n'));
  expect(await sh("-c", 'echo "$WHO" >&2; exit 7', "--env", "WHO=me")).toEqual({
    code: 7,
    stdout: "",
    stderr: "me\n",
  });
});

test("a file gets its arguments as text, and --storage keeps what it writes", async () => {
  const cwd = directoryWith({ "save.sh": '\ufeff#!/bin/bash\nprintf "%s|" "$@" > saved\n' });
  const args = ["a b", "$(echo c)", "'"];
  expect(await workcell(cwd, "sh", "save.sh", ...args, "--storage", "db")).toEqual(succeeded());
  expect(await workcell(cwd, "fs", "cat", "saved", "--storage", "db")).toEqual(succeeded("a b|$(echo c)|'|"));
  const readOnly = await workcell(cwd, "sh", "-c", "rm saved", "--storage", "db", "--read-only");
  expect(readOnly).toMatchObject({ code: 1, stderr: expect.stringContaining("Read-only") });
});

test("stdin and stdout are live", async () => {
  const { child, ended } = start(directoryWith(), ["sh", "-c", 'read -r a; echo "got $a"; cat']);
  child.stdin.write("one\n");
  expect(String(await once(child.stdout, "data"))).toBe("got one\n");
  child.stdin.end("two\n");
  expect(await ended).toEqual(succeeded("got one\ntwo\n"));
});

test("git and node work, and curl needs --allow-net", async () => {
  const script = `node -e 'require("fs").writeFileSync("a", "1")' && git init -q && git status --short; command -v curl`;
  expect(await sh("-c", script)).toEqual({ code: 1, stdout: "?? a\n", stderr: "" });
  expect((await sh("-c", "command -v curl", "--allow-net")).code).toBe(0);
});

test("a program of `run` can start commands", async () => {
  const cwd = directoryWith({
    "a.js": 'process.stdout.write(require("child_process").execSync("echo a | tr a b"))',
  });
  expect(await workcell(cwd, "run", "a.js")).toEqual(succeeded("b\n"));
});

test("a timeout and a signal end it as they end a command", async () => {
  const late = await sh("-c", "sleep 30", "--timeout", "200ms");
  expect(late).toMatchObject({ code: 124, stderr: expect.stringContaining("--timeout") });
  const { child, ended } = start(directoryWith(), ["sh", "-c", "echo up; sleep 30"]);
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  expect((await ended).code).toBe(143);
});

test("it needs exactly one of a script and a file", async () => {
  expect(await sh()).toEqual(refused(2, /either a script or a file/));
  expect(await sh("-c", "true", "file")).toEqual(refused(2, /either a script or a file/));
  expect(await sh("-c")).toEqual(refused(2, /-c needs a value. Write -c <script>/));
});
