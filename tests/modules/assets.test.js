const { createAssetsModule } = require("workcell/modules/assets");
const { download, openWithAssets } = require("../support/assets.js");
const { caughtIn } = require("../support/failures.js");
const { main, open, openWith, returned } = require("../support/guest.js");

const IMPORT = 'import { publish } from "ws:assets";';
const FILES = { "/workspace/a.txt": "text", "/secret": "hidden", "/workspace/link": { link: "/secret" } };
const modulesWith = (options) => ({ modules: { "ws:assets": createAssetsModule(options) } });

async function recording(backendOptions, moduleOptions) {
  const share = jest.fn(async () => "the-url");
  const options = { ...modulesWith(moduleOptions), ...backendOptions };
  return { share, workspace: await openWith(FILES, options, { assets: { share } }) };
}

test("a guest publishes a file that it wrote", async () => {
  const { workspace } = await openWithAssets(FILES, {}, modulesWith());
  const body = `await fs.writeFile("/workspace/r.csv", "1,2");
    return publish("r.csv", { filename: "report.csv", disposition: "attachment" });`;
  expect(await download(await returned(workspace, main(body, IMPORT)))).toMatchObject({
    text: "1,2",
    headers: { "content-disposition": 'attachment; filename="report.csv"' },
  });
});

test.each([
  ["undefined", undefined, { expiresAfter: 3_600_000 }],
  ["null", { defaultExpiresAfterMs: 5 }, { expiresAfter: 5 }],
  [
    "{ expiresAfter: null, filename: null, disposition: null, contentType: null }",
    {},
    { expiresAfter: 3_600_000 },
  ],
  ["{ expiresAfter: 1.5, contentType: 'a/b' }", {}, { expiresAfter: 1.5, contentType: "a/b" }],
  ["{ expiresAfter: '90' }", {}, { expiresAfter: 90_000 }],
  ["{ expiresAfter: '1D1h45M0s' }", {}, { expiresAfter: 92_700_000 }],
])("the options %s reach the client", async (options, moduleOptions, expected) => {
  const { workspace, share } = await recording({}, moduleOptions);
  expect(await returned(workspace, main(`return publish("a.txt", ${options});`, IMPORT))).toBe("the-url");
  expect(share.mock.calls).toEqual([["/workspace/a.txt", expected]]);
  expect(Object.keys(share.mock.calls[0][1])).toEqual(Object.keys(expected));
});

test.each([
  ["", "path"],
  ["''", "path"],
  ["1", "path"],
  ["'missing'", "ENOENT"],
  ["'../secret'", "ERR_PATH_OUTSIDE_ROOT"],
  ["'link'", "ERR_PATH_SYMLINK"],
  ["'a.txt', {}, 1", "at most 2 arguments"],
  ["'a.txt', []", "options"],
  ["'a.txt', { prefix: 'x' }", "prefix"],
  ["'a.txt', { filename: 1 }", "filename"],
  ["'a.txt', { contentType: 'a\\nb' }", "contentType"],
  ["'a.txt', { disposition: 'open' }", "disposition"],
  ...[0, -1, true, "", "0", "0s", "1h30", "1.5h", " 1h", "1w", "9".repeat(400)].map((value) => [
    `'a.txt', { expiresAfter: ${JSON.stringify(value)} }`,
    "expiresAfter",
  ]),
])("publish(%s) stores nothing, and says %s", async (args, word) => {
  const { workspace, share } = await recording();
  const { code, message } = await caughtIn(workspace, `publish(${args})`, IMPORT);
  expect(`${code} ${message}`).toContain(word);
  expect(share).not.toHaveBeenCalled();
});

test("a read-only backend cannot publish", async () => {
  const { workspace, share } = await recording({ access: "read" });
  expect((await caughtIn(workspace, "publish('a.txt')", IMPORT)).message).toContain("write access");
  expect(share).not.toHaveBeenCalled();
});

test("a workspace without assets does not connect", async () => {
  await expect(open(modulesWith()).ready({ all: true })).rejects.toThrow("no assets client");
});

test.each([0, -1, Number.NaN, Number.POSITIVE_INFINITY, "1h", null])("a default of %p throws", (value) => {
  expect(() => createAssetsModule({ defaultExpiresAfterMs: value })).toThrow("defaultExpiresAfterMs");
});

test("the description names the export, its options and the default", () => {
  expect(createAssetsModule({ defaultExpiresAfterMs: 1234 }).description).toMatch(
    /publish\(path.*expiresAfter.*filename.*disposition.*contentType.*1234 ms/,
  );
});

test("a link that is moved into the path after its check is not followed", async () => {
  const entries = { ...FILES, "/workspace/d/x": "mine", "/workspace/trap/x": { link: "/secret" } };
  const { workspace, assets } = await openWithAssets(entries, {}, modulesWith());
  const { share } = assets;
  assets.share = async (path, options) => {
    await workspace.fs.rm("/workspace/d", { recursive: true });
    await workspace.fs.rename("/workspace/trap", "/workspace/d");
    return share(path, options);
  };
  const body = `return publish("d/x").catch((error) => error.code);`;
  expect(await returned(workspace, main(body, IMPORT))).toBe("ERR_PATH_SYMLINK");
  expect((await download(await share("/workspace/d/x", { expiresAfter: 60_000 }))).text).toBe("hidden");
});
