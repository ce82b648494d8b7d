const { saying } = require("../support/failures.js");
const { returned } = require("../support/guest.js");
const { direct, serve } = require("../support/servers.js");
const { answer, denied, openWithWorkers, parent, resultOf } = require("../support/workers.js");

const INHERIT = `return next(start({ permissions: "inherit" }));`;

test("a worker holds nothing by default, from the first statement of its first import", async () => {
  const server = await serve();
  const files = {
    "first.js": `export default await Promise.all([() => fs.readdir("."), () => fs.writeFile("made", ""),
      () => fetch("${server.url}")].map(attempt));`,
    "worker.js": `import tried from "./first.js"; postMessage([...tried, await refusal(start())]);`,
  };
  const workspace = await openWithWorkers(files, direct(server));
  const refusals = await returned(workspace, parent("return next(start());"));
  expect(refusals).toMatchObject(["read", "write", "net", "workers"].map(denied));
  expect(server.sockets).toEqual([]);
  await expect(workspace.fs.stat("/workspace/made")).rejects.toMatchObject({ code: "ENOENT" });
});

test("a name that the parent lacks is left out without an error", async () => {
  const source = `postMessage([await attempt(() => fs.readdir(".")), await attempt(() => fs.mkdir("a"))]);`;
  const body = `return next(start({ permissions: ["read", "write", "listen"] }));`;
  expect(await answer(source, body, { access: "read" })).toMatchObject(["ok", denied("write")]);
});

test("a worker stays inside the root", async () => {
  const files = {
    "/secret.txt": "s",
    "worker.js": `postMessage(await attempt(() => fs.readFile("/secret.txt")));`,
  };
  expect((await answer(files, INHERIT)).message).toContain("ENOENT");
});

test("a worker's file calls draw on the run's budget", async () => {
  const source = `postMessage([await attempt(() => fs.readdir(".")), await attempt(() => fs.readdir("."))]);`;
  const outcomes = await answer(source, `await fs.readdir("."); ${INHERIT}`, {
    profile: "workers",
    maxCapabilityCalls: 2,
  });
  expect(outcomes).toMatchObject(["ok", { message: expect.stringContaining("maxCapabilityCalls") }]);
});

test("a worker's output is the run's, under one limit", async () => {
  const source = `console.error("e"); console.log(name.repeat(600)); postMessage(0);`;
  const body = `await next(start({ name: "a" })); await next(start({ name: "b" }));`;
  const { stdout, stderr } = await resultOf(source, body, { maxStdioBytes: 1000 });
  expect(stderr).toMatch(/^e\ne\n/);
  expect(stdout).toContain("a".repeat(600));
  expect(stdout).not.toContain("b".repeat(600));
});

test("a worker can import a host module, but never call it", async () => {
  const ping = jest.fn();
  const source = `import { ping } from "ws:host"; postMessage([await attempt(ping), await attempt((await import("ws:host")).ping)]);`;
  const refusals = await answer(source, INHERIT, { modules: { "ws:host": { ping } } });
  expect(refusals).toMatchObject(Array(2).fill({ name: "NotAllowedError", code: "ERR_CAPABILITY_DENIED" }));
  expect(ping).not.toHaveBeenCalled();
});

test.each([
  [`{ A: 1, B: "é" }`, { A: "1", B: "é" }],
  ["{}", {}],
  [`"inherit"`, {}],
  ["undefined", {}],
])("with env: %s, process.env is %j, and changes stay on their side", async (env, expected) => {
  const source = `postMessage({ ...process.env }); process.env.MINE = "worker";`;
  const body = `const env = ${env}, worker = start({ env, permissions: "inherit" });
    if (typeof env === "object") env.LATE = "1";
    return [await next(worker), { ...process.env }];`;
  const seen = await answer(source, body, { permissions: ["env"] }, { env: { MINE: "parent" } });
  expect(seen).toEqual([expected, { MINE: "parent" }]);
});

test("memory may equal the parent's ceiling and never pass it, at every level", async () => {
  const files = {
    "worker.js": "postMessage(1);",
    "outer.js": "postMessage([await next(start({ memory: 16 })), await refusal(start({ memory: 17 }))]);",
  };
  const body = `return [await next(start({ memory: 32 })), await refusal(start({ memory: 33 })),
    ...await next(start({ memory: 16, permissions: "inherit" }, "outer.js"))];`;
  const tooMuch = { name: "TypeError", ...saying("ERR_WORKER_MEMORY", "more memory") };
  expect(await answer(files, body, { maxMemoryMb: 32 })).toMatchObject([1, tooMuch, 1, tooMuch]);
});

test("a worker's stdin is empty", async () => {
  const source =
    "let length = 0; for await (const chunk of process.stdin) length += chunk.length; postMessage(length);";
  expect(await answer(source, INHERIT, {}, { stdin: "the run's" })).toBe(0);
});
