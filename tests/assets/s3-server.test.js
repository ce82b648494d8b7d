const { randomBytes } = require("node:crypto");
const { inspect } = require("node:util");
const { R2Bucket } = require("workcell");
const { createAssets, createS3Bucket } = require("workcell/assets");
const { download } = require("../support/assets.js");
const { bytesOf } = require("../support/files.js");
const { open, openWith } = require("../support/guest.js");
const { describeWithS3 } = require("../support/s3-server.js");

const MIB = 1024 * 1024;
const MINUTE = { expiresAfter: 60_000 };

describeWithS3("against a real S3 server", (server) => {
  const bucketWith = (options) => createS3Bucket({ ...server.options, ...options });

  async function share(path, content, options) {
    const ws = await openWith({ [path]: content }, {}, { sessionId: "s1" });
    return createAssets({ ws, bucket: bucketWith(), s3: server.options, ...options }).share(path, MINUTE);
  }

  test.each([
    [0, /^"\w+"$/],
    [1000, /^"\w+"$/],
    [8 * MIB, /-1"$/],
    [17 * MIB + 3, /-3"$/],
  ])("a file of %d bytes comes back from its presigned URL", async (size, etag) => {
    const content = randomBytes(size);
    const { status, headers, bytes } = await download(await share("/out/a.pdf", content));
    expect(status).toBe(200);
    expect(bytes.equals(content)).toBe(true);
    expect(headers).toMatchObject({
      etag: expect.stringMatching(etag),
      "content-type": "application/pdf",
      "content-disposition": 'inline; filename="a.pdf"',
      "x-amz-meta-sourcepath": "/out/a.pdf",
      "x-amz-meta-sessionid": "s1",
    });
  });

  test.each(["é 日本+%20&?#(*)'.txt", 'a"\r\nSet-Cookie: x=1'])("a file named %j is served", async (name) => {
    const { text, headers } = await download(await share(`/${name}`, "text"));
    expect(text).toBe("text");
    expect(headers).not.toHaveProperty("set-cookie");
    expect(headers["x-amz-meta-sourcepath"]).toBe(
      `=?UTF-8?B?${Buffer.from(`/${name}`).toString("base64")}?=`,
    );
  });

  test("a URL is refused when it is altered, unsigned or expired", async () => {
    const signedAgo = (ms) => share("/a", "text", { now: () => Date.now() - ms });
    const url = await signedAgo(10_000);
    expect((await download(url)).status).toBe(200);
    expect((await download(url.replace("Expires=60", "Expires=600"))).status).toBe(403);
    expect((await download(url.split("?")[0])).status).toBe(403);
    expect(await download(await signedAgo(62_000))).toMatchObject({
      status: 403,
      text: expect.stringContaining("expired"),
    });
  });

  test("a wrong secret is refused, and no error shows a credential", async () => {
    const bucket = bucketWith({ secretAccessKey: "wrong-secret" });
    for (const call of [() => bucket.put("denied", "x"), () => bucket.get("ready"), () => bucket.list()]) {
      const error = await call().catch((thrown) => thrown);
      expect(error).toMatchObject({ code: "ERR_S3", status: 403, reason: "SignatureDoesNotMatch" });
      expect(inspect(error)).not.toMatch(/wrong-secret|test-access-key/);
    }
    expect(await bucketWith().get("denied")).toBeNull();
  });

  test("get tells a missing key from a missing bucket", async () => {
    const { body, size } = await bucketWith().get("ready");
    expect([String(await bytesOf(body)), size]).toEqual(["yes", 3]);
    expect(await bucketWith().get("absent")).toBeNull();
    await expect(bucketWith({ bucket: "absent" }).get("a")).rejects.toThrow("NoSuchBucket");
  });

  test("an upload whose source fails is aborted", async () => {
    const unfinished = async () =>
      (await (await server.request("?uploads=")).text()).includes("<Key>broken<");
    let chunks = 0;
    let wasUnfinished;
    const pull = async (controller) => {
      if (chunks++ < 9) return controller.enqueue(new Uint8Array(MIB));
      wasUnfinished = await unfinished();
      throw new Error("the source broke");
    };
    const source = new ReadableStream({ pull }, { highWaterMark: 0 });
    await expect(bucketWith().put("broken", source)).rejects.toThrow("the source broke");
    expect([wasUnfinished, await unfinished()]).toEqual([true, false]);
    expect(await bucketWith().get("broken")).toBeNull();
  });

  test("a mount copies more than one page of keys, whatever their names", async () => {
    const bucket = bucketWith();
    const names = ["a&b <c>.txt", `"it's"`, "&amp;", "1+1 =2", "50%25", "ü/日本.md", "tab\there", "x/y/z"];
    for (const name of names) await bucket.put(`my é+/${name}`, name);
    await bucket.put("my é+other", "outside");
    const first = await bucket.list({ prefix: "my é+/", limit: 3 });
    expect(first).toMatchObject({ truncated: true, objects: { length: 3 }, cursor: expect.any(String) });
    expect(first.objects[0]).toEqual({ key: `my é+/"it's"`, size: 6 });

    const workspace = open({}, { mounts: { "/m": R2Bucket(bucket, { prefix: "my é+", listLimit: 3 }) } });
    await workspace.ready();
    expect((await workspace.fs.ls("/m")).sort()).toEqual(names.map((name) => `/m/${name}`).sort());
    for (const name of names) expect(await workspace.fs.readFile(`/m/${name}`, "utf8")).toBe(name);
  });
});
