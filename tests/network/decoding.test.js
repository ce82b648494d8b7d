const zlib = require("node:zlib");
const { main, open, run } = require("../support/guest.js");
const { direct, guest, serve } = require("../support/servers.js");

const TEXT = Array.from({ length: 50_000 }, (_, index) => index).join();

const sending = (coding, bytes) =>
  serve((_, response) => response.setHeader("content-encoding", coding).end(bytes));

test.each([
  ["gzip", zlib.gzipSync],
  ["X-GZip", zlib.gzipSync],
  ["deflate", zlib.deflateSync],
  ["deflate", zlib.deflateRawSync],
  ["br", zlib.brotliCompressSync],
  ["gzip, br", (text) => zlib.brotliCompressSync(zlib.gzipSync(text))],
  ["unknown", (text) => text],
])("%s is read (%#)", async (coding, encode) => {
  const server = await sending(coding, encode(TEXT));
  expect(await guest(direct(server), "return (await fetch(input)).text();", server.url)).toBe(TEXT);
});

test("an empty body needs no decoding", async () => {
  const server = await sending("gzip", "");
  expect(await guest(direct(server), "return (await fetch(input)).text();", server.url)).toBe("");
});

test("a corrupt body rejects", async () => {
  const server = await sending("gzip", "this is not gzip");
  const body = "return outcome((await fetch(input)).text());";
  expect(await guest(direct(server), body, server.url)).toMatchObject({
    name: "TypeError",
    cause: "Z_DATA_ERROR",
  });
});

test("a bomb inflates only as far as it is read, and then in the guest's memory", async () => {
  const server = await sending("gzip", Buffer.concat(Array(256).fill(zlib.gzipSync(Buffer.alloc(1 << 22)))));
  const options = { ...direct(server), maxMemoryMb: 32 };
  const first = "return (await (await fetch(input)).body.getReader().read()).value[0];";
  expect(await guest(options, first, server.url)).toBe(0);
  const result = await run(open(options), main("await (await fetch(input)).bytes();"), { input: server.url });
  expect(result.stderr).toMatch(/memory|allocation failed/i);
});
