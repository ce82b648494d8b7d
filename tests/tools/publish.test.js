const { createPublishTool } = require("workcell/tools");
const { createAITools } = require("workcell/tools/ai-sdk");
const { executors } = require("../support/changing-tools.js");
const { workspaceOpener } = require("../support/scripted-backend.js");

const open = workspaceOpener();
const url = "https://files.example/a";

function publisher(sessionId, root) {
  const share = jest.fn(async () => url);
  const workspace = open({ sessionId, assets: { share } });
  return { share, ...executors(createAITools({ workspace, root })) };
}

test("shares for an hour, or as long as asked, under the session's prefix", async () => {
  const [plain, named] = [publisher(), publisher("s1")];
  expect(await plain.publish({ path: "/a" })).toEqual({ ok: true, url });
  await named.publish({ path: "/a", expiresAfterMs: 5 });
  expect(plain.share.mock.calls).toEqual([["/a", { expiresAfter: 3_600_000 }]]);
  expect(named.share.mock.calls).toEqual([["/a", { expiresAfter: 5, prefix: "agent-s1" }]]);
});

test("reports a refused path and a failed upload", async () => {
  const { publish, share } = publisher("s1", "/workspace");
  expect(await publish({ path: "/a" })).toEqual({ ok: false, error: expect.stringContaining("outside") });
  expect(share).not.toHaveBeenCalled();
  share.mockRejectedValue(new Error("bucket is full"));
  expect(await publish({ path: "a" })).toEqual({ ok: false, error: "bucket is full" });
});

test("needs assets, a path and a positive whole lifetime", () => {
  expect(() => createPublishTool({ workspace: open() })).toThrow("assets");
  const { inputSchema } = createPublishTool({ workspace: open({ assets: { share() {} } }) });
  const inputs = [{}, { path: "" }, { expiresAfterMs: 0 }, { expiresAfterMs: 1.5 }];
  const accepted = inputs.map((input) => inputSchema.safeParse({ path: "/a", ...input }).success);
  expect(accepted).toEqual([true, false, false, false]);
});
