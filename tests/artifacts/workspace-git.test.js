const { inspect } = require("node:util");
const { createGitClient } = require("workcell/git");
const { commit, git, local, seeded, withToken } = require("../support/artifacts.js");
const { open } = require("../support/guest.js");

const dir = "/notes";

function newWorkspace() {
  const defaultGitIdentity = { name: "Test", email: "test@example.com" };
  return open({}, { git: createGitClient(), defaultGitIdentity, artifacts: { binding: local().binding } });
}

async function commitIn(workspace, file, content) {
  await workspace.fs.writeFile(`${dir}/${file}`, content);
  await workspace.git.add({ dir, paths: [file] });
  return (await workspace.git.commit({ dir, message: `Write ${file}` })).oid;
}

test("workspace.git and stock git exchange commits through the local server", async () => {
  const workspace = newWorkspace();
  const { url, cwd } = await seeded(workspace.artifacts, "notes");
  await workspace.git.clone({ dir, url });
  const oid = await commitIn(workspace, "b.txt", "two\n");
  expect(await workspace.git.push({ dir })).toMatchObject({ ok: true });

  await git(cwd, "pull", url, "main");
  expect(await git(cwd, "rev-parse", "HEAD")).toBe(oid);
  await commit(cwd, "c.txt", "three\n");
  await git(cwd, "push", url, "main");
  await workspace.git.pull({ dir });
  expect(await workspace.fs.readFile(`${dir}/c.txt`, "utf8")).toBe("three\n");
});

test("workspace.git fills a new repository, and a refusal does not show the token", async () => {
  const workspace = newWorkspace();
  const { artifacts } = workspace;
  const { remote, token } = await artifacts.create("notes");
  await workspace.git.init({ dir });
  const oid = await commitIn(workspace, "a.txt", "one\n");
  const push = (secret) => workspace.git.push({ dir, url: withToken(remote, secret), ref: "main" });

  const revoked = await artifacts.createToken("notes");
  await artifacts.revokeToken("notes", revoked.id);
  for (const { plaintext } of [revoked, await artifacts.createToken("notes", "read")]) {
    const error = await push(plaintext).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: "EPUSHFAIL", message: expect.stringMatching(/\b40[13]\b/) });
    expect(inspect(error, { depth: null })).not.toContain(plaintext);
  }
  expect((await artifacts.get("notes")).lastPushAt).toBeNull();

  expect(await push(token)).toMatchObject({ ok: true });
  expect(await git("/", "ls-remote", withToken(remote, token), "main")).toContain(oid);
});
