const { runInNewContext } = require("node:vm");
const { bytesOf, codeOf, patternedBytes, treeOf } = require("../support/files.js");

const large = patternedBytes(1_000_003);

function streamOf(chunks, { failure, cancel } = {}) {
  const rest = [...chunks];
  return new ReadableStream({
    pull(controller) {
      if (rest.length > 0) controller.enqueue(rest.shift());
      else if (failure) controller.error(failure);
      else controller.close();
    },
    cancel,
  });
}

test("writeFile accepts the encoding in place of its options", async () => {
  const fs = await treeOf();
  await fs.writeFile("/file", "é", "utf8");
  expect(await fs.readFile("/file", "utf8")).toBe("é");
  await expect(fs.writeFile("/file", "é", "latin1")).rejects.toThrow(TypeError);
});

describe("readFile", () => {
  test("text drops a leading byte order mark and replaces invalid bytes", async () => {
    const fs = await treeOf({ "/file": Uint8Array.of(0xef, 0xbb, 0xbf, 0x61, 0xff, 0x62) });
    expect(await fs.readFile("/file", "utf8")).toBe("a\ufffdb");
    expect((await bytesOf(fs.readFile("/file"))).length).toBe(6);
  });

  test("the promise rejects, not the stream", async () => {
    const fs = await treeOf({ "/dir": null });
    expect([await codeOf(fs.readFile("/none")), await codeOf(fs.readFile("/dir"))]).toEqual([
      "ENOENT",
      "EISDIR",
    ]);
  });

  test("chunks are plain byte arrays of the caller's realm", async () => {
    const fs = await treeOf({ "/file": "ab" });
    const { value } = await (await fs.readFile("/file")).getReader().read();
    expect(value).toStrictEqual(Uint8Array.of(97, 98));
  });

  test.each([0, 10, 1900, 1901, 262_144, large.length])(
    "windows are clamped to a file of %i bytes",
    async (size) => {
      const content = large.subarray(0, size);
      const fs = await treeOf({ "/file": content });
      for (const byteOffset of [0, 5, 262_143, size, Number.MAX_SAFE_INTEGER]) {
        for (const byteLength of [0, 2, 600_000, undefined]) {
          const read = await bytesOf(fs.readFile("/file", { byteOffset, byteLength }));
          expect(read.equals(content.subarray(byteOffset).subarray(0, byteLength))).toBe(true);
        }
      }
    },
  );

  test.each([{ byteOffset: -1 }, { byteOffset: 0.5 }, { byteLength: -1 }, { byteLength: Number.NaN }])(
    "%p is EINVAL",
    async (window) => {
      const fs = await treeOf({ "/file": "abc" });
      await expect(fs.readFile("/file", window)).rejects.toMatchObject({ code: "EINVAL", path: "/file" });
    },
  );

  test("streams keep the content they began with", async () => {
    const fs = await treeOf({ "/file": large });
    const [first, cancelled, last] = await Promise.all([1, 2, 3].map(() => fs.readFile("/file")));
    await fs.writeFile("/file", "new");
    expect((await bytesOf(first)).equals(large)).toBe(true);
    await cancelled.cancel();
    await fs.rm("/file");
    expect((await bytesOf(last)).equals(large)).toBe(true);
  });

  test("a stream can be cancelled during a read", async () => {
    const fs = await treeOf({ "/file": large });
    const reader = (await fs.readFile("/file")).getReader();
    await reader.read();
    const pending = reader.read();
    await reader.cancel();
    expect((await pending).done).toBe(true);
  });
});

describe("writeFile", () => {
  test("keeps the inode, and the mode unless it is given one", async () => {
    const fs = await treeOf();
    await fs.writeFile("/file", large, { mode: 0o104755 });
    const first = await fs.stat("/file");
    await fs.writeFile("/file", "é");
    expect(first.mode).toBe(0o4755);
    expect(await fs.stat("/file")).toMatchObject({ inode: first.inode, mode: 0o4755, size: 2 });
    await fs.writeFile("/file", new Blob(["streamed"]).stream());
    expect((await fs.stat("/file")).mode).toBe(0o4755);
    await fs.writeFile("/file", "", { mode: 0o600 });
    expect((await fs.stat("/file")).mode).toBe(0o600);
  });

  test("writes through a link, and creates its missing target", async () => {
    const fs = await treeOf({ "/dir/link": { link: "../target" } });
    await fs.writeFile("/dir/link", "x");
    expect(await fs.ls("/")).toEqual(["/target"]);
  });

  test.each([
    ["/none/file", {}, "ENOENT"],
    ["/dir/file/x", {}, "ENOTDIR"],
    ["/dir", {}, "EISDIR"],
    ["/", {}, "EISDIR"],
    ["/dir", { exclusive: true }, "EEXIST"],
    ["/dir/file", { exclusive: true }, "EEXIST"],
    ["/dangling", { exclusive: true }, "EEXIST"],
  ])("%s with %j is %s, and a stream is left unread", async (path, options, code) => {
    const fs = await treeOf({ "/dir/file": "", "/dangling": { link: "/none" } });
    const stream = streamOf([Uint8Array.of(1)]);
    expect(await codeOf(fs.writeFile(path, "x", options))).toBe(code);
    expect(await codeOf(fs.writeFile(path, stream, options))).toBe(code);
    expect([...(await bytesOf(stream))]).toEqual([1]);
  });

  test("takes the bytes as they are at the call, from any realm", async () => {
    const fs = await treeOf();
    const bytes = runInNewContext("Uint8Array.of(1, 2, 3, 4).subarray(1, 3)");
    const written = fs.writeFile("/file", bytes);
    bytes.fill(0);
    await written;
    expect([...(await bytesOf(fs.readFile("/file")))]).toEqual([2, 3]);
  });

  test("takes a stream of uneven chunks, an empty one, and the file's own", async () => {
    const fs = await treeOf();
    const cuts = [0, 0, 1, 262_144, 262_150, 900_000, large.length];
    await fs.writeFile(
      "/file",
      streamOf(cuts.slice(1).map((end, index) => large.subarray(cuts[index], end))),
    );
    await fs.writeFile("/file", await fs.readFile("/file", { byteOffset: 1 }));
    expect((await bytesOf(fs.readFile("/file"))).equals(large.subarray(1))).toBe(true);
    await fs.writeFile("/file", streamOf([]));
    expect(await fs.readFile("/file", "utf8")).toBe("");
  });

  test("a stream that fails, or holds something else than bytes, leaves the old content", async () => {
    const fs = await treeOf({ "/file": "old" });
    const failure = new Error("source failed");
    await expect(fs.writeFile("/file", streamOf([large], { failure }))).rejects.toBe(failure);
    const cancel = jest.fn();
    await expect(fs.writeFile("/file", streamOf(["text", large, large], { cancel }))).rejects.toThrow(
      TypeError,
    );
    expect(cancel).toHaveBeenCalledTimes(1);
    expect(await fs.readFile("/file", "utf8")).toBe("old");
  });

  test("an unfinished stream is invisible, blocks nothing, and is checked again at its end", async () => {
    const fs = await treeOf();
    const { readable, writable } = new TransformStream();
    const writer = writable.getWriter();
    const written = codeOf(fs.writeFile("/file", readable, { exclusive: true }));
    await writer.write(large);
    expect(await fs.ls("/")).toEqual([]);
    await fs.writeFile("/file", "first");
    await writer.close();
    expect(await written).toBe("EEXIST");
    expect(await fs.readFile("/file", "utf8")).toBe("first");
  });
});
