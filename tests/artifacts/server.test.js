const { randomBytes } = require("node:crypto");
const { once } = require("node:events");
const { readFileSync, writeFileSync } = require("node:fs");
const http = require("node:http");
const { join } = require("node:path");
const { gzipSync } = require("node:zlib");
const kit = require("../support/artifacts.js");
const { serve } = require("../support/servers.js");

const { cloneOf, commit, git, local, seeded, withToken, workingCopy } = kit;
const REFS = "info/refs?service=git-upload-pack";

afterEach(() => jest.restoreAllMocks());

/** Sends the path as it is written, which `fetch` would not. */
async function ask(remote, path, token, { body, headers, method = body ? "POST" : "GET" } = {}) {
  const { hostname, port } = new URL(remote);
  const request = http.request({ hostname, port, path, method, headers, auth: token && `x:${token}` });
  const [response] = await once(request.end(body), "response");
  const text = Buffer.concat(await response.toArray()).toString();
  return { status: response.statusCode, text, challenge: response.headers["www-authenticate"] };
}

describe("stock git", () => {
  test.each([0, 1, 2])("pushes, clones and fetches with protocol %i", async (version) => {
    const { remote, token } = await local().client.create("notes");
    const url = withToken(remote, token);
    const protocol = ["-c", `protocol.version=${version}`];
    const cwd = await workingCopy();
    // More than git's buffer, so the body is chunked.
    const large = randomBytes(3_000_000);
    await commit(cwd, "large", large);
    await git(cwd, ...protocol, "push", url, "main");

    const clone = await cloneOf(url, ...protocol);
    expect(readFileSync(join(clone, "large")).equals(large)).toBe(true);
    await commit(cwd, "b.txt", "two\n");
    await git(cwd, ...protocol, "push", url, "main");
    await git(clone, "pull");
    expect(await git(clone, "rev-parse", "HEAD")).toBe(await git(cwd, "rev-parse", "HEAD"));
    await git(clone, "fsck", "--strict");
    expect(await git(await cloneOf(url, ...protocol, "--depth=1"), "rev-list", "--count", "HEAD")).toBe("1");
  });

  test("lastPushAt moves only when a ref does", async () => {
    const { client } = local();
    const { url, cwd } = await seeded(client, "notes");
    const first = await client.get("notes");
    expect(first.lastPushAt > first.createdAt).toBe(true);
    expect(first.updatedAt).toBe(first.lastPushAt);

    writeFileSync(join(cwd, "bad"), `tree ${await git(cwd, "rev-parse", "HEAD^{tree}")}\n\nNo author\n`);
    const bad = await git(cwd, "hash-object", "-w", "--literally", "-t", "commit", "bad");
    await expect(git(cwd, "push", url, `${bad}:refs/heads/bad`)).rejects.toThrow("missingAuthor");
    expect(await git(cwd, "ls-remote", url)).not.toContain(bad);
    expect(await client.get("notes")).toEqual(first);

    await git(cwd, "push", url, "main:other");
    expect((await client.get("notes")).lastPushAt > first.lastPushAt).toBe(true);
  });

  test("a read token only fetches, and a read-only repository takes no push", async () => {
    const { client } = local();
    const { remote, cwd } = await seeded(client, "notes");
    const reader = withToken(remote, (await client.createToken("notes", "read")).plaintext);
    expect(await git(await cloneOf(reader), "show", "HEAD:a.txt")).toBe("one");
    await expect(git(cwd, "push", reader, "main:other")).rejects.toThrow("This token is read-only");

    const frozen = await client.create("frozen", { readOnly: true });
    const push = git(cwd, "push", withToken(frozen.remote, frozen.token), "main");
    await expect(push).rejects.toThrow("This repository is read-only");
  });

  test.each([
    ["keeps", (path) => path],
    ["strips", (path) => path.slice("/my/git".length)],
  ])("uses the handler in a server that %s the mount's path", async (_, route) => {
    const application = await serve((request, response) => {
      request.url = route(request.url);
      binding.handler(request, response);
    });
    const { binding, client } = local({ publicUrl: `${application.url}/my/git/` });
    const { remote, url } = await seeded(client, "notes");
    expect(remote).toBe(`${application.url}/my/git/notes.git`);
    expect(await git(await cloneOf(url), "show", "HEAD:a.txt")).toBe("one");
  });
});

describe("requests", () => {
  test("every bad credential and missing repository gets the same answer", async () => {
    const { client } = local();
    const { remote, token } = await client.create("notes");
    const other = await client.create("other");
    const expiring = await client.createToken("notes", "write", 60);
    const revoked = await client.createToken("notes");
    const deleted = await client.create("again");
    await client.revokeToken("notes", revoked.id);
    await client.delete("again");
    await client.create("again");
    expect((await ask(remote, `/notes.git/${REFS}`, expiring.plaintext)).status).toBe(200);
    jest.spyOn(Date, "now").mockReturnValue(Date.parse(expiring.expiresAt));

    const refusal = await ask(remote, `/notes.git/${REFS}`);
    expect(refusal).toMatchObject({ status: 401, challenge: expect.stringMatching(/^Basic/) });
    for (const [name, password] of [
      ["notes", "wrong"],
      ["notes", token.slice(0, -1) + (token.endsWith("0") ? "1" : "0")],
      ["notes", expiring.plaintext],
      ["notes", revoked.plaintext],
      ["notes", other.token],
      ["again", deleted.token],
      ["missing", token],
      ["..", token],
      ["..%2frepositories%2fnotes", token],
    ]) {
      expect(await ask(remote, `/${name}.git/${REFS}`, password)).toEqual(refusal);
      expect(await ask(remote, `/${name}.git/git-receive-pack`, password, { body: "0000" })).toEqual(refusal);
    }
    expect((await ask(remote, `/notes.git/${REFS}`, token)).status).toBe(200);
    expect((await client.getToken("notes", expiring.id)).state).toBe("expired");
  });

  test.each(["HEAD", "config", "info/refs", "info/refs?service=git-upload-archive", `../notes.git/${REFS}`])(
    "%s is not served, whether or not the repository exists",
    async (path) => {
      const { remote, token } = await local().client.create("notes");
      const answer = await ask(remote, `/notes.git/${path}`, token);
      expect(answer.status).toBe(404);
      expect(await ask(remote, `/missing.git/${path}`, token)).toEqual(answer);
    },
  );

  test("a read token cannot post a push without asking for the refs first", async () => {
    const { client } = local();
    const { remote } = await client.create("notes");
    const { plaintext } = await client.createToken("notes", "read");
    expect((await ask(remote, "/notes.git/git-receive-pack", plaintext, { body: "0000" })).status).toBe(403);
  });

  test("a body may be gzipped, and a malformed one is refused", async () => {
    const { remote, token } = await seeded(local().client, "notes");
    const post = (body, extra) => {
      const headers = {
        "content-type": "application/x-git-upload-pack-request",
        "git-protocol": "version=2",
      };
      return ask(remote, "/notes.git/git-upload-pack", token, { body, headers: { ...headers, ...extra } });
    };
    const gzip = { "content-encoding": "gzip" };
    const listRefs = "0014command=ls-refs\n0000";
    expect((await post(gzipSync(listRefs), gzip)).text).toContain("refs/heads/main");
    expect((await post(listRefs, gzip)).status).toBe(400);
    expect((await post("nonsense".repeat(100_000))).status).toBe(400);
    expect((await post(listRefs, { "content-encoding": "br" })).status).toBe(415);
    expect((await post(listRefs, { "content-type": "text/plain" })).status).toBe(415);
    expect((await ask(remote, "/notes.git/git-upload-pack", token)).status).toBe(405);
    expect((await ask(remote, `/notes.git/${REFS}`, token)).text).toMatch(
      /^001e# service=git-upload-pack\n0000/,
    );
  });

  test("close() ends a transfer that is under way", async () => {
    const { binding, client } = local();
    const { remote, token } = await seeded(client, "notes");
    const headers = { "content-type": "application/x-git-upload-pack-request", "git-protocol": "version=2" };
    const request = http.request(`${remote}/git-upload-pack`, {
      method: "POST",
      headers,
      auth: `x:${token}`,
    });
    const failed = once(request, "error");
    request.write("0014command=ls-refs\n");
    // A whole request on another connection gives the first one time to reach git.
    await ask(remote, `/notes.git/${REFS}`, token);
    await binding.close();
    expect(await failed).toMatchObject([{ code: "ECONNRESET" }]);
    expect(await once(http.get(remote, { agent: false }), "error")).toMatchObject([{ code: "ECONNREFUSED" }]);
  });

  test("a token also works as a bearer token", async () => {
    const { remote, token } = await local().client.create("notes");
    const headers = { authorization: `Bearer ${token}`, "git-protocol": "version=2" };
    expect((await ask(remote, `/notes.git/${REFS}`, undefined, { headers })).text).toMatch(/^000eversion 2/);
  });
});
