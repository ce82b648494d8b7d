const { createArtifact, runArtifactsCLI } = require("workcell/artifacts");
const { cloneOf, git, local, seeded, withToken, workingCopy } = require("../support/artifacts.js");

let client;
beforeEach(() => {
  client = createArtifact(local().binding, "s");
});

const cli = (line, remoteAdd) => client.cli({ argv: line.split(" ").filter(Boolean), remoteAdd });
const failed = (exitCode, text) => ({ stdout: "", stderr: expect.stringContaining(text), exitCode });

async function json(line, remoteAdd) {
  const { stdout, ...rest } = await cli(line, remoteAdd);
  expect(rest).toEqual({ stderr: "", exitCode: 0 });
  expect(stdout).toBe(`${JSON.stringify(JSON.parse(stdout), null, 2)}\n`);
  return JSON.parse(stdout);
}

async function lifetimes(name) {
  const { tokens } = await client.listTokens(name);
  return tokens.map((token) => [
    token.scope,
    (Date.parse(token.expiresAt) - Date.parse(token.createdAt)) / 1000,
  ]);
}

describe("create", () => {
  test("prints a remote that takes a push", async () => {
    const output = await json("create notes");
    const url = withToken(output.remote, output.token);
    expect(output).toEqual({
      name: "notes",
      remote: (await client.get("notes")).remote,
      credentialedRemote: url,
      defaultBranch: "main",
      gitRemote: "notes",
      scope: "write",
      token: expect.any(String),
      tokenExpiresAt: expect.any(String),
      remoteRegistered: false,
      remoteAddCommand: `git remote add notes ${url}`,
    });
    await git(await workingCopy(), "push", url, "main");
  });

  test("registers the remote, and reuses a repository only with --force", async () => {
    const remoteAdd = jest.fn(async () => ({ ok: true }));
    const flags = "--scope read --ttl=1H45m --remote origin --default-branch trunk --description Notes";
    const output = await json(`create notes ${flags}`, remoteAdd);
    expect(output).toMatchObject({ defaultBranch: "trunk", scope: "read", remoteRegistered: true });
    expect(output).not.toHaveProperty("remoteAddCommand");
    expect(remoteAdd).toHaveBeenLastCalledWith({
      name: "origin",
      url: output.credentialedRemote,
      force: false,
    });
    expect(await lifetimes("notes")).toContainEqual(["read", 6300]);

    expect(await cli("create notes", remoteAdd)).toEqual(failed(1, "--force"));
    expect(await json("create notes --force", remoteAdd)).toMatchObject({ defaultBranch: "trunk" });
    expect(remoteAdd.mock.lastCall[0].force).toBe(true);
    expect((await client.get("notes")).description).toBe("Notes");
  });

  test.each([
    [async () => ({ ok: false, exists: true }), "already exists"],
    [async ({ url }) => ({ ok: false, message: `bad ${url}` }), "bad http://x:***@"],
    [({ url }) => Promise.reject(new Error(`bad ${url}`)), "bad http://x:***@"],
  ])("a remote that is not added fails, and its token is revoked (%#)", async (remoteAdd, text) => {
    expect(await cli("create notes --scope read", remoteAdd)).toEqual(failed(1, text));
    const { tokens } = await client.listTokens("notes");
    expect(tokens.find(({ scope }) => scope === "read").state).toBe("revoked");
  });

  test("a ttl that the binding refuses removes a new repository, and keeps an old one", async () => {
    await client.create("old");
    expect(await cli("create new --ttl 5")).toEqual(failed(1, "ttl"));
    expect(await cli("create old --ttl 5 --force")).toEqual(failed(1, "ttl"));
    expect(await client.list()).toMatchObject([{ name: "old" }]);
  });
});

test("share prints a URL that only reads", async () => {
  const { cwd } = await seeded(client, "notes");
  const { stdout } = await cli("share notes --ttl 90");
  expect(stdout).toMatch(/^http:\S+\n$/);
  await cloneOf(stdout.trim());
  await expect(git(cwd, "push", stdout.trim(), "main:other")).rejects.toThrow("read-only");
  expect(await lifetimes("notes")).toContainEqual(["read", 90]);
});

test("a credential URL has the secret encoded, without its expiry", async () => {
  const repository = {
    info: async () => ({ remote: "https://example.test/a.git" }),
    createToken: async () => ({ plaintext: "a/b@$&?expires=1" }),
  };
  const { stdout } = await runArtifactsCLI(createArtifact({ get: async () => repository }), {
    argv: ["share", "a"],
  });
  expect(stdout).toBe("https://x:a%2Fb%40%24%26@example.test/a.git\n");
});

test("the repo commands print the client's results", async () => {
  await json("repo create a --description A --default-branch trunk --read-only");
  const info = await json("repo get a");
  expect(info).toEqual({
    ...(await client.get("a")),
    description: "A",
    defaultBranch: "trunk",
    readOnly: true,
  });
  const { url } = await seeded(client, "b");
  await json(`repo import c --url ${url} --branch main --depth 1 --read-only --description C`);
  expect(await json("repo list")).toMatchObject([
    { name: "a" },
    { name: "b" },
    { description: "C", readOnly: true },
  ]);
  expect(await cli("repo delete a")).toEqual({ stdout: "Deleted a\n", stderr: "", exitCode: 0 });
  expect(await cli("repo delete a")).toEqual(failed(1, '"a"'));
});

test.each(["delete", "revoke"])("the token commands mint, show and %s", async (verb) => {
  await client.create("a");
  const { id, plaintext } = await json("token create a --scope read --ttl 2d");
  expect(await lifetimes("a")).toContainEqual(["read", 172_800]);
  expect(await json("token list a")).toEqual(await client.listTokens("a"));
  expect(await json(`token get a ${id}`)).toMatchObject({ id, state: "active" });
  expect((await cli(`token ${verb} a ${id}`)).stdout).toBe("Revoked token\n");
  const miss = await cli(`token ${verb} a ${plaintext}`);
  expect(miss).toEqual(failed(1, "no such token"));
  expect(miss.stderr).not.toContain(plaintext);
});

test.each([
  ["", 1, "usage"],
  ["repo", 1, "repo list"],
  ["constructor", 1, '"constructor"'],
  ["repo fork a", 1, '"repo fork"'],
  ["share missing", 1, "missing"],
  ["repo create ../a", 1, '"../a"'],
  ["create", 129, "<name>"],
  ["token get a", 129, "<id>"],
  ["repo list a", 129, "too many"],
  ["create a --read-only", 129, "--read-only"],
  ["create a --force=no", 129, "--force"],
  ["create a --ttl", 129, "--ttl"],
  ["create a --ttl 0s", 129, "--ttl"],
  ["create a --ttl 1.5h", 129, "--ttl"],
  ["create a --remote=-f", 129, "--remote"],
  ["share a --scope admin", 129, "--scope"],
  ["repo import a", 129, "--url"],
  ["repo import a --url u --depth 0", 129, "--depth"],
])("%p exits with %i, and creates nothing", async (line, exitCode, text) => {
  expect(await cli(line)).toEqual(failed(exitCode, text));
  expect(await client.list()).toEqual([]);
});

test.each(["help", "--help", "token help", "token create --help"])("%p prints usage", async (line) => {
  const stdout = expect.stringContaining("token create <repo> [--scope read|write]");
  expect(await cli(line)).toEqual({ stdout, stderr: "", exitCode: 0 });
});

test("input without argv is a result too", async () => {
  expect(await client.cli()).toEqual(failed(129, "argv"));
});
