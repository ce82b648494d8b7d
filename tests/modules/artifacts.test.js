const { createArtifactsModule } = require("workcell/modules/artifacts");
const { cloneOf, git, local, seeded } = require("../support/artifacts.js");
const { caughtIn, saying } = require("../support/failures.js");
const { main, open, returned } = require("../support/guest.js");

const IMPORTS = `import * as repos from "ws:artifacts";`;

function setUp({ access, binding = local().binding, ...options } = {}) {
  const modules = { "ws:artifacts": createArtifactsModule(options) };
  const workspace = open(
    { access, modules },
    { sessionId: "s", artifacts: binding ? { binding } : undefined },
  );
  return {
    client: workspace.artifacts,
    call: (code) => returned(workspace, main(`return repos.${code};`, IMPORTS)),
    caught: (code) => caughtIn(workspace, `repos.${code}`, IMPORTS),
  };
}

test("a guest creates, reads and deletes the session's repositories", async () => {
  const { client, call, caught } = setUp();
  const created = await call(`create("a", { description: "A", setDefaultBranch: "trunk", readOnly: null })`);
  expect(created).toMatchObject({ name: "a", description: "A", defaultBranch: "trunk" });
  expect(await call(`get("a")`)).toEqual(await client.get("a"));
  expect(await call("list()")).toEqual(await client.list());
  expect(await call(`deleteArtifact("a")`)).toBe(true);
  expect(await caught(`share("a")`)).toMatchObject({ code: "NOT_FOUND" });
});

test("a shared URL clones, and pushes only with the write scope", async () => {
  const { client, call } = setUp();
  await seeded(client, "a");
  const cwd = await cloneOf(await call(`share("a")`));
  await expect(git(cwd, "push", "origin", "main:other")).rejects.toThrow("read-only");
  await git(cwd, "push", await call(`share("a", { scope: "write", ttl: "5m" })`), "main:other");
});

test.each([
  [`createToken("a")`, ["read", undefined]],
  [`createToken("a", undefined, 90)`, ["read", 90]],
  [`createToken("a", "write", "1h45m")`, ["write", 6300]],
  [`share("a", { scope: null, ttl: "90" })`, ["read", 90]],
])("%s asks the binding for %p", async (code, expected) => {
  const createToken = jest.fn(async () => ({ plaintext: "secret" }));
  const info = async () => ({ remote: "https://example.test/a.git" });
  await setUp({ binding: { get: async () => ({ info, createToken }) } }).call(code);
  expect(createToken.mock.calls).toEqual([expected]);
});

test("share mints nothing when the lookup fails", async () => {
  const createToken = jest.fn();
  const get = async () => ({ createToken, info: () => Promise.reject(new Error("gone")) });
  expect((await setUp({ binding: { get } }).caught(`share("a")`)).message).toBe("gone");
  expect(createToken).not.toHaveBeenCalled();
});

test("a read-only backend reads, and mints only read tokens", async () => {
  const { client, call, caught } = setUp({ access: "read" });
  await client.create("a");
  for (const code of [
    `create("b")`,
    `deleteArtifact("a")`,
    `importArtifact("b", { url: "u" })`,
    `createToken("a", "write")`,
    `share("a", { scope: "write" })`,
  ]) {
    expect((await caught(code)).message).toContain("write access");
  }
  expect((await client.listTokens("a")).total).toBe(1);
  expect(await call("list()")).toMatchObject([{ name: "a" }]);
  expect(await call(`createToken("a")`)).toMatchObject({ scope: "read", plaintext: expect.any(String) });
  expect(await call(`share("a")`)).toMatch(/^http:\/\/x:/);
});

test("importArtifact needs allowNetwork", async () => {
  const { url } = await seeded(local().client, "upstream");
  const code = `importArtifact("a", { url: "${url}", depth: 1 }, { description: "A copy" })`;
  expect((await setUp().caught(code)).message).toContain("allowNetwork");
  expect(await setUp({ allowNetwork: true }).call(code)).toMatchObject({ name: "a", description: "A copy" });
});

test.each([
  ["get()", "name"],
  [`get("../a")`, "name"],
  [`share("t__a")`, "name"],
  ["createToken(1)", "name"],
  [`createToken("a", "admin")`, "scope"],
  [`createToken("a", "read", 0)`, "ttl"],
  [`createToken("a", "read", 1.5)`, "ttl"],
  [`share("a", { ttl: "soon" })`, "ttl"],
  [`share("a", { expires: 60 })`, "expires"],
  [`create("a", { readOnly: 1 })`, "readOnly"],
  [`importArtifact("a", "u")`, "source"],
  [`importArtifact("a", {})`, "source.url"],
  ["list(1)", "no arguments"],
])("%s rejects, naming %s, before the binding is called", async (code, text) => {
  expect((await setUp({ binding: {}, allowNetwork: true }).caught(code)).message).toContain(text);
});

test("with no binding the backend connects, and every call rejects", async () => {
  const { caught } = setUp({ binding: null, allowNetwork: true });
  const named = ["get", "create", "deleteArtifact", "createToken", "share"].map((name) => `${name}("a")`);
  for (const code of [...named, "list()", `importArtifact("a", { url: "u" })`]) {
    expect(await caught(code)).toMatchObject(saying("ENOCONFIG", "not configured"));
  }
});

test("the description names each export, and warns of shared URLs", () => {
  const factory = createArtifactsModule();
  for (const name of Object.keys(factory({}))) expect(factory.description).toContain(`\`${name}(`);
  expect(factory.description).toMatch(/not allowed.*URL is a credential/);
  expect(createArtifactsModule({ allowNetwork: true }).description).not.toContain("not allowed");
  expect(() => createArtifactsModule({ allowNetwork: "yes" })).toThrow("allowNetwork");
});
