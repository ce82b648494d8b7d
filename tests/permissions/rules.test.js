const { caughtIn, refusalOf } = require("../support/failures.js");
const { backendOf, main, open, openWith, returned, run } = require("../support/guest.js");
const { direct, serve } = require("../support/servers.js");
const { denied } = require("../support/workers.js");

const FILES = { "/workspace/a": "text", "/workspace/dir": null, "/workspace/link": { link: "a" } };

describe("options", () => {
  test.each([
    [["raed"], "raed"],
    [[7], "7"],
    ["read", "read"],
    [{ read: true }, "read"],
  ])("permissions: %j is a TypeError that lists the names", async (permissions, quoted) => {
    const message = new RegExp(`${quoted}.*read, write, imports, net, listen, env, run, signals, workers`);
    const error = { name: "TypeError", message: expect.stringMatching(message) };
    expect(() => backendOf({ permissions })).toThrow(expect.objectContaining(error));
    expect(await refusalOf(open(), "export default 1;", { permissions })).toMatchObject(error);
  });

  test.each([
    [{ permissions: ["net"], egress: { mode: "none" } }, "net"],
    [{ permissions: ["net"], globalOutbound: null }, "net"],
    [{ permissions: ["write"], access: "read" }, "write"],
    [{ run: { allow: "git" } }, "run.allow"],
    [{ run: { allow: [""] } }, "run.allow"],
    [{ run: { maxChildren: 0 } }, "run.maxChildren"],
    [{ run: { maxChildren: 1.5 } }, "run.maxChildren"],
    [{ maxMemoryMb: 0 }, "maxMemoryMb"],
    [{ maxMemoryMb: 1.5 }, "maxMemoryMb"],
  ])("%j throws from the constructor", (options, named) => {
    expect(() => backendOf(options)).toThrow(named);
  });

  test("naming net alone means direct egress", () => {
    expect(backendOf({ permissions: ["net"] }).description).toBe(
      backendOf({ egress: { mode: "direct" } }).description,
    );
    expect(backendOf({ permissions: ["net"] }).description).not.toBe(backendOf().description);
  });
});

test.each(["readFile", "readdir", "stat", "lstat", "readlink", "access"])("%s needs read", async (name) => {
  const error = await caughtIn(await openWith(FILES), `fs.${name}("link")`, "", { permissions: ["write"] });
  expect(error).toMatchObject(denied("read"));
});

test.each([
  `writeFile("a", "")`,
  `appendFile("a", "more")`,
  `copyFile("a", "b")`,
  `rename("a", "b")`,
  `unlink("a")`,
  `rm("a")`,
  `rmdir("dir")`,
  `mkdir("b")`,
  `chmod("a", 0)`,
  `symlink("a", "b")`,
])("%s needs write, and has no effect without it", async (call) => {
  const workspace = await openWith(FILES);
  const state = () => Promise.all([workspace.fs.readdir("/workspace"), workspace.fs.stat("/workspace/a")]);
  const before = await state();
  expect((await caughtIn(workspace, `fs.${call}`, "", { permissions: ["read"] })).message).toMatch(/write/);
  expect(await state()).toEqual(before);
});

test("a refusal is a DOMException", async () => {
  const body = `return fs.stat(".").catch((error) => error instanceof DOMException);`;
  expect(await returned(open(), main(body), { permissions: [] })).toBe(true);
});

test("a run without net makes no connection", async () => {
  const server = await serve((_, response) => response.end("hi"));
  const workspace = open(direct(server));
  const error = await caughtIn(workspace, `fetch("${server.url}")`, "", { permissions: ["read"] });
  expect([error.message, server.sockets]).toEqual([expect.stringContaining(`"net"`), []]);
  const source = main(`return (await fetch("${server.url}")).text();`);
  expect(await returned(workspace, source, { permissions: ["net"] })).toBe("hi");
});

test.each([
  [undefined, "read-write"],
  [["write"], "read-write"],
  [["read"], "read"],
  [[], "read"],
])("with permissions %j, host functions are called and see access %s", async (permissions, access) => {
  const workspace = open({ modules: { "ws:host": { access: (_, context) => context.access } } });
  const source = `import { access } from "ws:host"; export default () => access();`;
  expect(await returned(workspace, source, { permissions })).toBe(access);
});

describe("a run's own graph", () => {
  const LIBRARY = { "/workspace/lib.js": "export default 7;" };
  const LITERAL = main(`return (await import("./lib.js")).default;`);

  test("loads without imports, a literal import() included", async () => {
    expect(await returned(await openWith(LIBRARY), LITERAL, { permissions: ["read"] })).toBe(7);
  });

  test("has no workspace files without read", async () => {
    const source = `export { default } from "./lib.js";`;
    const error = await refusalOf(await openWith(LIBRARY), source, { permissions: [] });
    expect(error).toMatchObject(denied("read"));
  });

  test("has no computed import(), even with imports, under workers", async () => {
    const workspace = await openWith(LIBRARY, { profile: "workers", permissions: ["imports"] });
    const error = await refusalOf(workspace, main("return import(input);"), { input: "./lib.js" });
    expect(error.message).toMatch(/literal/);
  });
});

test("clocks, timers, randomness, the console and messaging need no permission", async () => {
  const body = `const { port1, port2 } = new MessageChannel();
    setTimeout(() => port1.postMessage([Date.now() > 0, crypto.randomUUID().length, typeof Worker]));
    console.log(...(await new Promise((resolve) => { port2.onmessage = resolve; })).data);`;
  expect(await run(open(), main(body), { permissions: [] })).toMatchObject({ stdout: "true 36 function\n" });
});
