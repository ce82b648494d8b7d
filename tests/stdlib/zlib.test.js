const zlib = require("node:zlib");
const { matchesNode } = require("../support/differential.js");
const { evaluate, main, open, returned, run } = require("../support/guest.js");

const IMPORT = `import zlib from "node:zlib";`;

const PAIRS = [
  ["deflate", "inflate"],
  ["deflateRaw", "inflateRaw"],
  ["gzip", "gunzip"],
  ["gzip", "unzip"],
  ["deflate", "unzip"],
  ["brotliCompress", "brotliDecompress"],
];

const create = (name) => `zlib.create${name[0].toUpperCase()}${name.slice(1)}`;

/** Bytes that compress a little, the same on every side. */
function sample(length) {
  let seed = 1;
  return Buffer.alloc(length).map(() => {
    seed = (seed * 48271) % 2147483647;
    return 97 + (seed % 16);
  });
}

const prelude = `
  import { once } from "node:events";
  import { Transform } from "node:stream";
  import { promisify } from "node:util";
  const sample = ${sample};
  const text = "squeeze é ".repeat(20000), dictionary = Buffer.from("squeeze é ");
  const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
  const failure = async (act) => { try { await act(); } catch (error) { return [error.code, error.errno, error.message]; } };
  const drain = async (stream) => { const all = []; for await (const chunk of stream) all.push(chunk); return Buffer.concat(all); };
  // One read() gives all that is buffered, except in Node 26.
  const readSoFar = (stream) => stream.read(stream.readableLength);
  const through = (stream, bytes, size) => { for (let at = 0; at < bytes.length; at += size) stream.write(bytes.subarray(at, at + size)); return drain(stream.end()); };
  const web = (stream, ...chunks) => drain(new Blob(chunks).stream().pipeThrough(stream));`;

matchesNode(
  "node:zlib",
  [
    ...PAIRS.flatMap(([pack, unpack]) => [
      `String(zlib.${unpack}Sync(zlib.${pack}Sync(text))) === text`,
      `zlib.${unpack}Sync(zlib.${pack}Sync(""))`,
      `promisify(zlib.${unpack})(await promisify(zlib.${pack})(new Uint16Array([1, 2]).buffer, {}))`,
      `String(await through(${create(unpack)}({ chunkSize: 64 }), await through(${create(pack)}(), Buffer.from(text), 9999), 3)) === text`,
      `failure(() => zlib.${unpack}Sync(zlib.${pack}Sync(text).subarray(0, -1)))`,
      `failure(() => zlib.${unpack}Sync(""))`,
      `failure(() => promisify(zlib.${unpack})("\\x07not compressed"))`,
      `failure(() => through(${create(unpack)}(), zlib.${pack}Sync(text).subarray(0, 12), 5))`,
      `zlib.${unpack}Sync(join(zlib.${pack}Sync("a"), "junk"))`,
      `through(${create(unpack)}(), join(zlib.${pack}Sync("a"), [0, 0, 0]), 99)`,
      `[3, 2].map((maxOutputLength) => { try { return zlib.${unpack}Sync(zlib.${pack}Sync("abc"), { maxOutputLength }); } catch (error) { return [error, error.message]; } })`,
    ]),
    `[zlib.deflateSync("hello"), zlib.gzipSync("hello").subarray(10), zlib.deflateRawSync("hello", { level: 0 }), zlib.brotliCompressSync("hello")]`,
    `zlib.unzipSync(join(zlib.gzipSync("a"), zlib.gzipSync(""), zlib.gzipSync("b"), [0, 1]))`,
    `through(zlib.createGunzip(), join(zlib.gzipSync("a"), zlib.gzipSync("b")), 1)`,
    `zlib.unzipSync(join(zlib.deflateSync("a"), zlib.deflateSync("b")))`,
    `failure(() => zlib.gunzipSync(zlib.gzipSync("abc").map((byte, at, all) => (at === all.length - 5 ? ~byte : byte))))`,
    `zlib.gunzipSync(zlib.gzipSync("abc").subarray(0, -8), { finishFlush: zlib.constants.Z_SYNC_FLUSH })`,
    `zlib.deflateRawSync("abc", { finishFlush: zlib.constants.Z_SYNC_FLUSH })`,
    `[{ dictionary }, {}, { dictionary: Buffer.from("x") }].map((options) => { try { return zlib.inflateSync(zlib.deflateSync(dictionary, { dictionary }), options); } catch (error) { return [error.code, error.errno, error.message]; } })`,
    "zlib.inflateRawSync(zlib.deflateRawSync(dictionary, { dictionary }), { dictionary })",
    `failure(() => zlib.inflateSync(zlib.deflateSync("a"), { windowBits: 9 }))`,
    `((r) => [r.buffer, r.engine instanceof zlib.Inflate, r.engine.bytesWritten])(zlib.inflateSync(join(zlib.deflateSync("a"), "xyz"), { info: true }))`,
    ...[
      "level: 10",
      `level: "1"`,
      "level: Infinity",
      "level: NaN",
      "windowBits: 8",
      "windowBits: 0",
      "memLevel: 0",
      "strategy: 5",
      "chunkSize: 63",
      "flush: 6",
      "finishFlush: -1",
      "maxOutputLength: 0",
      `dictionary: "a"`,
    ].map((option) => `zlib.gunzipSync(zlib.gzipSync("a", { ${option} }))`),
    ...["99: 1", "a: 1", `1: "1"`, "4: 2", "0: 1, 1: 4, 2: 10, 3: 24, 4: true, 5: 1, 7: 1, 8: 4"].map(
      (params) => `zlib.brotliDecompressSync(zlib.brotliCompressSync("a", { params: { ${params} } }))`,
    ),
    "zlib.gzipSync(5)",
    `zlib.gzip("a")`,
    "zlib.gzip(5, () => {})",
    `[zlib.crc32("é"), zlib.crc32(new Uint16Array([1]), 2 ** 32 - 1), zlib.crc32("", 7)]`,
    "zlib.crc32(new ArrayBuffer(1))",
    `zlib.crc32("", -1)`,
    `((s) => [s instanceof zlib.Gzip, s instanceof Transform, s.constructor.name, s.bytesWritten])(new zlib.Gzip())`,
    "new (class Mine extends zlib.Deflate { x = 1; })().x",
    `(async (s) => { s.write("abc"); await promisify(s.flush).call(s); return [zlib.inflateSync(readSoFar(s), { finishFlush: 2 }), s.bytesWritten]; })(zlib.createDeflate())`,
    `(async (s) => { s.write("abc"); await promisify(s.flush).call(s); return zlib.brotliDecompressSync(readSoFar(s), { finishFlush: 1 }); })(zlib.createBrotliCompress())`,
    `(async (s) => { s.write(text); await promisify(s.params).call(s, 0, 0); const all = await drain(s.end(text)); return [all.length > text.length, all.length < 1.2 * Buffer.byteLength(text), String(zlib.inflateSync(all)) === text + text]; })(zlib.createDeflate())`,
    `(async (s) => { await promisify(s.params).call(s, 6, zlib.constants.Z_HUFFMAN_ONLY); return (await drain(s.end(text))).length > 50000; })(zlib.createDeflate())`,
    `(async (s) => { s.write("lost"); await promisify(s.flush).call(s); readSoFar(s); s.reset(); return zlib.inflateSync(await drain(s.end("kept"))); })(zlib.createDeflate())`,
    "zlib.createDeflate().params(10, 0)",
    `(async (s) => { s.close(); await once(s, "close"); return s.destroyed; })(zlib.createGzip())`,
    // The last two are codes of a later Brotli than Node 20's.
    `Object.entries(zlib.constants).filter(([name]) => !/ZSTD|VERNUM|COMPOUND_DICTIONARY|BLOCK_SWITCH/.test(name)).sort()`,
    "[zlib.codes, zlib.Z_FINISH, Object.isFrozen(zlib.codes)]",

    ...["gzip", "deflate", "deflate-raw"].map(
      (format) =>
        `(await web(new DecompressionStream("${format}"), await web(new CompressionStream("${format}"), sample(3e6)))).equals(sample(3e6))`,
    ),
    `zlib.gunzipSync(await web(new CompressionStream("gzip")))`,
    `(async ({ readable, writable }) => { const writer = writable.getWriter(); await writer.write(zlib.gzipSync("a")); writer.close(); return drain(readable); })(new DecompressionStream("gzip"))`,
    `new CompressionStream("zip")`,
    `Object.prototype.toString.call(new DecompressionStream("gzip"))`,
  ],
  { prelude },
);

describe("data crosses to and from Node's zlib", () => {
  const data = sample(300_000);
  test.each([
    ...PAIRS.map((pair) => [...pair, {}]),
    ["gzip", "gunzip", { level: 1, memLevel: 1, windowBits: 9 }],
    ["deflate", "inflate", { level: 9, strategy: zlib.constants.Z_RLE }],
    ["brotliCompress", "brotliDecompress", { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 0 } }],
    ["brotliCompress", "brotliDecompress", { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 5 } }],
  ])("%s and %s with %j", async (pack, unpack, options) => {
    const body = `const data = zlib.${unpack}Sync(Buffer.from(input, "base64"));
      return zlib.${pack}Sync(data, ${JSON.stringify(options)}).toString("base64");`;
    const input = zlib[`${pack}Sync`](data, options).toString("base64");
    const packed = Buffer.from(await returned(open(), main(body, IMPORT), { input }), "base64");
    expect(zlib[`${unpack}Sync`](packed).equals(data)).toBe(true);
    expect(packed.length).toBeLessThan(data.length);
  });
});

test("brotli uses a dictionary", async () => {
  const body = `const dictionary = (${sample})(2000), packed = zlib.brotliCompressSync(dictionary, { dictionary });
    return [packed.length < 50, zlib.brotliDecompressSync(packed, { dictionary }).equals(dictionary)];`;
  expect(await evaluate(body, IMPORT)).toEqual([true, true]);
});

test.each([
  [`"not gzip"`, "Z_DATA_ERROR"],
  [`zlib.gzipSync("a").subarray(0, -1)`, "Z_BUF_ERROR"],
  [`zlib.gzipSync("a"), new Uint8Array(1)`, "ERR_TRAILING_JUNK_AFTER_STREAM_END"],
])("a DecompressionStream fails with a TypeError for %s", async (parts, code) => {
  const body = `const stream = new Blob([${parts}]).stream().pipeThrough(new DecompressionStream("gzip"));
    try { for await (const _ of stream); } catch (error) { return [error.name, error.code]; }`;
  expect(await evaluate(body, IMPORT)).toEqual(["TypeError", code]);
});

describe("limits", () => {
  const SMALL = { maxMemoryMb: 32 };
  const BOMB = "const bomb = Buffer.concat(Array(1000).fill(zlib.gzipSync(Buffer.alloc(1 << 20))));";

  test("a decompression bomb fails only its run", async () => {
    const workspace = open(SMALL);
    const result = await run(workspace, main(`${BOMB} zlib.gunzipSync(bomb);`, IMPORT));
    expect(result.error.message).toMatch(/memory|allocation/i);
    expect(await returned(workspace, "export default 1;")).toBe(1);
  });

  test.each([
    "zlib.createGunzip().end(bomb)",
    `new Blob([bomb]).stream().pipeThrough(new DecompressionStream("gzip"))`,
  ])("%s expands no more than is read", async (stream) => {
    const body = `${BOMB} let length = 0;
      for await (const chunk of ${stream}) if ((length += chunk.length) > 1e8) return true;`;
    expect(await evaluate(body, IMPORT, SMALL)).toBe(true);
  });

  test("the state of open codecs counts as memory, until they close", async () => {
    const body = `for (let i = 0; i < 200; i++) zlib.gzipSync("a");
      const streams = [];
      try { while (streams.length < 200) streams.push(zlib.createGzip()); } catch (error) { return error.code; }`;
    expect(await evaluate(body, IMPORT, SMALL)).toBe("ERR_MEMORY_LIMIT");
  });

  test("brotli's tables count as memory", async () => {
    const body = `try { zlib.brotliCompressSync(Buffer.alloc(1e6), { params: { 2: 30, 6: true } }); } catch (error) { return error.code; }`;
    expect(await evaluate(body, IMPORT, SMALL)).toBe("ERR_MEMORY_LIMIT");
  });

  test("slow compression stops at the deadline", async () => {
    const source = main(
      `zlib.brotliCompressSync(Buffer.from(Float64Array.from({ length: 4e6 }, Math.random).buffer));`,
      IMPORT,
    );
    const result = await run(open({ maxMemoryMb: 512 }), source, { timeoutMs: 1500 });
    expect(result.error.message).toMatch(/timed out/i);
  });
});

matchesNode("node:zlib", [
  `(() => {
    function Mine() { zlib.Gzip.call(this, { level: 1 }); }
    Object.setPrototypeOf(Mine.prototype, zlib.Gzip.prototype);
    return new Mine().end("text").toArray().then((all) => zlib.gunzipSync(Buffer.concat(all)));
  })()`,
  `(() => {
    const stream = new zlib.Deflate(), handle = stream._handle;
    handle.close = () => {};
    const first = Buffer.from(stream._processChunk(Buffer.from("one"), zlib.constants.Z_SYNC_FLUSH));
    const afterwards = stream._handle;
    stream._handle = handle;
    return [afterwards, zlib.inflateSync(Buffer.concat([first, stream._processChunk(Buffer.from("two"), stream._finishFlushFlag)]))];
  })()`,
  `new zlib.Inflate()._processChunk(Buffer.from("nonsense"), 4)`,
  `(() => {
    const stream = new zlib.Inflate(), input = zlib.deflateSync(Buffer.alloc(2e5, "abc")), output = Buffer.alloc(3e5);
    stream._handle.writeSync(4, input, 0, input.length, output, 1, output.length - 1);
    return [stream._writeState, stream._outBuffer.length, stream._outOffset, output.subarray(199995, 200005)];
  })()`,
]);
