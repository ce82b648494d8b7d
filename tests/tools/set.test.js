const { Workspace, WorkerJavaScriptBackend } = require("workcell");
const { createAITools } = require("workcell/tools/ai-sdk");
const { callable, toolsOver } = require("../support/file-tools.js");

const READING = ["read", "ls", "find", "grep"];
const FILES = [...READING, "write", "edit", "delete"];

function fullWorkspace() {
  const backends = ["one", "two"].map((id) => new WorkerJavaScriptBackend({ id }));
  return new Workspace({ backends, assets: { share: async () => "unused" } });
}

test.each([
  [{}, [...FILES, "exec", "publish"]],
  [{ readonly: true }, READING],
  [{ exec: {} }, [...FILES, "publish"]],
  [{ assets: false, root: "/workspace" }, [...FILES, "exec"]],
  [{ shell: { backends: {} } }, [...FILES, "publish"]],
  [{ exec: {}, shell: { backends: { one: {} } } }, [...FILES, "publish"]],
])("%j chooses the tools and their order", (options, names) => {
  expect(Object.keys(createAITools({ workspace: fullWorkspace(), ...options }))).toEqual(names);
});

test("a workspace with no backend and no assets has only the file tools", () => {
  expect(Object.keys(createAITools({ workspace: new Workspace() }))).toEqual(FILES);
  expect(Object.keys(createAITools({ workspace: { fs: new Workspace().fs } }))).toEqual(FILES);
});

test("exec takes its backends and limits from the new options, or else from shell", () => {
  const described = (options) => createAITools({ workspace: fullWorkspace(), ...options }).exec.description;
  const shell = { backends: { one: { description: "Older words" } }, maxLines: 77, defaultBackend: "none" };
  const exec = { two: { description: "Newer words" } };
  expect(described({ shell })).toMatch(/Older words/);
  expect(described({ shell })).toMatch(/77/);
  expect(described({ shell, exec })).not.toMatch(/Older words|77/);
  expect(described({ exec, execOutput: { maxLines: 88 } })).toMatch(/88/);
});

test.each([
  [{ workspace: undefined }, "workspace must be"],
  [{ readOnly: true }, 'Did you mean "readonly"?'],
  [{ readonly: "yes" }, "readonly must be a boolean"],
  [{ read: { maxLine: 1 } }, 'Did you mean "maxLines"?'],
  [{ write: { store: {} } }, 'Unknown write option "store"'],
  [{ root: "app" }, "root must be an absolute path"],
  [{ root: "" }, "root must be an absolute path"],
  [{ exec: false }, "exec must be an object"],
  [{ exec: { three: {} } }, "unknown backend"],
  [{ execOutput: { maxBytes: 0 } }, "execOutput.maxBytes must be a positive integer"],
])("%j is refused", (options, words) => {
  expect(() => createAITools({ workspace: fullWorkspace(), ...options })).toThrow(words);
});

test("sets on one workspace change a file in call order, however its path is spelled", async () => {
  const { workspace } = await toolsOver({ "/app/n.txt": "<0>" });
  const spellings = [
    ["/app", "n.txt"],
    ["/app/", "/app/./n.txt"],
    [undefined, "/app//x/../n.txt"],
    ["/", "app/n.txt"],
  ];
  const edits = [...spellings, ...spellings].map(([root, path], step) =>
    callable(createAITools({ workspace, root })).edit({
      path,
      edits: [{ oldText: `<${step}>`, newText: `<${step + 1}>` }],
    }),
  );
  expect((await Promise.all(edits)).filter((output) => output.error)).toEqual([]);
  expect(await workspace.fs.readFile("/app/n.txt", "utf8")).toBe("<8>");
});
