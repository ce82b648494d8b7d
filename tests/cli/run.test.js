const { once } = require("node:events");
const { closeSync, openSync, readFileSync } = require("node:fs");
const { join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { directoryWith, refused, start, succeeded, workcell } = require("../support/command-line.js");

const ISOLATION = ["--isolation", process.env.WORKCELL_TEST_ISOLATION || "thread"];
const ECHO = `export default async () => {
  let text = "";
  for await (const chunk of process.stdin) text += chunk;
  return text;
};`;

const startRun = (source, flags = [], options = {}) =>
  start(directoryWith({ "a.js": source }), ["run", "a.js", ...ISOLATION, ...flags], options);
const run = (source, ...flags) => startRun(source, flags).ended;

describe("output", () => {
  test("each stream goes to its own, and the value comes last on its own line", async () => {
    const source = `export default (input) => {
      console.error("note");
      process.stdout.write("open line");
      return [input, process.env.A];
    };`;
    expect(await run(source, "--input", "-1", "--env", "A=b=c")).toEqual({
      code: 0,
      stdout: 'open line\n[-1,"b=c"]\n',
      stderr: "note\n",
    });
  });

  test("a value of null is printed only under --profile workers", async () => {
    const source = "export default () => console.log(1);";
    expect(await run(source)).toEqual(succeeded("1\n"));
    expect(await run(source, "--profile", "workers")).toEqual(succeeded("1\nnull\n"));
  });

  test("--max-output cuts it", async () => {
    const { stdout } = await run(
      `export default () => console.log("x".repeat(2000));`,
      "--max-output",
      "1.5KiB",
    );
    expect([stdout.length, stdout.slice(-11)]).toEqual([1536, " truncated]"]);
  });

  test("bytes are not decoded, and the exit code is the run's", async () => {
    const source = "export default () => { process.stdout.write(Uint8Array.of(255, 0)); process.exit(7); };";
    const { ended } = startRun(source, [], { encoding: "hex" });
    expect(await ended).toEqual({ code: 7, stdout: "ff00", stderr: "" });
  });

  test("a slow reader gets all of a long output", async () => {
    const { child, ended } = startRun(
      `export default () => { for (let n = 0; n < 3000; n++) console.log("x".repeat(999)); return 1; };`,
    );
    await once(child.stdout, "data");
    child.stdout.pause();
    await sleep(100);
    child.stdout.resume();
    const { code, stdout } = await ended;
    expect([code, stdout.length, stdout.slice(-4)]).toEqual([0, 3_000_002, "x\n1\n"]);
  });

  test("a closed pipe ends an endless run quietly", async () => {
    const { child, ended } = startRun(
      "export default () => new Promise(() => setInterval(() => console.log('y'), 1));",
    );
    await once(child.stdout, "data");
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: "" });
  });

  test("a closed pipe does not hide the exit code of a run that has ended", async () => {
    const { child, ended } = startRun("export default () => process.exit(3);", ["--json"]);
    child.stdout.destroy();
    expect(await ended).toEqual({ code: 3, stdout: "", stderr: "" });
  });

  test("--json prints only the result, with its output uncut", async () => {
    const source = `export default () => { console.log("a\\n".repeat(5000)); console.error("b"); return 2; };`;
    const { stdout, ...rest } = await run(source, "--json");
    expect(rest).toEqual({ code: 0, stderr: "" });
    const result = { status: "completed", stdout: `${"a\n".repeat(5000)}\n`, stderr: "b\n", value: 2 };
    expect(JSON.parse(stdout)).toMatchObject(result);
  });
});

describe("the entry", () => {
  test("can come from stdin", async () => {
    const { child, ended } = start(directoryWith(), ["run", "-", ...ISOLATION]);
    child.stdin.end(ECHO);
    expect(await ended).toEqual(succeeded('""\n'));
  });

  test("is TypeScript by its name, even if it also parses as JavaScript", async () => {
    const cwd = directoryWith({ "a.ts": "const f = (x) => x; export default () => f<string>('ts');" });
    expect(await workcell(cwd, "run", "a.ts", ...ISOLATION)).toEqual(succeeded('"ts"\n'));
  });

  test("can have a byte order mark, a #! line and CRLF", async () => {
    expect(await run("\ufeff#!/usr/bin/env x\r\nexport default `é\r\n`;\r\n")).toEqual(succeeded('"é\\n"\n'));
  });

  test.each([
    ["latin1", 'export default "é"'],
    ["utf16le", "\ufeffexport default 1"],
  ])("is refused in %s", async (encoding, source) => {
    expect(await run(Buffer.from(source, encoding))).toEqual(refused(1, /a.js is not UTF-8/));
  });
});

describe("a failure", () => {
  test("shows its message once, and its stack with the file's name", async () => {
    expect(await run('function fail() {\n  throw new Error("boom");\n}\nexport default fail;')).toEqual({
      code: 1,
      stdout: "",
      stderr: "Error: boom\n    at fail (a.js:2:9)\n",
    });
  });

  test("to parse names the file, and is a result under --json", async () => {
    const { code, stdout, stderr } = await run("export default )", "--json");
    expect([code, stderr]).toEqual([1, expect.stringContaining("a.js:1:16")]);
    expect(JSON.parse(stdout)).toMatchObject({ status: "failed", error: { code: "ERR_SYNTAX" } });
  });

  test.concurrent.each([
    ["e\0x\0", [], "UTF-16"],
    ['import "./b.js"; export default 1', [], "workcell fs import"],
    ['require("lodash")', [], "workcell fs import"],
    ['import "lodash"; export default 1', ["--profile", "workers"], "bundle it"],
    ["console.log(1)", ["--profile", "workers"], "export default"],
    ['import "../b.js"; export default 1', [], "workcell fs import"],
    ['export default "x".repeat(1 << 20)', [], "--max-result"],
    ['export default "x".repeat(1024)', ["--max-result", "1k"], "1024 bytes"],
    [
      'import fs from "node:fs/promises"; export default () => fs.writeFile("a", "x".repeat(1 << 20))',
      ["--max-storage", "1mb"],
      "--max-storage",
    ],
    ["export default () => { for (;;); }", ["--timeout", "50ms"], "--timeout"],
    ["export default () => { for (const all = []; ; ) all.push([1]); }", ["--memory", "16"], "--memory"],
  ])("of %j says what to do", async (source, flags, advice) => {
    expect(await run(source, ...flags)).toEqual({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining(advice),
    });
  });
});

describe("stdin", () => {
  test("reaches the guest, however late it comes", async () => {
    const { child, ended } = startRun(ECHO);
    await sleep(300);
    child.stdin.end("é".repeat(200_000));
    expect(await ended).toEqual(succeeded(`"${"é".repeat(200_000)}"\n`));
  });

  test("that stays open holds nothing up once the guest has what it wants", async () => {
    const { child, ended } = startRun("for await (const chunk of process.stdin) return String(chunk);");
    child.stdin.write("one");
    expect(await ended).toEqual(succeeded('"one"\n'));
  });

  test("that the guest does not read is left for the next reader", async () => {
    const file = openSync(join(directoryWith({ list: "one\n" }), "list"));
    try {
      const { ended } = startRun("process.stdin.isTTY;", [], { stdio: [file, "pipe", "pipe"] });
      expect(await ended).toEqual(succeeded());
      expect(readFileSync(file, "utf8")).toBe("one\n");
    } finally {
      closeSync(file);
    }
  });
});

test("arguments go to the guest, and so do flags after --", async () => {
  expect(await run("return process.argv.slice(2);", "a", "", "--", "--json")).toEqual(
    succeeded('["a","","--json"]\n'),
  );
});

describe("permissions", () => {
  const HELD = `import { permissions } from "runtime:process";
    export default () => ["write", "net", "run", "imports", "workers"].filter((name) => permissions.has(name));`;

  test.concurrent.each([
    [[], ["write"]],
    [
      ["--read-only", "--allow", "net,run"],
      ["net", "run"],
    ],
    [
      ["--allow-workers", "--allow", "imports"],
      ["write", "imports", "workers"],
    ],
  ])("%j grants %j", async (flags, held) => {
    expect(await run(HELD, ...flags)).toEqual(succeeded(`${JSON.stringify(held)}\n`));
  });

  test("--allow-env shows this process's environment", async () => {
    const source = 'import { env } from "runtime:process"; export default () => env.COLOUR;';
    const { ended } = startRun(source, ["--allow-env"], { env: { COLOUR: "red" } });
    expect(await ended).toEqual(succeeded('"red"\n'));
  });
});

describe("Ctrl-C", () => {
  /** A terminal signals the whole process group. */
  async function interrupt({ child }) {
    await once(child.stdout, "data");
    process.kill(-child.pid, "SIGINT");
  }

  test("cancels a run that never yields, whose output came live", async () => {
    const started = startRun('export default () => { console.log("up"); for (;;); };', [], {
      detached: true,
    });
    await interrupt(started);
    expect(await started.ended).toMatchObject({ code: 130, stdout: "up\n" });
  });

  test("goes to a guest that may handle it, and cancels the second time", async () => {
    const source = `import { onSignal } from "runtime:process";
      export default () => new Promise(() => {
        onSignal("SIGINT", (name) => console.log(name));
        setTimeout(() => console.log("up"), 10);
        setInterval(() => {}, 1000);
      });`;
    const started = startRun(source, ["--allow-signals"], { detached: true });
    await interrupt(started);
    await interrupt(started);
    expect(await started.ended).toMatchObject({ code: 130, stdout: "up\nSIGINT\n" });
  });
});
