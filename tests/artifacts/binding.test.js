const { readdirSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { createLocalArtifacts } = require("workcell/artifacts");
const kit = require("../support/artifacts.js");
const { saying } = require("../support/failures.js");
const { closed, serve } = require("../support/servers.js");

const { cloneOf, commit, everythingIn, git, local, newDirectory, seeded, withToken } = kit;

const refused = (call, code, ...fragments) =>
  expect(call).rejects.toMatchObject({ name: "ArtifactsError", ...saying(code, ...fragments) });

describe("repositories", () => {
  test("a new one has defaults, and a write token for a day", async () => {
    const { binding } = local();
    const created = await binding.create("notes");
    const repository = await binding.get("notes");
    const info = await repository.info();
    expect(info).toEqual({
      id: created.id,
      name: "notes",
      description: null,
      defaultBranch: "main",
      createdAt: new Date(info.createdAt).toISOString(),
      updatedAt: info.createdAt,
      lastPushAt: null,
      source: null,
      readOnly: false,
      remote: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/notes\.git$/),
    });
    const { tokens, total } = await repository.listTokens();
    expect(total).toBe(1);
    expect(tokens[0]).toMatchObject({ scope: "write", state: "active", expiresAt: created.tokenExpiresAt });
    expect(Date.parse(tokens[0].expiresAt) - Date.parse(tokens[0].createdAt)).toBe(86_400_000);
  });

  test("setDefaultBranch is the branch that a clone gets", async () => {
    const { remote, token } = await local().binding.create("notes", { setDefaultBranch: "trunk" });
    expect(await git(await cloneOf(withToken(remote, token)), "branch", "--show-current")).toBe("trunk");
  });

  test("bad input is refused, and leaves nothing", async () => {
    const { binding, dir } = local();
    for (const name of ["..", "../up", "a..b", "a/b", "", "-a", "a\n", "a".repeat(201), 1]) {
      for (const method of ["create", "get", "delete"])
        await refused(binding[method](name), "INVALID_REPO_NAME");
    }
    for (const setDefaultBranch of ["", "-f", "a..b", "a b", "a.lock", "HEAD", "a/", 1]) {
      await refused(binding.create("a", { setDefaultBranch }), "INVALID_INPUT", "setDefaultBranch");
    }
    await refused(binding.create("a", { readOnly: "yes" }), "INVALID_INPUT", "readOnly");
    await refused(binding.create("a", { readonly: true }), "INVALID_INPUT", "readonly");
    await refused(binding.create("a", { description: "a".repeat(4097) }), "INVALID_INPUT", "description");
    for (const limit of [0, 201, 1.5]) await refused(binding.list({ limit }), "INVALID_INPUT", "limit");
    await refused(binding.list({ cursor: "?" }), "INVALID_INPUT", "cursor");
    await refused(binding.get("a"), "NOT_FOUND", '"a"');
    expect(everythingIn(dir)).toBe("");
  });

  test("of concurrent creations, even through two bindings, one wins", async () => {
    const { binding, dir } = local();
    const second = local({ dir }).binding;
    const outcomes = await Promise.allSettled([binding, second, binding, second].map((b) => b.create("a")));
    const codes = outcomes.map(({ reason }) => reason?.code ?? "created").sort();
    expect(codes).toEqual(["ALREADY_EXISTS", "ALREADY_EXISTS", "ALREADY_EXISTS", "created"]);
    expect((await Promise.all([binding.delete("a"), second.delete("a")])).sort()).toEqual([false, true]);
    expect(everythingIn(dir)).toBe("");
  });

  test("a page follows its cursor, even if that repository has gone", async () => {
    const { binding } = local();
    await Promise.all(["d", "b", "a", "c"].map((name) => binding.create(name)));
    const first = await binding.list({ limit: 2 });
    expect(first).toMatchObject({ repos: [{ name: "a" }, { name: "b" }], total: 4 });
    expect(first.repos[0]).not.toHaveProperty("remote");
    await binding.delete("b");
    const last = await binding.list({ limit: 2, cursor: first.cursor });
    expect(last).toMatchObject({ repos: [{ name: "c" }, { name: "d" }], total: 3 });
    expect(last).not.toHaveProperty("cursor");
  });

  test("a handle does not reach a later repository of the same name", async () => {
    const { binding } = local();
    await binding.create("a");
    const handle = await binding.get("a");
    await binding.delete("a");
    await binding.create("a");
    await refused(handle.createToken(), "NOT_FOUND");
  });

  test("everything survives a restart, and no file holds a token", async () => {
    const { binding, client, dir } = local();
    const { remote, token } = await seeded(client, "notes");
    const minted = await Promise.all(Array.from({ length: 40 }, () => client.createToken("notes", "read")));
    await Promise.all(minted.slice(20).map(({ id }) => client.revokeToken("notes", id)));
    const info = await client.get("notes");
    await binding.close();
    await expect(binding.list()).rejects.toMatchObject({ code: "ECLOSED" });

    const again = local({ dir, port: Number(new URL(remote).port) }).client;
    expect(await again.get("notes")).toEqual(info);
    const { tokens } = await again.listTokens("notes");
    expect([tokens.length, tokens.filter(({ state }) => state === "revoked").length]).toEqual([41, 20]);
    expect(await git(await cloneOf(withToken(remote, token)), "show", "HEAD:a.txt")).toBe("one");
    const stored = everythingIn(dir);
    for (const secret of [token, minted[0].plaintext]) expect(stored).not.toContain(secret.slice(-32));
  });

  test("bad options throw at once, and a bad directory stays out of the message", async () => {
    expect(() => createLocalArtifacts({})).toThrow("dir must be");
    expect(() => createLocalArtifacts({ dir: "a", prot: 1 })).toThrow('"prot"');
    const dir = join(newDirectory(), "file");
    writeFileSync(dir, "");
    const error = await local({ dir })
      .binding.create("a")
      .catch((thrown) => thrown);
    expect(error).toMatchObject(saying("INTERNAL_ERROR", "ENOTDIR"));
    expect(error.message).not.toContain(dir);
  });
});

test("tokens have a checked scope and lifetime, and are revoked by id or plaintext", async () => {
  const { client } = local();
  await client.create("a");
  for (const ttl of [59, 31_536_001, 60.5, "60"])
    await refused(client.createToken("a", "read", ttl), "INVALID_TTL");
  await refused(client.createToken("a", "admin"), "INVALID_INPUT", "scope");
  const [first, second] = [await client.createToken("a"), await client.createToken("a", "read", 31_536_000)];
  expect([first.scope, second.scope]).toEqual(["write", "read"]);
  expect(await client.revokeToken("a", first.id)).toBe(true);
  expect(await client.revokeToken("a", second.plaintext)).toBe(true);
  for (const miss of [first.id, "../../repository.json", ""])
    expect(await client.revokeToken("a", miss)).toBe(false);
  expect((await client.getToken("a", second.id)).state).toBe("revoked");
});

describe("import", () => {
  test("copies a repository, or one branch to a depth, and keeps no credential", async () => {
    const { url, cwd, remote, token } = await seeded(local().client, "upstream");
    await commit(cwd, "b.txt", "two\n");
    await git(cwd, "push", url, "main:next");
    const { client, dir } = local();

    const all = await client.import("all", { url }, { description: "A copy", readOnly: true });
    expect(await git(cwd, "ls-remote", withToken(all.remote, all.token))).toBe(
      await git(cwd, "ls-remote", url),
    );
    const expected = { source: remote, description: "A copy", readOnly: true, defaultBranch: "main" };
    expect(await client.get("all")).toMatchObject(expected);

    const tip = await client.import("tip", { url, branch: "next", depth: 1 });
    expect(tip.defaultBranch).toBe("next");
    expect(await git(await cloneOf(withToken(tip.remote, tip.token)), "rev-list", "--all", "--count")).toBe(
      "1",
    );
    expect(everythingIn(dir)).not.toContain(token);
    expect(everythingIn(dir)).not.toContain(btoa(`x:${token}`));
    await refused(client.import("all", { url }), "ALREADY_EXISTS");
  });

  test("a failure says why, without the password, and leaves nothing", async () => {
    const { url, remote, cwd } = await seeded(local().client, "upstream");
    await git(cwd, "push", url, "main:refs/tags/v1");
    const status = (code, headers) => serve((_, response) => response.writeHead(code, headers).end());
    const elsewhere = await status(404);
    const redirect = await status(302, { location: `${elsewhere.url}/info/refs?service=git-upload-pack` });
    const { client, dir } = local();
    for (const [source, code] of [
      [{ url: cwd }, "INVALID_URL"],
      [{ url: `file://${cwd}` }, "INVALID_URL"],
      [{ url: `${remote}?key=hunter2` }, "INVALID_URL"],
      [{ url: withToken((await status(404)).url, "hunter2") }, "INVALID_URL"],
      [{ url: withToken(redirect.url, "hunter2") }, "INVALID_URL"],
      [{ url: remote }, "REMOTE_AUTH_REQUIRED"],
      [{ url: withToken(remote, "hunter2") }, "REMOTE_AUTH_REQUIRED"],
      [{ url: (await status(503)).url }, "UPSTREAM_UNAVAILABLE"],
      [{ url, branch: "missing" }, "INVALID_INPUT"],
      [{ url, branch: "v1" }, "INVALID_INPUT"],
      [{ url, depth: 0 }, "INVALID_INPUT"],
      [withToken(remote, "hunter2"), "INVALID_INPUT"],
    ]) {
      const error = await client.import("copy", source).catch((thrown) => thrown);
      expect([source, error.code]).toEqual([source, code]);
      expect(error.message).not.toContain("hunter2");
    }
    expect(elsewhere.sockets).toEqual([]);
    expect(readdirSync(dir, { recursive: true }).sort()).toEqual(["repositories", "scratch"]);
  });

  test("holds its name while it runs, and close() stops it", async () => {
    let arrived;
    const asked = new Promise((resolve) => {
      arrived = resolve;
    });
    const silent = await serve(arrived);
    const { binding, client, dir } = local();
    const outcome = client.import("slow", { url: silent.url }).catch((error) => error.code);
    await asked;
    for (const method of ["get", "create", "delete"])
      await refused(binding[method]("slow"), "IMPORT_IN_PROGRESS");
    await binding.close();
    expect(everythingIn(dir)).toBe("");
    expect(await outcome).toBe("ECLOSED");
    await closed(silent.sockets[0]);
  });
});
