const { failureOf, saying } = require("../support/failures.js");
const { open, openWith, returned } = require("../support/guest.js");
const { direct, serve } = require("../support/servers.js");
const { answer, denied, ECHO, openWithWorkers, parent, resultOf } = require("../support/workers.js");

describe("the entry", () => {
  test.each([
    `"./worker.js"`,
    `"worker.js"`,
    `"/workspace/worker.js"`,
    `"file:///workspace/worker.js"`,
    `new URL("./worker.js", import.meta.url)`,
  ])("may be %s", async (url) => {
    const urls = await answer(
      "postMessage([import.meta.url, location.href]);",
      `return next(new Worker(${url}));`,
    );
    expect(urls).toEqual(Array(2).fill("file:///workspace/worker.js"));
  });

  test("resolves from the calling agent's entry, not from the calling file", async () => {
    const files = {
      "a/outer.js": `import { go } from "../b/go.js"; postMessage(await next(go()));`,
      "b/go.js": `export const go = () => new Worker("./inner.js");`,
      "a/inner.js": `postMessage("a");`,
      "b/inner.js": `postMessage("b");`,
    };
    expect(await answer(files, `return next(start({ permissions: "inherit" }, "a/outer.js"));`)).toBe("a");
  });

  test("may have just been written, and have imports, with no permission of its own", async () => {
    const body = `await fs.writeFile("new.ts", 'import { n } from "./n.js"; import m from "lib"; postMessage(n + m as number);');
      return next(new Worker("./new.ts"));`;
    const modules = { lib: "export default 2;" };
    expect(await answer({ "n.js": "export const n = 5;" }, body, { modules })).toBe(7);
  });

  test("is never fetched, even from a server that the run may reach", async () => {
    const server = await serve();
    const error = await answer({}, `return refusal(new Worker("${server.url}/worker.js"));`, direct(server));
    expect([error.message, server.sockets]).toEqual([expect.stringContaining("workspace file"), []]);
  });

  test("may do I/O at its top level", async () => {
    const files = { "worker.js": `postMessage(await fs.readFile("a.txt", "utf8"));`, "a.txt": "é" };
    expect(await answer(files, `return next(start({ permissions: ["read"] }));`)).toBe("é");
  });

  test.each([
    ["a data: URL", `"data:text/javascript,postMessage(1)"`, "workspace file"],
    ["a blob: URL", `"blob:null/1"`, "workspace file"],
    ["a missing file", `"./absent.js"`, "absent.js"],
    ["a file outside the root", `"../outside.js"`, "outside.js"],
    ["a syntax error", `"./syntax.js"`, "syntax.js"],
    ["a link error", `"./link.js"`, "absent"],
  ])("fires an error later, and runs nothing, for %s", async (_, url, fragment) => {
    const files = {
      "/outside.js": `console.log("ran");`,
      "loud.js": `console.log("ran");`,
      "syntax.js": `import "./loud.js"; let = = 1;`,
      "link.js": `import { absent } from "./loud.js"; absent();`,
    };
    const { value, stdout } = await resultOf(files, `return refusal(new Worker(${url}));`);
    expect([value.message, stdout]).toEqual([expect.stringContaining(fragment), ""]);
  });
});

test.each([
  ["", "url"],
  ["7", "url"],
  [`"worker.js", 7`, "options"],
  [`"worker.js", { permissions: "read" }`, "permissions"],
  [
    `"worker.js", { permissions: ["raed"] }`,
    /raed.*read.*write.*imports.*net.*listen.*env.*run.*signals.*workers/,
  ],
  [`"worker.js", { env: "all" }`, "env"],
  [`"worker.js", { env: null }`, "env"],
  [`"worker.js", { memory: 0 }`, "memory"],
  [`"worker.js", { memory: 1.5 }`, "memory"],
  [`"worker.js", { memory: "32" }`, "memory"],
  [`"worker.js", { name: {} }`, "name"],
  [`"worker.js", { type: "classic" }`, "type"],
])("new Worker(%s) throws", async (args, pattern) => {
  const error = await answer(ECHO, `return attempt(() => new Worker(${args}));`);
  expect(error).toMatchObject({ name: "TypeError", message: expect.stringMatching(pattern) });
});

test.each([
  [[], "workers"],
  [["imports"], "workers"],
  [["workers"], "imports"],
])("a parent that holds %j is told that it needs %s", async (permissions, missing) => {
  const workspace = await openWith({ "/workspace/worker.js": "postMessage(1);" }, { permissions });
  expect(await returned(workspace, parent("return refusal(start());"))).toMatchObject(denied(missing));
});

test("a run without read cannot start a workspace file", async () => {
  const permissions = ["workers", "imports"];
  expect(await answer(ECHO, "return refusal(start());", {}, { permissions })).toMatchObject(denied("read"));
});

describe("import() in a worker", () => {
  const files = {
    "worker.js": `const name = "./late" + ".js";
      const loads = [() => import("./late.js"), () => import(name), () => import("lib"), () => import("node:path")];
      postMessage(await Promise.all(loads.map(attempt)));`,
    "late.js": `console.log("late");`,
  };
  const importing = (permissions) =>
    resultOf(
      files,
      "return next(start(input));",
      { modules: { lib: "export {};" } },
      { input: { permissions } },
    );

  test("needs imports, except for a built-in module", async () => {
    const { value, stdout } = await importing(["read"]);
    expect(value).toMatchObject([...Array(3).fill(denied("imports")), "ok"]);
    expect([value[0].message, stdout]).toEqual([expect.stringContaining("permissions option"), ""]);
  });

  test("may be computed, and evaluates a module once", async () => {
    expect(await importing(["imports"])).toMatchObject({ value: Array(4).fill("ok"), stdout: "late\n" });
  });
});

test("64 workers may live at once, nested ones included, and an ended one frees its place", async () => {
  const files = { "worker.js": "postMessage(1);", "outer.js": "postMessage(await next(start()));" };
  const body = `const outer = start({ permissions: "inherit" }, "outer.js");
    await next(outer);
    await Promise.all(Array.from({ length: 62 }, () => next(start())));
    const refused = await refusal(start());
    outer.terminate();
    return [refused, await Promise.all([next(start()), next(start())]), await refusal(start())];`;
  const tooMany = saying("ERR_WORKER_LIMIT", "too many workers");
  expect(await answer(files, body)).toMatchObject([tooMany, [1, 1], tooMany]);
});

test.each([
  ["terminated", "postMessage(+name);", "worker.terminate();"],
  ["closed", "postMessage(+name); close();", ""],
])(
  "hundreds of workers start in turn, each %s before the next",
  async (_, source, ending) => {
    const body = `let sum = 0;
    for (let n = 1; n <= 300; n++) { const worker = start({ name: String(n) }); sum += await next(worker); ${ending} }
    return sum;`;
    expect(await answer(source, body, {}, { timeoutMs: 60_000 })).toBe(45_150);
  },
  70_000,
);

test.each([`new Worker("./worker.js")`, `new Worker("./worker.js").terminate()`, `new Worker("data:,")`])(
  "%s at module scope fails the run",
  async (statement) => {
    const error = await failureOf(
      await openWithWorkers(ECHO, { profile: "workers" }),
      `${statement}; export default 1;`,
    );
    expect(error).toMatchObject(saying("ERR_IO_WHILE_LOADING", "new Worker"));
  },
);

test("a worker has a scope, a name and globals of its own", async () => {
  const source = `postMessage([self instanceof DedicatedWorkerGlobalScope, self === globalThis, self.name,
    typeof mine, Number.isInteger(navigator.hardwareConcurrency) && navigator.hardwareConcurrency > 0]);`;
  const body = `globalThis.mine = 1; return [await next(start({ name: "é", type: "module" })), await next(start())];`;
  expect(await answer(source, body)).toEqual([
    [true, true, "é", "undefined", true],
    [true, true, "", "undefined", true],
  ]);
});

test("the top level has no worker scope", async () => {
  const body =
    "return [typeof DedicatedWorkerGlobalScope, typeof postMessage, navigator.hardwareConcurrency > 0];";
  expect(await returned(open(), parent(body))).toEqual(["undefined", "undefined", true]);
});

test("huge options and specifiers are refused before they wait in the application", async () => {
  const source = `postMessage(await attempt(() => import("./" + "x".repeat(1 << 17))));`;
  const body = `const huge = "x".repeat(3 << 20);
    return [await refusal(start({ name: huge })), await refusal(start({ env: { huge } })),
      await next(start({ permissions: "inherit", env: { large: "x".repeat(1 << 20) } }))];`;
  const tooLarge = { code: "ERR_WORKER_LIMIT", message: expect.stringContaining("maxEnvBytes") };
  const tooLong = { code: "ENAMETOOLONG", message: expect.stringContaining("too long") };
  expect(await answer(source, body)).toMatchObject([tooLarge, tooLarge, tooLong]);
});
