// Temporary credentials, and the failures that a request recovers from.
const { gzipSync } = require("node:zlib");
const { R2Bucket, Workspace } = require("workcell");
const { createAssets, createS3Bucket } = require("workcell/assets");
const { bytesOf } = require("../support/files.js");
const { closed, serve } = require("../support/servers.js");

const KEYS = { accessKeyId: "id", secretAccessKey: "hush" };
const failure = (code, more = "") => `<Error><Code>${code}</Code>${more}</Error>`;
const refuse = (status, code, headers, more) => (response) =>
  response.writeHead(status, headers).end(failure(code, more));
const accept = (body) => (response) => response.setHeader("etag", '"1"').end(body);

/** Gives each answer in turn, and then the last one again. */
async function scripted(answers, options = KEYS) {
  const seen = [];
  const { url: endpoint, sockets } = await serve(async (request, response) => {
    seen.push({ ...request.headers, url: request.url, body: Buffer.from(await bytesOf(request)) });
    (answers[seen.length - 1] ?? answers.at(-1))(response);
  });
  const s3 = { endpoint, bucket: "b", ...options };
  return { bucket: createS3Bucket(s3), s3, seen, sockets };
}

async function shared(options) {
  const ws = new Workspace();
  await ws.fs.writeFile("/a", "a");
  return new URL(
    await createAssets({ ws, ...options })
      .share("/a", { expiresAfter: 1000 })
      .finally(() => ws.close()),
  );
}

test("a session token is signed into requests and URLs, and can be renewed", async () => {
  let count = 0;
  const credentials = async () => ({ ...KEYS, sessionToken: `to/ken+${++count}` });
  const { bucket, s3, seen } = await scripted([accept()], { credentials });
  expect((await shared({ bucket, s3 })).searchParams.get("X-Amz-Security-Token")).toBe("to/ken+2");
  expect(seen[0]["x-amz-security-token"]).toBe("to/ken+1");
  expect(seen[0].authorization).toContain(";x-amz-security-token");
});

test.each([
  [{}, "from-env"],
  [{ sessionToken: "own" }, "own"],
  [KEYS, null],
])("with %j, the token is %s", async (given, token) => {
  const env = { AWS_ACCESS_KEY_ID: "other", AWS_SECRET_ACCESS_KEY: "s", AWS_SESSION_TOKEN: "from-env" };
  const url = await shared({
    bucket: { put() {} },
    s3: { bucket: "b", endpoint: "http://127.0.0.1", ...given },
    env,
  });
  expect(url.searchParams.get("X-Amz-Security-Token")).toBe(token);
});

test.each([
  ["RequestTimeout", refuse(400, "RequestTimeout")],
  ["SlowDown", refuse(503, "SlowDown")],
  ["an error in a 200", refuse(200, "InternalError")],
  ["a 200 with only padding", accept('<?xml version="1.0"?>\n  ')],
  ["a dropped connection", (response) => response.destroy()],
  ["a redirect", refuse(307, "TemporaryRedirect", { location: "/moved/k?uploadId=u" })],
])("completing an upload recovers from %s", async (_, fault) => {
  const started = accept(
    "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>",
  );
  const done = accept("<CompleteMultipartUploadResult></CompleteMultipartUploadResult>");
  const { bucket, seen } = await scripted([started, accept(), fault, done]);
  await bucket.put("k", new Uint8Array(8 * 2 ** 20));
  expect(seen.slice(2).map(({ body }) => `${body}`)).toEqual(
    Array(2).fill(expect.stringContaining("<Part>")),
  );
});

test.each([
  ["a header", refuse(301, "PermanentRedirect", { "x-amz-bucket-region": "eu-west-1" })],
  ["the body", refuse(400, "AuthorizationHeaderMalformed", {}, "<Region>eu-west-1</Region>")],
])("a region named in %s holds for requests and URLs", async (_, fault) => {
  const { bucket, s3, seen } = await scripted([fault, accept()]);
  await bucket.put("k", "");
  // The URL is only made, not fetched.
  const url = await shared({ bucket, s3: { ...s3, endpoint: "https://s3.us-east-1.amazonaws.com" } });
  expect(seen.map(({ authorization }) => authorization.split("/")[2])).toEqual([
    "auto",
    "eu-west-1",
    "eu-west-1",
  ]);
  expect(url.host).toBe("s3.eu-west-1.amazonaws.com");
  expect(url.searchParams.get("X-Amz-Credential")).toContain("/eu-west-1/");
});

test("a redirect to another host is not followed", async () => {
  const other = await scripted([accept()]);
  const location = other.s3.endpoint.replace("127.0.0.1", "localhost");
  const { bucket } = await scripted([refuse(307, "TemporaryRedirect", { location })]);
  await expect(bucket.put("k", "")).rejects.toMatchObject({ status: 307 });
  expect(other.seen).toEqual([]);
});

test("a clock that is off is corrected for requests and URLs", async () => {
  const date = "Wed, 01 Jan 2020 12:00:00 GMT";
  const { bucket, s3, seen } = await scripted([refuse(403, "RequestTimeTooSkewed", { date }), accept()]);
  expect((await shared({ bucket, s3 })).searchParams.get("X-Amz-Date")).toMatch(/^20200101T12/);
  expect(seen[1]["x-amz-date"]).toMatch(/^20200101T12/);
});

describe("a download", () => {
  const cutShort = (headers) => (response) =>
    response.writeHead(200, { "content-length": 6, ...headers }).write("abc", () => response.socket.end());
  const rest = (response) =>
    response.writeHead(206, { etag: '"1"', "content-range": "bytes 3-5/6" }).end("def");
  const read = async (bucket) => Buffer.from(await bytesOf((await bucket.get("k")).body)).toString();

  test.each([
    ["the range", rest],
    ["all of it again", accept("abcdef")],
  ])("that is cut short goes on with %s", async (_, answer) => {
    const { bucket, seen } = await scripted([cutShort({ etag: '"1"' }), answer]);
    expect(await read(bucket)).toBe("abcdef");
    expect(seen[1]).toMatchObject({ range: "bytes=3-", "if-match": '"1"' });
  });

  test.each([
    ["a failed condition", '"1"', refuse(412, "PreconditionFailed"), "changed"],
    ["another ETag", '"0"', rest, "changed"],
    ["a weak ETag", 'W/"1"', rest, "ECONNRESET"],
    ["no progress", '"1"', cutShort({ etag: '"1"' }), "ECONNRESET"],
  ])("that is cut short fails with %s", async (_, etag, answer, words) => {
    const { bucket } = await scripted([cutShort({ etag }), answer]);
    await expect(read(bucket)).rejects.toMatchObject({
      code: "ERR_S3",
      message: expect.stringContaining(words),
    });
  });

  test("that is cancelled closes its connection", async () => {
    const { bucket, sockets, seen } = await scripted([
      (response) => response.setHeader("etag", '"1"').write("a"),
    ]);
    await (await bucket.get("k")).body.cancel();
    await closed(sockets[0]);
    expect(seen).toHaveLength(1);
  });

  test("has the stored bytes and their size, whatever the Content-Encoding", async () => {
    const stored = gzipSync("a".repeat(1000));
    const { bucket } = await scripted([
      (response) => response.setHeader("content-encoding", "gzip").end(stored),
    ]);
    const { body, size } = await bucket.get("k");
    expect([Buffer.from(await bytesOf(body)), size]).toEqual([stored, stored.length]);
  });
});

test.each([1, -1])("a bucket whose keys clash mounts with nothing lost (order %d)", async (order) => {
  const places = {
    data: "data~file~file",
    "data/x": "data/x",
    "data~file": "data~file",
    "a//b": "a/b~file",
    "a/b": "a/b",
    "marked/y": "marked/y",
  };
  const objects = [...Object.keys(places).map((key) => ({ key, size: 1 })), { key: "marked", size: 0 }];
  const bucket = {
    list: async () => ({ objects: order > 0 ? objects : objects.reverse(), truncated: false }),
    get: async (key) => ({ body: new Blob([key]).stream() }),
  };
  const ws = new Workspace({ mounts: { "/m": R2Bucket(bucket) } });
  for (const [key, path] of Object.entries(places))
    expect(await ws.fs.readFile(`/m/${path}`, "utf8")).toBe(key);
  expect(await ws.fs.readdir("/m")).toHaveLength(5);
  await ws.close();
});
