const { createDeleteTool, createWriteTool } = require("workcell/tools");
const { createAITools } = require("workcell/tools/ai-sdk");
const { executors, toolsOpener } = require("../support/changing-tools.js");
const { failure } = require("../support/file-tools.js");
const { deferred, nextTurn } = require("../support/scripted-backend.js");

const open = toolsOpener();

/** Tools over a store in which each change waits until the test lets it end. */
function gatedTools(lockIdentity) {
  const calls = [];
  const wait = (path) => {
    calls.push({ path, ...deferred() });
    return calls.at(-1).promise;
  };
  const store = { lockIdentity, stat: async () => null, write: wait, remove: wait };
  const { write, remove } = executors({
    write: createWriteTool({ store }),
    remove: createDeleteTool({ store }),
  });
  const started = async () => {
    await nextTurn();
    return calls.map(({ path }) => path);
  };
  return { calls, started, remove, write: (path) => write({ path, content: "" }) };
}

test("calls on one path run in order, across sets and spellings", async () => {
  const first = await open({}, { root: "/workspace" });
  const sets = [first, executors(createAITools({ workspace: first.workspace, root: "/workspace/" }))];
  const spellings = ["n", "/workspace/n", "./x/../n", "/workspace//n", "../workspace/n"];
  const calls = [first.delete({ path: "n" }), first.write({ path: "n", content: "<0>" })];
  for (let n = 0; n < 40; n++) {
    const edits = [{ oldText: `<${n}>`, newText: `<${n + 1}>` }];
    calls.push(sets[n % 2].edit({ path: spellings[n % 5], edits }));
  }
  expect((await Promise.all(calls)).filter((output) => output.error)).toEqual([]);
  expect(await first.textOf("/workspace/n")).toBe("<40>");
});

test("other paths do not wait, and a failure frees the path", async () => {
  const { write, calls, started } = gatedTools();
  const [failing] = [write("/a"), write("/a"), write("/b")];
  expect(await started()).toEqual(["/a", "/b"]);
  calls[0].reject(new Error("disk full"));
  expect(await failing).toEqual(failure("disk full"));
  write("/a");
  expect(await started()).toEqual(["/a", "/b", "/a"]);
});

test("a recursive delete takes its turn with everything beneath it", async () => {
  const { write, remove, calls, started } = gatedTools();
  write("/d/x/before");
  remove({ path: "/d/", recursive: true });
  write("/d/after");
  write("/dx");
  expect(await started()).toEqual(["/d/x/before", "/dx"]);
  calls[0].resolve();
  expect((await started()).slice(2)).toEqual(["/d/"]);
  calls[2].resolve();
  expect((await started()).slice(3)).toEqual(["/d/after"]);
});

test("stores share locks only through their identity", async () => {
  const identity = {};
  const all = [gatedTools(identity), gatedTools(identity), gatedTools()];
  for (const { write } of all) write("/a");
  expect(await Promise.all(all.map(({ started }) => started()))).toEqual([["/a"], [], ["/a"]]);
});
