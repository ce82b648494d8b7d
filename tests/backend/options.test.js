const { WorkerJavaScriptBackend } = require("workcell");
const { failureOf, refusalOf, saying } = require("../support/failures.js");
const { backendOf, evaluate, main, open, openWith, returned } = require("../support/guest.js");

const NUMBERS =
  `maxTimeoutMs defaultTimeoutMs maxCpuMs maxHostCallMs maxSourceBytes maxInputBytes maxResultBytes
  maxStdinBytes maxEnvBytes maxStdioBytes maxCapabilityBytes maxCapabilityRequestBytes maxCapabilityResponseBytes
  retentionMs`.split(/\s+/);
const INTEGERS = `maxMemoryMb maxModules maxImportDepth maxCapabilityCalls maxConcurrentCapabilityCalls
  maxDirectoryEntries maxExecutionSubscribers maxRetainedExecutions`.split(/\s+/);

const refusing = (...fragments) => expect.objectContaining(saying("ERR_INVALID_OPTION", ...fragments));
const noop = () => {};

describe("the constructor", () => {
  test("needs no argument, and is also exported from its own subpath", () => {
    expect(new WorkerJavaScriptBackend()).toMatchObject({
      protocol: "module",
      type: "worker-javascript",
      callable: true,
      id: "worker-javascript",
    });
    expect(require("workcell/backends/worker-javascript").WorkerJavaScriptBackend).toBe(
      WorkerJavaScriptBackend,
    );
  });

  test.each([...NUMBERS, ...INTEGERS])("%s must be a finite number above zero", (name) => {
    for (const value of [0, -1, Number.NaN, Number.POSITIVE_INFINITY, "300", null, 300n]) {
      expect(() => backendOf({ [name]: value })).toThrow(refusing(name));
    }
  });

  test.each(INTEGERS)("%s must be a safe integer", (name) => {
    for (const value of [1.5, 2 ** 53]) expect(() => backendOf({ [name]: value })).toThrow(refusing(name));
  });

  test.each(
    [
      [{ maxTimeoutMS: 5 }, "maxTimeoutMS", 'Did you mean "maxTimeoutMs"'],
      [{ roto: "/" }, 'Did you mean "root"'],
      [{ onWait: "suspend" }, "onWait"],
      [{ onInterrupt: "resume" }, "onInterrupt"],
      [{ access: "write" }, "access"],
      [{ isolation: "vm" }, "isolation"],
      [{ allowEval: "yes" }, "allowEval"],
      [{ maxCapabilityBytes: 255 }, "maxCapabilityBytes", "256"],
      [{ maxTimeoutMs: 10, defaultTimeoutMs: 11 }, "defaultTimeoutMs"],
      [{ egress: { mode: "none" }, globalOutbound: null }, "egress", "globalOutbound"],
      [{ egress: { mode: "open" } }, "egress.mode"],
      [{ egress: { mode: "direct", alow: [] } }, "egress.alow"],
      [{ egress: { mode: "http-gateway" } }, "egress.gateway"],
      [{ globalOutbound: {} }, "globalOutbound"],
      [{ compatibilityFlags: "nodejs_compat" }, "compatibilityFlags"],
      [{ compatibilityDate: "1 May 2026" }, "compatibilityDate"],
      [{ keepAliveIntervalMs: 900_000 }, "keepAliveIntervalMs"],
      [{ modules: new Map() }, "modules"],
      [{ modules: { "node:fs": "" } }, "built in"],
      [{ modules: { "runtime:other": "" } }, "built in"],
      [{ modules: { "ws:text": "" } }, "host modules"],
      [{ modules: { "./a": "" } }, "reserved"],
      [{ modules: { "/a": "" } }, "reserved"],
      [{ modules: { "node:path": "" } }, "reserved"],
      [{ modules: { rates: { noop } } }, "ws:*"],
      [{ modules: { "ws:-a": noop } }, "ws:*"],
      [{ modules: { "ws:a": 1 } }, "ws:a"],
      [{ modules: { "ws:a": {} } }, "must export a function"],
      [{ modules: { "ws:a": { default: noop } } }, "identifier"],
      [{ modules: { "ws:a": { "a-b": noop } } }, "identifier"],
      [{ modules: { "ws:a": { rate: 1 } } }, "rate", "function"],
    ].map(([options, ...fragments]) => [options, fragments]),
  )("refuses %p", (options, fragments) => {
    expect(() => backendOf(options)).toThrow(refusing(...fragments));
  });
});

test("options that are accepted and have no effect", async () => {
  const loader = { get: noop };
  loader.self = loader;
  const options = {
    loader,
    compatibilityDate: "2026-01-01",
    keepAliveIntervalMs: 0,
    onInterrupt: "fail",
    compatibilityFlags: ["experimental", "nodejs_compat_v2", "new_module_registry"],
    maxCpuMs: undefined,
  };
  expect(await evaluate("return typeof global;", "", options)).toBe("object");
});

test("the largest limits work as no limit", async () => {
  const limits = [...NUMBERS, ...INTEGERS].map((name) => [name, Number.MAX_SAFE_INTEGER]);
  const body = `await fs.writeFile("a", "b"); console.log(1); return [await fs.readdir("."), await call()];`;
  const options = { ...Object.fromEntries(limits), modules: { "ws:a": { call: () => 1 } } };
  expect(await evaluate(body, `import { call } from "ws:a";`, options)).toEqual([["a"], 1]);
});

test("modules are fixed at construction", async () => {
  const modules = { lib: "export default 1", "ws:a": { get: () => 1 } };
  const workspace = open({ modules });
  modules.lib = "export default 2";
  modules["ws:a"].get = () => 2;
  const source = main("return [lib, await get()];", `import lib from "lib"; import { get } from "ws:a";`);
  expect(await returned(workspace, source)).toEqual([1, 1]);
});

describe("root", () => {
  test.each(["", "relative", "/a/../b", "/a\0b"])("%j is refused by exec", async (root) => {
    expect(await refusalOf(open({ root }), "export default 1")).toMatchObject(
      saying("ERR_INVALID_OPTION", "root"),
    );
  });

  test.each([
    ["/srv//", "/srv"],
    ["/", "/"],
  ])("%j confines to %j", async (root, cwd) => {
    const workspace = await openWith({ "/srv/a": "text" }, { root });
    const source = main(`return [process.cwd(), await fs.readFile("/srv/a", "utf8")];`);
    expect(await returned(workspace, source)).toEqual([cwd, "text"]);
  });
});

test("defaultTimeoutMs follows a small maxTimeoutMs", async () => {
  const error = await failureOf(open({ maxTimeoutMs: 40 }), "export default () => new Promise(() => {})");
  expect(error).toMatchObject(saying("ERR_TIMEOUT", "timed out after 40 ms"));
});

test("eval needs allowEval, which only the workers profile has off", async () => {
  const source = main(`return [eval("1 + 1"), new Function("return 3")()];`);
  expect(await failureOf(open({ profile: "workers" }), source)).toMatchObject({
    name: "EvalError",
    ...saying("ERR_EVAL_DISABLED", "allowEval"),
  });
  expect(await returned(open({ profile: "workers", allowEval: true }), source)).toEqual([2, 3]);
  expect(await returned(open(), source)).toEqual([2, 3]);
  expect(await failureOf(open({ allowEval: false }), source)).toMatchObject(saying("ERR_EVAL_DISABLED"));
});

describe("description", () => {
  const linesOf = (options) => backendOf(options).description.split("\n");

  test("has its parts in order, under workers", () => {
    const modules = {
      zod: "",
      "ws:rates": { lookup: noop, list: noop },
      "ws:plain": () => ({}),
      "ws:told": Object.assign(() => ({}), { description: "keeps notes." }),
    };
    expect(linesOf({ profile: "workers", access: "read", modules })).toEqual([
      expect.stringMatching(/`command` is ECMAScript module source.*`cwd`/),
      expect.stringMatching(
        /export default async function \(input\).*export \{ default \} from "\.\/main\.js"/,
      ),
      expect.stringContaining("no direct network access"),
      expect.stringContaining("read-only"),
      "",
      "Modules code can import:",
      expect.stringMatching(/^- `node:fs\/promises`: .*`node:fs`.*async only.*appendFile/),
      "- `zod`: a bundled library.",
      "- `ws:rates`: exports `lookup`, `list`.",
      "- `ws:plain`: a host module.",
      "- `ws:told`: keeps notes.",
      expect.stringMatching(/^- Node\.js built-ins: (`node:\w+`(, |\. )){14}.*subpaths and bare names/),
    ]);
  });

  test("tells a model to write a Node program, and forbids nothing that runs", () => {
    const { description } = backendOf({ root: "/project", maxMemoryMb: 64 });
    const told = [
      "Node.js program",
      "CommonJS",
      "`return`",
      "export default",
      "`cwd`",
      "`/project`",
      "64 MB",
      "synchronous",
    ];
    for (const words of [...told, "`node:fs/promises`", "`node:path`", "`node_modules`"])
      expect(description).toContain(words);
    expect(description).not.toMatch(/async only|cannot do I\/O|ws:/);
  });

  test.each([
    ["no direct network access", {}, { egress: { mode: "direct" } }],
    ["read-only", { access: "read" }, {}],
    ["Node.js built-ins", {}, { compatibilityFlags: [] }],
    ["`runtime:system`", { permissions: ["run"] }, {}],
    ["`Worker`", { permissions: ["workers", "imports"] }, {}],
  ])("mentions %s only where it applies", (text, applies, other) => {
    expect(backendOf(applies).description).toContain(text);
    expect(backendOf(other).description).not.toContain(text);
  });
});
