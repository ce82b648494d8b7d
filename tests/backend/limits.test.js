// A default must not turn a right program into a wrong answer.
const { failureOf, refusalOf, saying } = require("../support/failures.js");
const { main, open, openWith, returned, run } = require("../support/guest.js");

const MIB = 1 << 20;
const MARK = "...[stdio truncated]";
const modules = { "ws:probe": { take: () => null, make: ([length]) => "r".repeat(length) } };
const probing = (body) => main(body, `import { take, make } from "ws:probe";`);

/** Prints how many calls succeed, and swallows the error of the first that does not. */
const untilRefused = (call) =>
  probing(
    `let count = 0; try { for (; count < 20_000; count++) await ${call}; } catch {} console.log(count);`,
  );

describe("by default, files", () => {
  test("are not bounded by a count of calls or of entries", async () => {
    const source = probing(`for (let n = 0; n < 10_500; n++) await fs.writeFile("f" + n, "");
      await take();
      return (await fs.readdir(".")).length;`);
    const { value, usage } = await run(open({ modules }), source);
    expect(value).toBe(10_500);
    expect(usage.hostCalls).toBeGreaterThan(10_500);
  });

  test("are not bounded by the bytes of one call, or of all", async () => {
    const source = main(`const block = new Uint8Array(20 << 20);
      let total = 0;
      for (let n = 0; n < 14; n++) {
        await fs.writeFile("big", block);
        total += (await fs.readFile("big")).length;
      }
      return total;`);
    expect(await returned(open(), source)).toBe(280 * MIB);
  });

  test("are not read whole into less memory than they need", async () => {
    const workspace = await openWith({ "/workspace/big": "x".repeat(20 * MIB) }, { maxMemoryMb: 16 });
    expect((await failureOf(workspace, main(`await fs.readFile("big");`))).message).toContain("maxMemoryMb");
  });
});

describe("a spent total", () => {
  const TOTALS = [
    ["maxCapabilityCalls", 5, "ERR_CALL_LIMIT", `(count % 2 ? take() : fs.stat("."))`, 5],
    ["maxCapabilityRequestBytes", 3500, "ERR_REQUEST_TOTAL_LIMIT", `take("q".repeat(1000))`, 3],
    ["maxCapabilityRequestBytes", 3500, "ERR_REQUEST_TOTAL_LIMIT", `fs.writeFile("a", "q".repeat(1000))`, 3],
    ["maxCapabilityResponseBytes", 3500, "ERR_RESPONSE_TOTAL_LIMIT", "make(1000)", 3],
    ["maxCapabilityResponseBytes", 3500, "ERR_RESPONSE_TOTAL_LIMIT", `fs.readFile("a")`, 3],
  ];
  const files = { "/workspace/a": "a".repeat(1000) };

  test.each(TOTALS)(
    "of %s %d fails each run with %s, though %s is caught",
    async (name, max, code, call, count) => {
      const workspace = await openWith(files, { [name]: max, modules });
      const expected = { status: "failed", stdout: `${count}\n`, error: saying(code, name) };
      expect(await run(workspace, untilRefused(call))).toMatchObject(expected);
      expect(await run(workspace, untilRefused(call))).toMatchObject(expected);
    },
  );

  test.each(TOTALS)(
    "of %s %d and its %s from %s can be caught under workers",
    async (name, max, _, call, count) => {
      const workspace = await openWith(files, { profile: "workers", [name]: max, modules });
      expect(await run(workspace, untilRefused(call))).toMatchObject({ exitCode: 0, stdout: `${count}\n` });
    },
  );

  test.each([
    ["take()", 10_000, "ERR_CALL_LIMIT"],
    [`take("q".repeat(15 << 20))`, 17, "ERR_REQUEST_TOTAL_LIMIT"],
    ["make(16 << 20)", 16, "ERR_RESPONSE_TOTAL_LIMIT"],
  ])("comes by default after %s is called %d times", async (call, count, code) => {
    expect(await run(open({ modules }), untilRefused(call))).toMatchObject({
      stdout: `${count}\n`,
      error: { code },
    });
  });

  test("is not what one call of too many bytes is", async () => {
    const source = probing("return make((16 << 20) + 1).catch((error) => error.code);");
    expect(await returned(open({ modules }), source)).toBe("ERR_CALL_SIZE_LIMIT");
  });
});

test("a limit that is set brings no other to bear on files", async () => {
  const source = main(
    `await fs.writeFile("big", new Uint8Array(17 << 20)); return (await fs.stat("big")).size;`,
  );
  expect(await returned(open({ maxCapabilityCalls: 10 }), source)).toBe(17 * MIB);
});

describe("imports", () => {
  const chain = (length) =>
    Object.fromEntries(
      Array.from({ length }, (_, n) => [
        `/workspace/${n + 1}.js`,
        n === 0 ? `export default "floor";` : `export { default } from "./${n}.js";`,
      ]),
    );

  test("spend no calls", async () => {
    const workspace = await openWith(chain(3), { maxCapabilityCalls: 1 });
    const source = main(`return [floor, (await fs.stat(".")).isDirectory()];`, `import floor from "./3.js";`);
    expect(await returned(workspace, source)).toEqual(["floor", true]);
  });

  test("nest 1,000 deep", async () => {
    const workspace = await openWith(chain(1001));
    expect(await returned(workspace, `export { default } from "./1000.js";`)).toBe("floor");
    expect((await refusalOf(workspace, `export { default } from "./1001.js";`)).message).toContain(
      "maxImportDepth",
    );
  });

  test("reach 10,000 modules", async () => {
    const paths = Array.from({ length: 10_000 }, (_, n) => `/workspace/${n}.js`);
    const workspace = await openWith(Object.fromEntries(paths.map((path) => [path, "export {};"])));
    const importing = (some) => `${some.map((path) => `import "${path}";`).join("")} export default 1;`;
    expect(await returned(workspace, importing(paths.slice(1)))).toBe(1);
    expect((await refusalOf(workspace, importing(paths))).message).toContain("maxModules");
  });
});

describe("output", () => {
  test("is cut at 32 MiB", async () => {
    const source = main(`for (let n = 0; n < 33; n++) console.log("o".repeat((1 << 20) - 1));`);
    const { exitCode, stdout } = await run(open(), source, { output: false });
    expect([exitCode, stdout.length, stdout.slice(-MARK.length)]).toEqual([0, 32 * MIB + MARK.length, MARK]);
  });

  test.each([
    ["node", 4, `abc\n${MARK}`],
    ["node", 6, `abc\n${MARK}`],
    ["node", 8, "abc\ndef\n"],
    ["workers", 6, "abc\n"],
  ])("under %s with room for %d bytes is %j", async (profile, maxStdioBytes, stdout) => {
    const source = main(`console.log("abc"); console.log("def");`);
    expect(await run(open({ profile, maxStdioBytes }), source)).toMatchObject({ exitCode: 0, stdout });
  });

  test("that alternates between streams is whole, and does not take an event for each write", async () => {
    const source = main(`for (let n = 0; n < 200_000; n++) { console.log(n); console.error(-n - 1); }`);
    const text = { stdout: "", stderr: "" };
    const names = [];
    for await (const { name, value } of await open().runtime.exec(source, {
      encoding: "utf8",
      output: false,
    })) {
      if (name !== "exit") text[name] += value;
      names.push(name);
    }
    const lines = (number) => Array.from({ length: 200_000 }, (_, n) => `${number(n)}\n`).join("");
    expect(text.stdout === lines((n) => n) && text.stderr === lines((n) => -n - 1)).toBe(true);
    expect(names.slice(0, 50_000).every((name, n) => name === (n % 2 ? "stderr" : "stdout"))).toBe(true);
    expect(names.length).toBeLessThan(150_000);
  });
});
