const fs = require("node:fs");
const path = require("node:path");
const { inspect } = require("node:util");
const { expectRefusal, gitWorkspace } = require("../../support/git-repository.js");
const { startGitServer, stockCommit, stockGit } = require("../../support/git-server.js");

const LONG = Array.from({ length: 500 }, (_, line) => `line ${line}\n`).join("");
let server;

afterEach(() => server.close());

async function serve(options, files = { a: "1\n", "d/b": "1\n" }) {
  server = await startGitServer(options);
  return server.repository("origin", files);
}

async function cloned(options) {
  const repository = gitWorkspace();
  await repository.git.clone(options);
  return repository;
}

describe("clone", () => {
  let origin;

  beforeEach(async () => {
    origin = await serve({}, { long: LONG, "ü/日本語.txt": "こんにちは", run: "#!/bin/sh\n" });
    const { dir } = origin;
    fs.chmodSync(path.join(dir, "run"), 0o755);
    fs.symlinkSync("ü/日本語.txt", path.join(dir, "link"));
    stockCommit(dir, { long: `${LONG}more\n` });
    stockGit(dir, "tag", "-a", "-m", "release", "v1");
    stockGit(dir, "checkout", "-q", "-b", "side");
    stockCommit(dir, { long: `top\n${LONG}more\n` });
    stockGit(dir, "checkout", "-q", "main");
    stockCommit(dir, { binary: Buffer.from([0, 255, 128]) });
    stockGit(dir, "merge", "-q", "-m", "merge", "side");
    stockGit(dir, "tag", "light");
    stockGit(dir, "gc", "-q", "--aggressive");
  });

  test("gives the tree and history that stock git made", async () => {
    const onProgress = jest.fn();
    const { git, status, judge } = await cloned({
      url: origin.url,
      singleBranch: false,
      noTags: false,
      onProgress,
    });
    const commands = ["ls-files -s", "log --format=%H", "show-ref --tags", "status --porcelain"];
    expect(await judge(...commands)).toEqual(
      commands.map((command) => stockGit(origin.dir, ...command.split(" "))),
    );
    expect([await status(), await git.tagList(), (await git.log()).length]).toEqual([[], ["light", "v1"], 5]);
    expect(onProgress).toHaveBeenCalled();
    await git.checkout({ ref: "side" });
    expect(await judge("status -sb")).toEqual(["## side...origin/side\n"]);
  });

  test("takes one branch and no tags by default, to any depth", async () => {
    const { git, judge } = await cloned({ url: origin.url, ref: "side", depth: 1 });
    expect(await judge("for-each-ref --format=%(refname)")).toEqual([
      "refs/heads/side\nrefs/remotes/origin/side\n",
    ]);
    expect(await git.log()).toHaveLength(1);
  });

  test("of a tag detaches HEAD", async () => {
    const { git, judge } = await cloned({ url: origin.url, ref: "v1" });
    expect([await git.currentBranch(), await judge("describe")]).toEqual([undefined, ["v1\n"]]);
  });

  test("with paths leaves the other files out, and in later commits", async () => {
    const { git, read, commit, status, judge } = await cloned({ url: origin.url, paths: ["ü"] });
    await expect(read("long")).rejects.toMatchObject({ code: "ENOENT" });
    expect(await status()).toEqual([]);
    await commit({ "ü/new": "" });
    expect(await judge("diff --name-only HEAD~ HEAD", "status --porcelain")).toEqual(["ü/new\n", ""]);
    await git.checkout({ ref: "HEAD", paths: ["long"] });
    expect(await read("long")).toContain("top");
  });

  test("works when the server's default branch does not exist", async () => {
    stockGit(origin.dir, "symbolic-ref", "HEAD", "refs/heads/none");
    expect(await (await cloned({ url: origin.url })).git.currentBranch()).toBe("main");
  });

  test("that fails leaves nothing behind", async () => {
    const repository = gitWorkspace();
    const clone = (options) => () => repository.git.clone({ url: origin.url, ...options });
    await expectRefusal(repository, clone({ url: `${server.url}/nope` }), "EFETCHFAIL", "404");
    await expectRefusal(repository, clone({ ref: "nope" }), "EFETCHFAIL", "nope");
    await repository.write({ long: "mine" });
    await expectRefusal(repository, clone(), "EFETCHFAIL", "long");
  });
});

test("an empty repository can be cloned and pushed to", async () => {
  const origin = await serve({}, null);
  const { git, commit } = await cloned({ url: origin.url });
  const oid = await commit({ a: "1" });
  expect(await git.push()).toEqual({ ok: true, error: null, refs: { "refs/heads/main": { ok: true } } });
  expect(stockGit(origin.dir, "rev-parse", "main").trim()).toBe(oid);
});

test("fetch moves tracking branches, takes tags and prunes", async () => {
  const origin = await serve();
  stockGit(origin.dir, "branch", "old");
  const { git, read, judge } = await cloned({ url: origin.url, singleBranch: false });
  const fetchHead = stockCommit(origin.dir, { a: "2\n" });
  stockGit(origin.dir, "branch", "-m", "old", "new");
  stockGit(origin.dir, "tag", "v1");
  expect(await git.fetch({ prune: true, tags: true })).toEqual({
    defaultBranch: "refs/heads/main",
    fetchHead,
  });
  const [refs] = await judge("for-each-ref --format=%(refname:short) refs/remotes/origin/[a-z]* refs/tags");
  expect([refs, await read("a")]).toEqual(["origin/main\norigin/new\nv1\n", "1\n"]);
});

test("pull and push keep two sides in step, and a refusal changes nothing", async () => {
  const origin = await serve();
  const repository = await cloned({ url: origin.url });
  const { git, read, commit, judge } = repository;
  stockCommit(origin.dir, { a: "2\n" });
  await git.pull();
  expect(await read("a")).toBe("2\n");

  stockCommit(origin.dir, { a: "3\n" });
  await commit({ c: "mine" });
  await expectRefusal(repository, () => git.push(), "EPUSHFAIL", "fast-forward");
  await expectRefusal(repository, () => git.pull({ fastForwardOnly: true }), "EPULLFAIL", "fast-forward");
  await git.pull();
  await git.push();
  expect(await judge("status -sb")).toEqual(["## main...origin/main\n"]);
  expect(fs.readFileSync(path.join(origin.dir, "c"), "utf8")).toBe("mine");

  stockCommit(origin.dir, { a: "theirs\n" });
  const oid = await commit({ a: "ours\n" });
  await expectRefusal(repository, () => git.pull(), "EPULLFAIL", "conflict in a");
  await git.push({ force: true });
  await git.tag({ name: "v1" });
  await git.push({ ref: "v1" });
  await git.push({ remoteRef: "extra" });
  expect(stockGit(origin.dir, "rev-parse", "main", "v1", "extra")).toBe(`${oid}\n`.repeat(3));
  await git.push({ ref: "extra", delete: true });
  expect(stockGit(origin.dir, "branch")).toBe("* main\n");
});

test.each([
  ["is cut off", (response) => response.write("0008NAK\n", () => response.destroy())],
  ["ends in the middle of the pack", (response) => response.end("0008NAK\n0011\x01PACK\0\0\0\x02\0\0\0\x03")],
  ["has no pack", (response) => response.end("0008NAK\n0000")],
  ["is an error", (response) => response.writeHead(500).end()],
])("an answer that %s changes nothing", async (_, answer) => {
  let isBroken = false;
  const intercept = ({ method }, response) => isBroken && method === "POST" && (answer(response) || true);
  const origin = await serve({ intercept });
  const repository = await cloned({ url: origin.url });
  stockCommit(origin.dir, { a: "2\n" });
  isBroken = true;
  await expectRefusal(repository, () => repository.git.fetch(), "EFETCHFAIL");
});

test("a redirect is followed for the whole exchange", async () => {
  const intercept = ({ url }, response) =>
    url.startsWith("/old/") && response.writeHead(301, { location: url.replace("old", "origin") }).end();
  await serve({ intercept });
  expect(await (await cloned({ url: `${server.url}/old` })).read("a")).toBe("1\n");
});

describe("credentials", () => {
  const password = "s3cret-token";
  const signedIn = (url, secret) => url.replace("//", `//user:${secret}@`);

  test("come from the URL, headers or onAuth, and stay out of merge messages", async () => {
    const origin = await serve({ password });
    const { git, commit } = await cloned({ url: signedIn(origin.url, password) });
    await commit({ c: "" });
    stockCommit(origin.dir, { e: "" });
    await git.pull();
    expect((await git.show({ ref: "HEAD" })).message).toBe(`Merge branch 'main' of ${origin.url}\n`);
    const { url } = origin;
    await expect(git.fetch({ url })).rejects.toThrow("401");
    await git.fetch({ url, headers: { Authorization: `Basic ${btoa(`x:${password}`)}` } });
    const onAuth = async () => ({ username: await git.configGet({ path: "core.bare" }), password });
    expect((await git.push({ url, onAuth })).ok).toBe(true);
  });

  test("show in no error, even when the server repeats them", async () => {
    const origin = await serve({ intercept: (_, response) => response.end(`no entry for ${password}`) });
    const { git } = gitWorkspace();
    for (const options of [
      { url: signedIn(origin.url, password) },
      { url: signedIn("ssh://host/r", password) },
      { url: origin.url, headers: { Authorization: `Bearer ${password}` } },
      { url: origin.url, headers: { Authorization: `Bearer ${password}\nx` } },
    ]) {
      const error = await git.clone(options).catch((thrown) => thrown);
      expect(error.code).toBe("EFETCHFAIL");
      expect(inspect(error)).not.toContain(password);
    }
  });
});
