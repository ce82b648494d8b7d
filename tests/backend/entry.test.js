// What a run is started with: a file, its arguments and its standard input.
const { createReadStream } = require("node:fs");
const { PassThrough, Readable } = require("node:stream");
const { outcomeInNode } = require("../support/differential.js");
const { refusalOf, saying } = require("../support/failures.js");
const { main, open, openWith, returned, run } = require("../support/guest.js");

describe("exec({ file })", () => {
  const files = {
    "/workspace/bin/tool.ts": `import { name } from "./name"; const all: string[] = process.argv.slice(1); return [name, all, process.cwd()];`,
    "/workspace/bin/name.ts": `export const name: string = "tool";`,
  };

  test.each([
    ["bin/tool.ts", undefined],
    ["/workspace/bin/tool.ts", undefined],
    ["./tool.ts", "/workspace/bin"],
  ])("runs %s from %s, with its imports and arguments", async (file, cwd) => {
    const args = ["--flag", "", "é 😀"];
    expect(await returned(await openWith(files), { file }, { cwd, args })).toEqual([
      "tool",
      ["/workspace/bin/tool.ts", ...args],
      cwd ?? "/workspace",
    ]);
  });

  test.each([
    [{ file: "gone.js" }, {}, "gone.js"],
    [{ file: "../outside.js" }, {}, "outside.js"],
    [{ file: "" }, {}, "file must be"],
    [{ file: 1 }, {}, "file must be"],
    [{ path: "a.js" }, {}, "{ file }"],
    [{ file: "bin/tool.ts", args: [] }, {}, "args"],
    [{ file: "bin/tool.ts" }, { language: "ts" }, "language"],
    ["", { args: "a b" }, "args must be an array"],
    ["", { args: ["a", 1] }, "args[1] must be a string"],
    ["", { args: Array(2 ** 20 + 1).fill("") }, "maxEnvBytes"],
  ])("refuses %j (case %#)", async (source, options, says) => {
    const workspace = await openWith({ ...files, "/outside.js": "" });
    expect((await refusalOf(workspace, source, options)).message).toContain(says);
  });
});

describe("the entry knows that it is the main module", () => {
  const AS_MODULE = `import path from "node:path"; import url from "node:url";
    export const isMain = [
      import.meta.url === "file://" + process.argv[1],
      import.meta.url === url.pathToFileURL(process.argv[1]).href,
      url.fileURLToPath(import.meta.url) === path.resolve(process.argv[1]),
      import.meta.filename === process.argv[1],
      import.meta.main,
    ];`;
  const AS_COMMONJS =
    "exports.isMain = [require.main === module, process.mainModule === module, !module.parent, __filename === process.argv[1]];";

  test.each([
    ["mjs", AS_MODULE, `import * as other from "./other.mjs"; return [isMain, other.isMain];`, 5],
    ["cjs", AS_COMMONJS, `return [exports.isMain, require("./other.cjs").isMain];`, 4],
  ])("as %s, and what it imports is not", async (extension, checks, ending, count) => {
    const source = `${checks} ${ending}`;
    const workspace = await openWith({
      [`/workspace/other.${extension}`]: checks,
      "/workspace/a.js": source,
    });
    const expected = [Array(count).fill(true), Array(count).fill(false)];
    expect(await returned(workspace, source)).toEqual(expected);
    expect(await returned(workspace, { file: "a.js" })).toEqual(expected);
  });
});

describe("stdin", () => {
  const COUNT = `let length = 0; for await (const chunk of process.stdin) length += chunk.length; return length;`;
  const TEXT = `import { text } from "node:stream/consumers"; return await text(process.stdin);`;

  test.each([
    [
      "events",
      `process.stdin.on("data", (chunk) => log("data", chunk)).on("end", () => log("end")); Promise.resolve().then(() => log("promise"));`,
    ],
    [
      "readable",
      `process.stdin.setEncoding("utf8").on("readable", () => { for (let text; (text = process.stdin.read(2)) !== null; ) log(text); });`,
    ],
    ["a pipe", "process.stdin.pipe(process.stdout);"],
    ["a pause", `process.stdin.on("data", log).pause();`],
    [
      "a pause and a later resume",
      `process.stdin.on("data", log).pause(); setTimeout(() => process.stdin.resume(), 20);`,
    ],
    [
      "a pause and a later loop",
      "process.stdin.resume().pause(); setTimeout(async () => { for await (const chunk of process.stdin) log(chunk); }, 20);",
    ],
    [
      "a listener that throws",
      `process.on("uncaughtException", (_, origin) => log(origin)); process.stdin.on("data", () => { throw 1; });`,
    ],
    [
      "its members",
      "log(process.stdin.isTTY, process.stdin.fd, process.stdout.isTTY, process.stdout.fd, process.stderr.fd, process.stdout.columns);",
    ],
  ])("is as in Node with %s", async (_, body) => {
    const [source, stdin] = [`const { log } = console; ${body}`, "línea\ntwo\n"];
    const { stdout, exitCode } = outcomeInNode({ "a.cjs": source }, "a.cjs", { input: stdin });
    expect(await run(open(), source, { stdin })).toMatchObject({ stdout, exitCode });
  });

  test("that is absent ends at once", async () => {
    expect(await returned(open(), COUNT)).toBe(0);
  });

  const CHUNKS = ["a", "", "\ud83d", "\ude00", Uint8Array.of(0xc3), Buffer.of(0xa9)];
  const webStream = (chunks) =>
    new ReadableStream({
      start(controller) {
        for (const chunk of chunks) controller.enqueue(chunk);
        controller.close();
      },
    });

  test.each([
    ["a web stream", () => webStream(CHUNKS)],
    ["a Node stream", () => Readable.from(CHUNKS)],
    [
      "a generator",
      async function* () {
        yield* CHUNKS;
      },
    ],
  ])("may be %s, of text and bytes", async (_, make) => {
    expect(await returned(open(), TEXT, { stdin: make() })).toBe("a😀é");
  });

  test("is read only as far as the guest asks, and is then closed", async () => {
    const seen = [];
    async function* endless() {
      try {
        for (;;) yield `${seen.push("read")}`;
      } finally {
        seen.push("closed");
      }
    }
    expect(await returned(open(), "return 1;", { stdin: endless() })).toBe(1);
    expect(seen).toEqual([]);
    const source = `let text = ""; for await (const chunk of process.stdin) if ((text += chunk).length === 2) return text;`;
    expect(await returned(open(), source, { stdin: endless() })).toBe("12");
    expect(seen).toEqual(["read", "read", "closed"]);
  });

  test("can answer what the guest has written", async () => {
    const stdin = new PassThrough();
    const source = `import { createInterface } from "node:readline/promises";
      const lines = createInterface({ input: process.stdin, output: process.stdout });
      const answers = [await lines.question("one?"), await lines.question("two?")];
      lines.close();
      return answers;`;
    for await (const event of await open().runtime.exec(source, {
      stdin,
      encoding: "utf8",
      timeoutMs: 10_000,
    })) {
      if (event.name === "exit") expect(event).toMatchObject({ code: 0, result: ["ONE?", "TWO?"] });
      else stdin.write(`${event.value.toUpperCase()}\n`);
    }
    expect(stdin.destroyed).toBe(true);
  });

  test.each(["pause", "unref", "destroy"])("that stays silent holds nothing after %s()", async (method) => {
    const source = `process.stdin.on("data", console.log); setTimeout(() => process.stdin.${method}(), 20);`;
    expect(await run(open(), source, { stdin: new PassThrough(), timeoutMs: 10_000 })).toMatchObject({
      exitCode: 0,
    });
  });

  test("that stays silent does not outlast the deadline", async () => {
    const { error } = await run(open(), COUNT, { stdin: new ReadableStream(), timeoutMs: 300 });
    expect(error.code).toBe("ERR_TIMEOUT");
  });

  test("is read to its end for a default export that does not await it", async () => {
    const source = main("process.stdin.pipe(process.stdout);");
    expect((await run(open(), source, { stdin: Readable.from(["a", "b"]) })).stdout).toBe("ab");
  });

  test('may be a stream under "workers" too', async () => {
    expect(
      await returned(open({ profile: "workers" }), main(COUNT), { stdin: Readable.from(["a", "bc"]) }),
    ).toBe(3);
  });

  test("that is a stream reaches a child that inherits it", async () => {
    const source = `import { Command } from "runtime:system";
      await new Command("cat", { stdin: "inherit", stdout: "inherit" }).output();`;
    const { stdout } = await run(open({ permissions: ["run"] }), source, {
      stdin: Readable.from(["a", "b"]),
    });
    expect(stdout).toBe("ab");
  });

  test.each([
    ["breaks", () => createReadStream(`${__filename}.gone`), saying("ERR_STDIN", "ENOENT")],
    ["has objects", () => Readable.from([{}]), saying("ERR_STDIN", "Each chunk must be")],
    [
      "is too long",
      () => Readable.from(["1234", "56789"]),
      saying("ERR_STDIN_LIMIT", "8 bytes", "maxStdinBytes"),
    ],
  ])("that %s fails the run, even if the guest would catch that", async (_, make, error) => {
    const result = await run(open({ maxStdinBytes: 8 }), `try { ${COUNT} } catch {}`, { stdin: make() });
    expect(result).toMatchObject({ exitCode: 1, error });
  });

  test("that is locked is refused", async () => {
    const stdin = new ReadableStream();
    stdin.getReader();
    expect((await refusalOf(open(), "", { stdin })).message).toContain("locked");
  });
});
