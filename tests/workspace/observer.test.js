const { noopObserver } = require("workcell");
const { scriptedBackend, workspaceOpener } = require("../support/scripted-backend.js");

const open = workspaceOpener();

function observed(options) {
  const spans = [];
  const observer = {
    async span(name, initial, run) {
      const attributes = { ...initial };
      try {
        return await run({ setAttribute: (key, value) => Object.assign(attributes, { [key]: value }) });
      } finally {
        spans.push([name, attributes]);
      }
    },
  };
  return { spans, workspace: open({ observer, ...options }) };
}

test("noopObserver returns the operation's promise", () => {
  const promise = Promise.resolve();
  expect(noopObserver.span("name", {}, (span) => span.setAttribute("key", 1) ?? promise)).toBe(promise);
});

test("connecting and starting a run are spans, which end before the run does", async () => {
  const { spans, workspace } = observed({ backends: [scriptedBackend(() => {})] });
  await workspace.runtime.exec("x", { cwd: "/w", timeoutMs: 5 });
  await workspace.runtime.exec("x");
  expect(spans).toStrictEqual([
    ["workspace.connect", { "workspace.backend.id": "scripted", "workspace.backend.type": "test" }],
    [
      "workspace.runtime.exec.spawn",
      { "workspace.runtime.id": "run-1", "workspace.runtime.cwd": "/w", "workspace.runtime.timeout_ms": 5 },
    ],
    ["workspace.runtime.exec.spawn", { "workspace.runtime.id": "run-2" }],
  ]);
});

test("each fs method is one span", async () => {
  const { spans, workspace } = observed();
  const calls = [
    ["mkdir", ["/d", { recursive: true }], { path: "/d", recursive: true }],
    ["writeFile", ["/d/a", "x\nx", { mode: 0o600 }], { path: "/d/a", mode: 0o600 }],
    ["readFile", ["/d/a", "utf8"], { path: "/d/a" }],
    ["chmod", ["/d/a", 0o644], { path: "/d/a", mode: 0o644 }],
    ["symlink", ["a", "/d/l"], { path: "/d/l", target: "a" }],
    ["readlink", ["/d/l"], { path: "/d/l" }],
    ["stat", ["/d/l"], { path: "/d/l" }],
    ["lstat", ["/d/l"], { path: "/d/l" }],
    ["readdir", ["/d"], { path: "/d", entries: 2 }],
    ["ls", ["/d"], { path: "/d", entries: 1 }],
    ["find", ["/d", "a"], { path: "/d", pattern: "a", matches: 1 }],
    ["grep", ["x", "/d"], { path: "/d", pattern: "x", matches: 2 }],
    ["rename", ["/d", "/e"], { path: "/d", destination: "/e" }],
    ["rm", ["/e", { recursive: true, force: false }], { path: "/e", recursive: true, force: false }],
  ];
  for (const [method, args, attributes] of calls) {
    await workspace.fs[method](...args);
    const prefixed = Object.entries(attributes).map(([key, value]) => [`workspace.fs.${key}`, value]);
    expect(spans.splice(0)).toStrictEqual([[`workspace.fs.${method}`, Object.fromEntries(prefixed)]]);
  }
});

test("the files that backends, mounts and long output touch make no spans", async () => {
  const backend = scriptedBackend(async (run) => {
    await backend.hosts[0].fs.writeFile("/a", "");
    run.stdout("a\nb\n").exit();
  });
  const mount = {
    kind: "test",
    strategy: "eager",
    mode: "read-only",
    materialize: (api) => api.mkdir("/m/d"),
  };
  const { spans, workspace } = observed({
    backends: [backend],
    output: { maxLines: 1 },
    mounts: { "/m": mount },
  });
  await workspace.ready();
  await (await workspace.runtime.exec("x")).result();
  expect(spans.map(([name]) => name)).toEqual(["workspace.connect", "workspace.runtime.exec.spawn"]);
});

test("a failure is recorded and thrown on", async () => {
  const { spans, workspace } = observed();
  await expect(workspace.fs.stat("/missing")).rejects.toMatchObject({ code: "ENOENT" });
  expect(spans[0][1]).toMatchObject({
    "error.name": "WorkspaceFsError",
    "error.message": expect.stringContaining("/missing"),
  });
});

test.each([
  ["a\nb\tc\0d\x7f", "a b c d "],
  ["x".repeat(600), "x".repeat(512)],
  ["sent Bearer abc.def twice", "sent Bearer [REDACTED] twice"],
  ["?api_key=1&page=2&Token=3", "?api_key=[REDACTED]&page=2&Token=[REDACTED]"],
  ['password="a b" secret=c cookie=d', "password=[REDACTED] secret=[REDACTED] cookie=[REDACTED]"],
  ["authorization=Bearer abc", "authorization=[REDACTED]"],
  ["authorization=Basic abc", "authorization=[REDACTED]"],
])("the recorded message is cleaned (%#)", async (message, recorded) => {
  const error = new RangeError(message);
  const backend = scriptedBackend(undefined, { beforeConnect: () => Promise.reject(error) });
  const { spans, workspace } = observed({ backends: [backend] });
  await expect(workspace.ready("scripted")).rejects.toBe(error);
  expect(spans[0][1]).toMatchObject({ "error.name": "RangeError", "error.message": recorded });
});
