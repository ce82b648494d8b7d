const { createWriteTool, WorkspaceFileStore } = require("workcell/tools");
const { toolsOpener } = require("../support/changing-tools.js");
const { failure } = require("../support/file-tools.js");

const open = toolsOpener();
const path = "/workspace/a.txt";

describe("write", () => {
  test("creates parents and counts bytes", async () => {
    const { write, textOf } = await open();
    expect(await write({ path: "/x/y/z", content: "é😀" })).toEqual({ path: "/x/y/z", bytesWritten: 6 });
    expect(await textOf("/x/y/z")).toBe("é😀");
  });

  test.each([0o755, 0])("keeps the mode %d", async (mode) => {
    const { write, fs, textOf } = await open({ [path]: "old" });
    await fs.chmod(path, mode);
    await write({ path, content: "" });
    expect([(await fs.stat(path)).mode & 0o777, await textOf(path)]).toEqual([mode, ""]);
  });

  test.each([
    ["a\r\nb\r\n", "a\nx\ny\n", "a\r\nx\r\ny\r\n"],
    ["a\r\nb\r\n", "a\r\nx\ny\r", "a\r\nx\r\ny\r\n"],
    ["a\r\nb\nc\r\nd\n", "b\nC\nd\n", "b\nC\r\nd\n"],
    ["a\rb\r", "x\ny\n", "x\ry\r"],
    ["a\n", "x\r\n", "x\r\n"],
    ["\uFEFFa", "x", "\uFEFFx"],
    ["\uFEFFa", "\uFEFFx", "\uFEFFx"],
    [Buffer.from("é\r\n", "latin1"), "x\n", "x\r\n"],
  ])("over %j, %j is stored as %j", async (old, content, stored) => {
    const { write, textOf } = await open({ [path]: old });
    const { bytesWritten, note } = await write({ path, content });
    expect([await textOf(path), bytesWritten]).toEqual([stored, Buffer.byteLength(stored)]);
    expect(note !== undefined).toBe(stored !== content);
  });

  test.each([
    [Buffer.from("café", "latin1"), "caf\uFFFD!", "not valid UTF-8"],
    [Buffer.from("café", "latin1"), "café!", "not valid UTF-8"],
    [Buffer.from("\uFEFFab", "utf16le"), "x", "UTF-16"],
  ])("does not change an encoding (%#)", async (old, content, words) => {
    const { write, bytesOf } = await open({ [path]: old });
    expect(await write({ path, content })).toEqual(failure(words));
    expect(await bytesOf(path)).toEqual(old);
  });

  test("leaves the file alone when it refuses", async () => {
    const { write, textOf } = await open({ [path]: "old" }, { write: { maxBytes: 4 } });
    expect(await write({ path, content: "ééé" })).toEqual(failure("too large"));
    expect(await write({ path })).toEqual(failure("content must be a string"));
    expect(await write({ content: "" })).toEqual(failure("path must be a string"));
    expect(await write({ path, content: "\uD83D" })).toEqual(failure("surrogate"));
    expect(await write({ path: "/workspace", content: "" })).toEqual(failure("directory"));
    expect(await textOf(path)).toBe("old");
    expect(await write({ path, content: "éé" })).toEqual({ path, bytesWritten: 4 });
  });

  test("checks its options", async () => {
    const store = new WorkspaceFileStore((await open()).workspace);
    expect(() => createWriteTool({})).toThrow("store must be");
    expect(() => createWriteTool({ store, maxBytes: 0 })).toThrow("positive integer");
    expect(() => createWriteTool({ store, maxByte: 1 })).toThrow('Did you mean "maxBytes"');
  });
});

describe("delete", () => {
  test("removes a file, and succeeds once it is gone", async () => {
    const tools = await open({ [path]: "old" });
    expect(await tools.delete({ path })).toEqual({ deleted: path });
    expect(await tools.fs.readdir("/workspace")).toEqual([]);
    expect(await tools.delete({ path })).toEqual({ deleted: path });
  });

  test("needs `recursive` for a directory that is not empty", async () => {
    const tools = await open({ [path]: "old" });
    for (const recursive of [undefined, false, "false"]) {
      expect(await tools.delete({ path: "/workspace", recursive })).toEqual(failure("`recursive`"));
    }
    expect(await tools.delete({ path: "/workspace", recursive: true })).toEqual({ deleted: "/workspace" });
    expect(await tools.fs.readdir("/")).toEqual([]);
  });
});

test("all three stay inside the root", async () => {
  const tools = await open({ "/secret": "s" }, { root: "/workspace" });
  await tools.fs.symlink("/secret", "/workspace/link");
  const input = { content: "x", edits: [{ oldText: "s", newText: "x" }] };
  for (const name of ["write", "edit", "delete"]) {
    expect(await tools[name]({ path: "../secret", ...input })).toEqual(failure("outside"));
    expect(await tools[name]({ path: "link", ...input })).toEqual(failure("symbolic link"));
  }
  expect(await tools.textOf("/secret")).toBe("s");
});
