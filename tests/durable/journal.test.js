// What a replay run's journal answers, and what it does with a guest that takes another path.
const { expect, storiesOf } = require("../support/durable.js");

const story = storiesOf(__filename);

/** A guest cannot tell its attempts apart, unless the backend changes: here, the first one alone allows `eval`. */
const IS_FIRST = `const isFirst = (() => { try { return eval("true"); } catch { return false; } })();`;
const openChanged = (app, options) => app.open({ allowEval: false, ...options });

story(
  "calls match by function and arguments, whatever their position, key order or undefined fields",
  (app) => {
    app.open({ host: { next: () => app.calls.push({}) } });
    return app.startAndStall(`${IS_FIRST}
      const calls = [
        () => note(isFirst ? { a: 1, b: { c: 2, d: 3 } } : { b: { d: 3, c: 2 }, e: undefined, a: 1 }),
        () => note(isFirst ? new Uint8Array([1, 2]) : new Uint8Array([0, 1, 2]).subarray(1)),
        () => fs.promises.writeFile("a", isFirst ? new Uint8Array([65]) : Buffer.from("A")),
        () => Promise.all([host.next(), host.next()]),
      ];
      const answers = await Promise.all((isFirst ? calls : calls.reverse()).map((call) => call()));
      await stall();
      return [answers[0], [...answers[2]], answers[3]];`);
  },
  async (app) => {
    openChanged(app, { host: { next: () => "again" } });
    expect(await app.value()).toEqual([[3, 4], [1, 2], { a: 1, b: { c: 2, d: 3 } }]);
    expect(app.noted()).toHaveLength(2);
  },
);

story(
  "reads, late imports and errors replay as they were, and a change happens once",
  async (app) => {
    const fail = () => Promise.reject(Object.assign(new Error("no luck"), { code: "ELUCK", path: "/p" }));
    app.open({ host: { fail, bytes: () => new Uint8Array(70_000).fill(7) } });
    await app.write("small", "old");
    await app.write("large", "x".repeat(3_000_000));
    await app.write("late.js", "export default 'old module'");
    await app.write("late.cjs", "module.exports = 'old script'");
    await app.startAndStall(`import { createRequire } from "node:module";
      const described = ({ message, code, path }) => ({ message, code, path });
      const seen = [
        fs.readFileSync("small", "utf8"), (await fs.promises.readFile("large")).length, fs.readdirSync("."),
        fs.statSync("small").size, (await import("./late.js")).default, createRequire("/workspace/")("./late.cjs"),
        (await host.bytes()).reduce((sum, byte) => sum + byte), fs.existsSync("missing"),
        await fs.promises.readFile("missing").catch(described), await host.fail().catch(described),
      ];
      fs.appendFileSync("log", "a"); fs.mkdirSync("dir"); fs.renameSync("small", "dir/moved"); fs.rmSync("large");
      await note(seen); await stall(); await fs.promises.appendFile("log", "b");
      return seen;`);
  },
  async (app) => {
    app.open({ host: { fail: () => "fine", bytes: () => null } });
    for (const name of ["small", "missing", "late.js", "late.cjs"]) await app.write(name, "new");
    const seen = await app.value();
    expect([seen]).toEqual(app.noted());
    expect(seen.slice(-2)).toMatchObject([
      { code: "ENOENT" },
      { message: "no luck", code: "ELUCK", path: "/p" },
    ]);
    expect(await Promise.all(["log", "small", "dir/moved"].map((name) => app.read(name)))).toEqual([
      "ab",
      "new",
      "old",
    ]);
  },
);

story(
  "a call in flight is made again with its callId, which counts journaled calls, through many replays",
  (app) =>
    app.startAndStall(`await note(1); fs.existsSync("a"); await stall(1); await note(2); await stall(2);`),
  (app) => app.stalled(),
  async (app) => {
    await app.value();
    expect(app.calls.map(({ callId, life }) => `${callId} in ${life}`)).toEqual(
      ["1 in 1", "3 in 1", "3 in 2", "4 in 2", "5 in 2", "5 in 3"].map((text) => `run:${text}`),
    );
  },
);

story(
  "an unsafe call in flight fails the run even if it is caught, and an answered one replays",
  async (app) => {
    await app.startAndStall(`try { await host.stallUnsafely(); } catch {} await note("went on");`);
    await app.startAndStall(`const n = await host.noteUnsafely(5); await stall(); return n;`, {
      id: "answered",
    });
  },
  async (app) => {
    await app.failure(["ws:host", "stallUnsafely", "safe to repeat"]);
    expect(await app.value("answered")).toBe(5);
    expect([app.noted(), app.noted("noteUnsafely"), app.noted("stallUnsafely").length]).toEqual([[], [5], 1]);
  },
);

for (const limits of [
  { maxCapabilityCalls: 6 },
  { maxCapabilityRequestBytes: 650 },
  { maxCapabilityResponseBytes: 650 },
]) {
  const source = (pause) => `for (let n = 0; n < 9; n++) {
    if (n === 3) await stall(${pause});
    console.log((await note("x".repeat(100))).length);
  }`;
  story(
    `${Object.keys(limits)} spans the attempts`,
    async (app) => {
      app.open(limits);
      await app.start(source(0), { id: "whole" });
      app.memo.whole = await app.failure(Object.keys(limits), "whole");
      await app.startAndStall(source(1));
    },
    async (app) => {
      app.open(limits);
      expect((await app.failure(Object.keys(limits))).stdout).toBe(app.memo.whole.stdout);
    },
  );
}

story(
  "descriptors, their positions and /tmp survive",
  (app) =>
    app.startAndStall(`
      const [out, gone, temporary] = ["out", "gone", "/tmp/open"].map((path) => fs.openSync(path, "w+"));
      for (const fd of [out, gone, temporary]) fs.writeSync(fd, "ab");
      fs.unlinkSync("gone"); fs.renameSync("out", "renamed"); fs.writeFileSync("/tmp/t", "kept");
      const closed = fs.openSync("renamed"); const handle = await fs.promises.open("renamed"); fs.closeSync(closed);
      await handle.read(Buffer.alloc(1));
      const stream = fs.createWriteStream("streamed");
      await new Promise((resolve) => stream.write("one", resolve));
      await stall();
      await new Promise((resolve) => stream.end("two", resolve));
      const texts = [out, gone, temporary].map((fd) => {
        fs.writeSync(fd, "c");
        const bytes = Buffer.alloc(9);
        return bytes.toString("utf8", 0, fs.readSync(fd, bytes, 0, 9, 0));
      });
      return [...texts, await handle.readFile("utf8"), fs.readFileSync("/tmp/t", "utf8")];`),
  async (app) => {
    expect(await app.value()).toEqual(["abc", "abc", "abc", "bc", "kept"]);
    expect([await app.read("renamed"), await app.read("streamed")]).toEqual(["abc", "onetwo"]);
  },
);

story(
  "output is stored once, however it is cut into writes, with no notice",
  (app) =>
    app.startAndStall(`${IS_FIRST}
      for (const text of isFirst ? ["oné", " two\\n"] : ["on", "é two\\nthr"]) process.stdout.write(text);
      console.error("warned");
      await stall();
      console.log("ee"); console.error("again");`),
  async (app) => {
    openChanged(app);
    expect(await app.result()).toMatchObject({
      exitCode: 0,
      stdout: "oné two\nthree\n",
      stderr: "warned\nagain\n",
    });
  },
);

for (const [title, first, second, words] of [
  ["makes another call", `await note("old")`, `await note("new")`, ['note("new")', 'note("old")']],
  ["makes another file call", `fs.existsSync("old")`, `fs.writeFileSync("new", "")`, ["new", "old"]],
  ["finishes early", `await note("old")`, "return", ['note("old")']],
  ["exits early", `await note("old")`, "process.exit(0)", ['note("old")']],
  ["sits idle", `await note("old")`, "await sleep(100_000)", ['note("old")']],
  ["waits for nothing", `await note("old")`, "await new Promise(() => {})", ['note("old")']],
  ["writes other bytes", `console.log("old")`, `console.log("new"); await note("new")`, ["stdout"]],
  ["writes less", `console.error("old")`, "return", ["stderr"]],
  ["has no timer where one fired", `await sleep(1); console.log("old")`, "await sleep(100_000)", []],
]) {
  story(
    `a replay fails if the guest ${title}`,
    (app) =>
      app.startAndStall(
        `${IS_FIRST} try { if (isFirst) { ${first} } else { ${second} } } catch {} await stall();`,
      ),
    async (app) => {
      openChanged(app);
      expect((await app.failure(["different path", ...words])).stdout).not.toContain("new");
      expect(app.calls.filter(({ life }) => life === 2)).toEqual([]);
      await expect(app.read("new")).rejects.toMatchObject({ code: "ENOENT" });
    },
  );
}

story(
  "a call is named in at most 160 characters",
  (app) => app.startAndStall(`${IS_FIRST} await note((isFirst ? "é" : "x").repeat(999)); await stall();`),
  async (app) => {
    openChanged(app);
    const names = (await app.failure("different path")).error.message.match(/ws:host note\("(é+|x+)…/g);
    expect(names.map((name) => name.length)).toEqual([160, 160]);
  },
);
