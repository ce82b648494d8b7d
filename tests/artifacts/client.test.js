const { Workspace } = require("workcell");
const artifacts = require("workcell/artifacts");
const { local } = require("../support/artifacts.js");
const { saying } = require("../support/failures.js");

const { ArtifactError, createArtifact, InvalidRepoNameError, InvalidSessionIdError, NotFoundError } =
  artifacts;
const names = async (client) => (await client.list()).map(({ name }) => name);

test("a session stores prefixed names, and sees only its own", async () => {
  const { binding } = local();
  const [first, second] = [createArtifact(binding, "a"), createArtifact(binding, "a_")];
  const { name, remote, token } = await first.create("notes");
  expect([name, (await first.get("notes")).name]).toEqual(["notes", "notes"]);
  const url = remote.replace("://", `://x:${token}@`);
  expect((await second.import("copy", { url })).name).toBe("copy");

  expect([await names(first), await names(second)]).toEqual([["notes"], ["copy"]]);
  await expect(second.get("notes")).rejects.toMatchObject({ name: "ArtifactsError", code: "NOT_FOUND" });
  expect(await second.delete("notes")).toBe(false);
  const unscoped = createArtifact(binding, null);
  expect(unscoped.sessionId).toBeUndefined();
  expect(await names(unscoped)).toEqual(["a___copy", "a__notes"]);
  expect((await unscoped.get("a__notes")).name).toBe("a__notes");
});

test.each(["", "a__b", "_a", "a/b", "a b", 1])("the session id %p throws", (id) => {
  expect(() => createArtifact({}, id)).toThrow(InvalidSessionIdError);
  expect(() => new Workspace({ artifacts: { binding: {}, sessionId: id } })).toThrow("sessionId");
});

test.each(["", "..", "../a", "a__b", "-a", "a\n", undefined])(
  "the name %p reaches no binding",
  async (name) => {
    const { sessionId, list, cli, ...methods } = createArtifact({}, "s");
    expect(Object.keys(methods)).toHaveLength(8);
    for (const method of Object.values(methods)) {
      const error = await method(name).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(InvalidRepoNameError);
      expect(error.code).toBe("EINVALIDNAME");
    }
  },
);

test("list reads every page, 100 at a time, and stops at a repeated cursor", async () => {
  const pages = {
    undefined: { repos: [{ name: "s__a" }], cursor: "1" },
    1: { repos: [{ name: "t__b" }], cursor: "2" },
    2: { repos: [{ name: "s__c" }] },
  };
  const list = jest.fn(async ({ cursor }) => pages[cursor]);
  const client = createArtifact({ list }, "s");
  expect(await names(client)).toEqual(["a", "c"]);
  expect(list.mock.calls.map(([{ limit }]) => limit)).toEqual([100, 100, 100]);
  pages[2].cursor = "1";
  await expect(client.list()).rejects.toMatchObject(saying("EPROTO", "cursor"));
});

test("getToken names a missing id, but not a plaintext given in its place", async () => {
  const { client } = local();
  const { token } = await client.create("a");
  await expect(client.getToken("a", "t1")).rejects.toMatchObject(saying("ENOTFOUND", '"t1"'));
  const error = await client.getToken("a", token).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(NotFoundError);
  expect(error.message).not.toContain(token.slice(0, 30));
});

test("workspace.artifacts is a client in the workspace's session, or says that it is not configured", async () => {
  const { binding, client } = local();
  await using(new Workspace({ sessionId: "s", artifacts: { binding } }), (ws) => ws.artifacts.create("a"));
  expect(await names(client)).toEqual(["s__a"]);
  await using(new Workspace(), async (ws) => {
    await expect(ws.artifacts.list()).rejects.toBeInstanceOf(ArtifactError);
    expect((await ws.artifacts.cli({ argv: ["repo", "list"] })).stderr).toContain("not configured");
  });
});

function using(workspace, work) {
  return work(workspace).finally(() => workspace.close());
}
