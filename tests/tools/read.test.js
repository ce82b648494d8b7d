const { createReadTool, WorkspaceFileStore } = require("workcell/tools");
const { outputOf } = require("../support/application.js");
const { failure, toolsOver } = require("../support/file-tools.js");
const { seededPicker } = require("../support/files.js");

const latin1 = (text) => Buffer.from(text, "latin1");
const PNG = latin1("\x89PNG\r\n\x1a\n\0\0");

async function readOf(content, input = {}, options = {}) {
  const { path = "/a.txt" } = input;
  const { read } = await toolsOver({ [path]: content }, { read: options });
  return read({ path, ...input });
}

/** A store of one file, which hands it over in small chunks that all share a buffer. */
function chunkedStore(bytes, chunkSize) {
  const store = {
    served: 0,
    open: 0,
    stat: async () => ({ size: bytes.length, mtime: 0 }),
    async *readChunks(_path, offset = 0, length = bytes.length) {
      const [range, buffer] = [bytes.subarray(offset, offset + length), Buffer.alloc(chunkSize)];
      store.open++;
      try {
        for (let at = 0; at < range.length; at += chunkSize) {
          const size = range.copy(buffer, 0, at, at + chunkSize);
          store.served += size;
          yield buffer.subarray(0, size);
        }
      } finally {
        store.open--;
      }
    },
  };
  return store;
}

describe("text", () => {
  test.each([
    ["a final newline", "a\nb\n", "a\nb", 2],
    ["no final newline", "a\nb", "a\nb", 2],
    ["a blank last line", "a\n\n", "a\n", 2],
    ["only a newline", "\n", "", 1],
    ["nothing", "", "", 0],
    ["CRLF", "a\r\nb\r\n", "a\r\nb\r", 2],
    ["CR", "a\rb\r", "a\rb\r", 1],
    ["a byte order mark, and one further in", "\uFEFFa\n\uFEFFb", "a\n\uFEFFb", 2],
    ["U+FFFD in its own right", "caf\uFFFD\n", "caf\uFFFD", 1],
  ])("a file with %s", async (_, file, content, lines) => {
    const page = {
      path: "/a.txt",
      content,
      startLine: 1,
      endLine: lines,
      totalLines: lines,
      truncated: false,
    };
    expect(await readOf(file)).toEqual(page);
  });

  test("UTF-16 is named instead of garbled", async () => {
    const little = Buffer.from("\uFEFFa\nb\n", "utf16le");
    expect(await readOf(little)).toEqual(failure("UTF-16"));
    expect(await readOf(Buffer.from(little).swap16(), { offset: 2 })).toEqual(failure("UTF-16"));
    expect(await readOf(little, { path: "/a.ps1" })).toEqual(failure("UTF-16"));
    expect(await readOf(Buffer.from("да и нет\n", "utf16le"))).toEqual(failure("UTF-16"));
    expect(await readOf("a\0\0\0b\0\0\0")).toEqual(failure("UTF-32"));
  });

  test("the model is told of bytes that are not UTF-8", async () => {
    const { read, tools } = await toolsOver({ "/a.txt": latin1("caf\xe9\n") });
    const input = { path: "/a.txt" };
    expect(tools.read.toModelOutput({ input, output: await read(input) }).value).toMatchObject({
      content: "caf\uFFFD",
      note: expect.stringContaining("not valid UTF-8"),
    });
  });

  test.each([
    [{ limit: 2 }, {}],
    [{ limit: 9 }, { maxLines: 2 }],
    [{}, { maxBytes: 5 }],
    [{}, { maxBytes: 7 }],
  ])("%j with %j stops after two lines", async (input, options) => {
    expect(await readOf("é\nbb\ncc\n", input, options)).toEqual({
      path: "/a.txt",
      content: "é\nbb",
      startLine: 1,
      endLine: 2,
      totalLines: null,
      truncated: true,
      nextOffset: 3,
      nextByteOffset: 6,
    });
  });

  test("a cap that is met at the end of the file truncates nothing", async () => {
    expect(await readOf("a\nb\n", {}, { maxLines: 2, maxBytes: 3 })).toMatchObject({ truncated: false });
  });

  test("line numbers count towards maxBytes", async () => {
    const page = await readOf("a\nb\nc\nd", { offset: 2 }, { includeLineNumbers: true, maxBytes: 10 });
    expect(page).toMatchObject({ content: "2\tb\n3\tc", nextOffset: 4 });
  });

  test.each([
    [{ bytes: 5 }, "é... (truncated)\nab"],
    [{ bytes: 12 }, "é😀é😀\nab"],
    [{ chars: 2 }, "é😀... (truncated)\nab"],
    [{ chars: 4 }, "é😀é😀\nab"],
  ])("lineTruncation %j", async (lineTruncation, content) => {
    expect(await readOf("\uFEFFé😀é😀\nab", {}, { lineTruncation })).toMatchObject({
      content,
      truncated: false,
    });
  });

  test("failures say what is wrong", async () => {
    const { read, tools } = await toolsOver({ "/d/a.txt": "abcd\nb" }, { read: { maxBytes: 3 } });
    for (const path of ["/none", "/d", "/d/a.txt/x"])
      expect(await read({ path })).toEqual(failure("File not found"));
    const path = "/d/a.txt";
    expect(await read({ path: "/d" })).toEqual(failure("directory"));
    expect(await read({ path: "/D/A.txt" })).toEqual(failure("Did you mean /d/a.txt?"));
    expect(await read({ path, offset: 3 })).toEqual(failure("beyond end of file: the last line is 2"));
    expect(await read({ path, offset: 3, byteOffset: 6 })).toEqual(failure("beyond end of file"));
    await expect(read({ path, byteOffset: 5 })).rejects.toThrow("offset is required");
    expect(await tools.read.execute({ path, byteOffset: 5 })).toEqual(failure("offset is required"));
    await expect(read({ path: "/d\0" })).rejects.toMatchObject({ code: "EINVAL" });
  });

  test("paging under random caps gives back the file, without rereading it", async () => {
    const pick = seededPicker(8);
    const piece = () => pick(["", "a", "é", "😀", "\r", "word ", "\t", "語"]);
    for (let round = 0; round < 300; round++) {
      const line = () => Array.from({ length: pick([0, 1, 3, 6]) }, piece).join("");
      const lines = Array.from({ length: pick([1, 2, 7, 40]) }, line);
      const end = lines.at(-1) === "" ? "\n" : pick(["", "\n"]);
      const bytes = Buffer.from(pick(["", "\uFEFF"]) + lines.join("\n") + end);
      const store = chunkedStore(bytes, pick([1, 2, 5, 64, 4096]));
      const caps = { maxLines: pick([1, 2, 5, 100]), maxBytes: pick([30, 31, 64, 5000]) };
      const { execute } = createReadTool({ store, ...caps });
      const seen = [];
      let page = {};
      do {
        const input = { path: "/a.txt", offset: page.nextOffset, limit: pick([undefined, 1, 3]) };
        const byteOffset = page.nextByteOffset;
        const byLineAlone = await execute(input);
        store.served = 0;
        page = await execute({ ...input, byteOffset });
        expect(page).toEqual(byLineAlone);
        if (byteOffset) expect(store.served).toBeLessThanOrEqual(bytes.length - byteOffset);
        expect(Buffer.byteLength(page.content)).toBeLessThanOrEqual(caps.maxBytes);
        seen.push(...page.content.split("\n"));
      } while (page.truncated);
      expect([seen, page.totalLines, store.open]).toEqual([lines, lines.length, 0]);
    }
  });

  test("a line that is over the cap is not read to its end", async () => {
    const store = chunkedStore(Buffer.alloc(1e6, "x"), 100);
    expect(await createReadTool({ store, maxBytes: 1000 }).execute({ path: "/a.txt" })).toMatchObject({
      content: "x".repeat(1000),
      nextOffset: 1,
      nextByteOffset: 1000,
      note: expect.stringContaining("read cap"),
    });
    expect(store).toMatchObject({ served: 512 + 1100, open: 0 });
  });

  test("a line of 1 GiB is cut or skipped in little memory", async () => {
    const output = await outputOf(`
      const store = {
        stat: async () => ({ size: 2 ** 30 + 4, mtime: 0 }),
        async *readChunks(_path, _offset, length) {
          if (length) return yield Buffer.alloc(length, "x");
          for (let count = 0; count < 4096; count++) yield Buffer.alloc(2 ** 18, "x");
          yield Buffer.from("\\nend");
        },
      };
      const { execute } = require("workcell/tools").createReadTool({ store, lineTruncation: { chars: 2 } });
      const pages = [await execute({ path: "/a.txt" }), await execute({ path: "/a.txt", offset: 2 })];
      const { peakRssMb } = require("./tests/support/peak-memory.js");
      console.log(JSON.stringify([pages.map((page) => page.content), peakRssMb()]));`);
    const [contents, peakMb] = JSON.parse(output);
    expect(contents).toEqual(["xx... (truncated)\nen... (truncated)", "en... (truncated)"]);
    expect(peakMb).toBeLessThan(400);
  });

  test("a file of many chunks pages through a workspace", async () => {
    const lines = Array.from({ length: 5000 }, (_, index) => `${index} ${"é".repeat(150)}`);
    const { read } = await toolsOver({ "/big": lines.join("\n") });
    const contents = [];
    for (let page = { truncated: true }; page.truncated; contents.push(page.content)) {
      page = await read({ path: "/big", offset: page.nextOffset, byteOffset: page.nextByteOffset });
    }
    expect([contents.length, contents.join("\n")]).toEqual([30, lines.join("\n")]);
  });
});

describe("types", () => {
  test("an image comes whole from a store that reuses its buffer", async () => {
    const { execute } = createReadTool({ store: chunkedStore(PNG, 3) });
    expect(await execute({ path: "/a" })).toMatchObject({
      mediaType: "image/png",
      data: PNG.toString("base64"),
    });
  });

  test.each([
    ["/a.PNG", "<html>", "text"],
    ["/a.jpg", PNG, "image/png"],
    ["/a.png", "BM\0\0\0\0\x01", "application/octet-stream"],
    ["/a.pdf", "\n%PDF-1.4", "application/pdf"],
    ["/a.md", "GIF89a is a format", "text"],
    ["/a.log", "a\0b", "text"],
    ["/a", PNG, "image/png"],
    ["/a.bin", latin1("\xff\xd8\xff\xe0"), "image/jpeg"],
    ["/a", "GIF89a", "image/gif"],
    ["/a", "RIFF\n\0\0\0WEBP", "image/webp"],
    ["/a", "%PDF-1.7", "application/pdf"],
    ["/a", "RIFF\0\0\0\0WAVE", "application/octet-stream"],
    ["/a", latin1("\x80\x81\x82 abc"), "application/octet-stream"],
    ["/a.svg", "<svg/>", "text"],
    ["/a.TXT", PNG, "image/png"],
    ["/a", "", "text"],
    ["/a", "語".repeat(400), "text"],
    ["/a", "\uFFFD\uFFFD\uFFFD", "text"],
    ["/a", latin1("un caf\xe9 noir"), "text"],
    ["/a", `${"a".repeat(512)}\0`, "text"],
  ])("%# %s", async (path, content, type) => {
    const output = await readOf(content, { path });
    expect("content" in output ? "text" : output.mediaType).toBe(type);
  });

  test("an image has its data up to maxModelBytes, and a binary file never", async () => {
    const file = { kind: "image", path: "/d/a.png", name: "a.png", mediaType: "image/png", sizeBytes: 10 };
    const { path } = file;
    expect(await readOf(PNG, { path }, { maxModelBytes: 10 })).toEqual({
      ...file,
      data: PNG.toString("base64"),
    });
    expect(await readOf(PNG, { path }, { maxModelBytes: 9 })).toEqual(file);
    expect(await readOf("", { path })).toEqual(failure("empty file"));
    expect(await readOf("x\nyz", { path, offset: 2, byteOffset: 2 })).toMatchObject({ content: "yz" });
    expect(await readOf("\0", { path: "/b" })).toEqual({
      kind: "binary",
      path: "/b",
      name: "b",
      mediaType: "application/octet-stream",
      sizeBytes: 1,
      unsupported: true,
    });
  });
});

test("what the model is shown", async () => {
  const entries = { "/a.txt": "a\nb", "/empty": "", "/bin": "\0", "/a.png": PNG, "/big.pdf": "%PDF-1.7 xx" };
  const { read, tools } = await toolsOver(entries, { read: { maxModelBytes: 10 } });
  const shown = async (input) => tools.read.toModelOutput({ input, output: await read(input) });
  const path = "/a.txt";
  expect(await shown({ path })).toEqual({ type: "text", value: "a\nb" });
  for (const input of [{ path, offset: 1 }, { path, limit: 1 }, { path: "/empty" }, { path: "/bin" }]) {
    expect(await shown(input)).toEqual({ type: "json", value: await read(input) });
  }
  expect(await shown({ path: "/none" })).toEqual({ type: "error-text", value: "File not found: /none" });
  expect(await shown({ path: "/big.pdf" })).toEqual({
    type: "error-text",
    value: expect.stringContaining("10 bytes"),
  });
  expect((await shown({ path: "/a.png" })).value).toMatchObject([
    { type: "text", text: "Read /a.png (image/png, 10 bytes)." },
    { type: "file", data: { data: PNG.toString("base64") }, filename: "a.png" },
  ]);
});

test("the description states the caps, and bad options are refused", async () => {
  const store = new WorkspaceFileStore((await toolsOver({})).workspace);
  expect(createReadTool({ store }).description).toContain("2000 lines and 50KB");
  expect(createReadTool({ store, maxLines: 7, maxBytes: 900 }).description).toContain(
    "7 lines and 900 bytes",
  );
  for (const options of [
    { maxModelBytes: 0 },
    { mediaSniffBytes: 1.5 },
    { maxLines: "9" },
    { lineTruncation: {} },
    { lineTruncation: { chars: -1 } },
    { store: undefined },
  ]) {
    expect(() => createReadTool({ store, ...options })).toThrow(TypeError);
    expect(() => createReadTool({ store, ...options })).toThrow(Object.keys(options)[0]);
  }
});
