// Answers that a healthy server does not give.
const { inspect } = require("node:util");
const { createS3Bucket } = require("workcell/assets");
const { bytesOf } = require("../support/files.js");
const { serve } = require("../support/servers.js");

const MIB = 1024 * 1024;
const STARTED = "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>";
const failure = (code) => `<Error><Code>${code}</Code><Message>for key-id</Message></Error>`;

/** `answer` gets "METHOD url", and gives a status and a body. */
async function scripted(answer) {
  const seen = [];
  const { url: endpoint, server } = await serve(async (request, response) => {
    await bytesOf(request);
    seen.push(`${request.method} ${request.url}`);
    const [status, body] = answer(seen.at(-1));
    response.writeHead(status, { etag: '"e"', location: "/elsewhere" }).end(body);
  });
  const bucket = createS3Bucket({ endpoint, bucket: "b", accessKeyId: "key-id", secretAccessKey: "hush" });
  return { bucket, seen, server };
}

test("an upload reads no further ahead than one part, and a refused part ends it", async () => {
  let read = 0;
  const readAtPart = [];
  const cancel = jest.fn();
  const pull = (controller) => {
    read++;
    controller.enqueue(new Uint8Array(MIB));
  };
  const { bucket, seen } = await scripted((line) => {
    if (!line.startsWith("PUT")) return [200, STARTED];
    return readAtPart.push(read) < 3 ? [200] : [403, failure("AccessDenied")];
  });
  const endless = new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
  const error = await bucket.put("k", endless).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "ERR_S3", reason: "AccessDenied" });
  expect(inspect(error)).not.toContain("key-id");
  expect(readAtPart).toEqual([8, 16, 24]);
  expect(seen.at(-1)).toBe("DELETE /b/k?uploadId=u");
  expect(cancel).toHaveBeenCalled();
});

test("an error in the body of a 200 fails the upload", async () => {
  const { bucket, seen } = await scripted((line) => [
    200,
    line.endsWith("uploads=") ? STARTED : failure("Oops"),
  ]);
  await expect(bucket.put("k", new Uint8Array(9 * MIB))).rejects.toThrow("Oops");
  expect(seen.at(-1)).toBe("DELETE /b/k?uploadId=u");
});

test("a busy service is tried again", async () => {
  const statuses = [503, 429, 200];
  const { bucket, seen } = await scripted(() => [statuses.shift()]);
  await bucket.put("k", "text");
  expect(seen).toHaveLength(3);
});

test.each([
  [500, 3],
  [307, 2],
  [501, 1],
  [200, 1],
])("a %d that is no listing fails after %d requests", async (status, requests) => {
  const { bucket, seen } = await scripted(() => [status, "<html></html>"]);
  await expect(bucket.list()).rejects.toMatchObject({ code: "ERR_S3", status });
  expect(seen).toHaveLength(requests);
});

test("a service that is down is named as the cause", async () => {
  const { bucket, server } = await scripted(() => [200]);
  server.close();
  await expect(bucket.get("k")).rejects.toThrow("ECONNREFUSED");
});

test("a listing's entities are decoded once", async () => {
  const entry = "<Contents><Key> &amp;lt;&#x1F600;&#010;&apos;</Key><Size>2</Size></Contents>";
  const { bucket } = await scripted(() => [200, `<ListBucketResult xmlns="x">${entry}</ListBucketResult>`]);
  expect(await bucket.list()).toEqual({ objects: [{ key: " &lt;😀\n'", size: 2 }], truncated: false });
});

test.each(["", "../other/k", "a/./b", 1])("the key %j is refused before any request", async (key) => {
  const { bucket, seen } = await scripted(() => [200]);
  await expect(bucket.put(key, "x")).rejects.toThrow("key must be");
  await expect(bucket.get(key)).rejects.toThrow("key must be");
  expect(seen).toEqual([]);
});
