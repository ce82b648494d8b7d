const { createAssets } = require("workcell/assets");
const { outputOf } = require("../support/application.js");
const { bytesOf } = require("../support/files.js");
const { openWith } = require("../support/guest.js");

// The URLs in this file are only read, never fetched.
const S3 = { bucket: "b", accessKeyId: "key-id", secretAccessKey: "hush", endpoint: "https://s3.example" };
const NOW = Date.UTC(2030, 0, 2, 3, 4, 5);

async function recording(entries, options) {
  const ws = await openWith(entries, {}, { sessionId: "s1" });
  const puts = [];
  const put = async (key, stream, metadata) =>
    puts.push({ key, text: String(await bytesOf(stream)), ...metadata });
  const client = createAssets({ ws, bucket: { put }, s3: S3, now: () => NOW, ...options });
  const share = async (path, more) => new URL(await client.share(path, { expiresAfter: 60_000, ...more }));
  return { ws, puts, share };
}

test("a file goes to the bucket under a new key, which hides its directory", async () => {
  const { puts, share } = await recording({ "/private/a b.PNG": "pixels" });
  const url = await share("/private/a b.PNG", { prefix: "/team/x/" });
  await share("/private/a b.PNG");
  expect(puts[0]).toEqual({
    key: expect.stringMatching(/^team\/x\/[0-9a-hjkmnp-tv-z]{26}\/a b\.PNG$/),
    text: "pixels",
    httpMetadata: { contentType: "image/png", contentDisposition: 'inline; filename="a b.PNG"' },
    customMetadata: {
      sourcePath: "/private/a b.PNG",
      sessionId: "s1",
      expiresAt: "2030-01-02T03:05:05.000Z",
    },
  });
  expect(puts[1].key).toMatch(/^\w{26}\/a b\.PNG$/);
  expect(puts[0].key).not.toContain(puts[1].key);
  expect(url.origin + url.pathname).toBe(`https://s3.example/b/${encodeURI(puts[0].key)}`);
  expect(url.searchParams.get("X-Amz-Date")).toBe("20300102T030405Z");
  expect(url.searchParams.get("X-Amz-Credential")).toBe("key-id/20300102/auto/s3/aws4_request");
});

test.each([
  [0.5, "1"],
  [1000, "1"],
  [1001, "2"],
  [1e15, "604800"],
])("expiresAfter %d is %s seconds", async (expiresAfter, seconds) => {
  const { share } = await recording({ "/a": "" });
  expect((await share("/a", { expiresAfter })).searchParams.get("X-Amz-Expires")).toBe(seconds);
});

test.each([
  ["/a.tar.gz", {}, "application/gzip"],
  ["/a.js", {}, "text/javascript; charset=utf-8"],
  ["/a.yml", {}, "application/yaml"],
  ["/a.ts", {}, "application/octet-stream"],
  ["/a.woff2", {}, "font/woff2"],
  ["/a.constructor", {}, "application/octet-stream"],
  ["/png", {}, "application/octet-stream"],
  ["/a.png", { contentType: "text/x-mine" }, "text/x-mine"],
])("the type of %s with %j is %s", async (path, options, type) => {
  const { puts, share } = await recording({ [path]: "" });
  await share(path, options);
  expect(puts[0].httpMetadata.contentType).toBe(type);
});

test.each([
  ['a"b\\c', 'filename="a\\"b\\\\c"'],
  ["é (1)😀", `filename="_ (1)_"; filename*=UTF-8''%C3%A9%20%281%29%F0%9F%98%80`],
  ["a\r\nb", `filename="a__b"; filename*=UTF-8''a%0D%0Ab`],
  ["\ud800", `filename="_"; filename*=UTF-8''%EF%BF%BD`],
])("the file name %j stays text", async (filename, parameters) => {
  const { puts, share } = await recording({ "/a": "" });
  await share("/a", { filename, disposition: "attachment" });
  expect(puts[0].httpMetadata.contentDisposition).toBe(`attachment; ${parameters}`);
});

test.each([
  ["/missing", {}, "ENOENT"],
  ["/dir", {}, "EISDIR"],
  [7, {}, "path"],
  ...[0, -1, Number.NaN, "5", undefined].map((expiresAfter) => ["/a", { expiresAfter }, "expiresAfter"]),
  ["/a", { prefix: "x/../.." }, "prefix"],
  ["/a", { contentType: "a/b\r\nX: y" }, "contentType"],
  ["/a", { filename: "x".repeat(256) }, "filename"],
  ["/a", { disposition: "open" }, "disposition"],
  ["/a", { fileName: "x" }, '"filename"'],
])("sharing %j with %j stores nothing, and says %s", async (path, options, word) => {
  const { puts, share } = await recording({ "/a": "", "/dir": null });
  const error = await share(path, options).catch((thrown) => thrown);
  expect(`${error.code} ${error.message}`).toContain(word);
  expect(puts).toEqual([]);
});

test("a bucket's failure passes through, and closes the file", async () => {
  let stream;
  const put = async (_key, given) => {
    stream = given;
    throw new Error("full");
  };
  const { share } = await recording({ "/a": "text" }, { bucket: { put } });
  await expect(share("/a")).rejects.toThrow("full");
  expect((await stream.getReader().read()).done).toBe(true);
});

describe("settings", () => {
  const AWS = { AWS_ACCESS_KEY_ID: "aws", AWS_SECRET_ACCESS_KEY: "hush", CLOUDFLARE_ACCOUNT_ID: "acct" };
  const R2 = { ...AWS, R2_ACCESS_KEY_ID: "r2", R2_ENDPOINT: "https://r2.example/" };

  test.each([
    [{}, AWS, "https://acct.r2.cloudflarestorage.com/b/", "aws"],
    [{ accountId: "mine" }, AWS, "https://mine.r2.cloudflarestorage.com/b/", "aws"],
    [{}, R2, "https://r2.example/b/", "r2"],
    [S3, R2, "https://s3.example/b/", "key-id"],
  ])("env fills only the gaps in %j", async (s3, env, start, keyId) => {
    const { share } = await recording({ "/a": "" }, { s3: { bucket: "b", ...s3 }, env });
    const url = await share("/a");
    expect(url.href.slice(0, start.length)).toBe(start);
    expect(url.searchParams.get("X-Amz-Credential").split("/")[0]).toBe(keyId);
  });

  test.each([
    ...["bucket", "accessKeyId", "secretAccessKey", "endpoint"].map((name) => [name, undefined]),
    ["secretAccessKey", "hush\n"],
    ["endpoint", "https://me:hush@s3.example"],
  ])("s3.%s of %j throws at once, and shows no secret", async (name, value) => {
    const { message } = await recording({}, { s3: { ...S3, [name]: value } }).catch((error) => error);
    expect(message).toContain(`s3.${name}`);
    expect(message).not.toContain("hush");
  });
});

test("the main entry point loads none of this", async () => {
  const loaded = JSON.parse(await outputOf("console.log(JSON.stringify(Object.keys(require.cache)))"));
  expect(
    loaded.filter((path) => /aws4fetch|node_modules\/mime\/|host\/(assets|local-server)/.test(path)),
  ).toEqual([]);
  expect(loaded).toContainEqual(expect.stringContaining("host/index.js"));
});
