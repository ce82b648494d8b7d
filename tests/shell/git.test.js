const { randomBytes } = require("node:crypto");
const { createGitClient } = require("workcell/git");
const { WorkerShellBackend } = require("workcell/backends/worker-shell");
const { startGitServer, stockGit } = require("../support/git-server.js");
const { expectLikeBash, openShell, script, testWith } = require("../support/shell.js");

const IDENTITY = ["AUTHOR", "COMMITTER"]
  .map(
    (who) =>
      `export GIT_${who}_NAME=Ada GIT_${who}_EMAIL=ada@example.test GIT_${who}_DATE='1700000000 +0000'`,
  )
  .join("; ");
const START = `${IDENTITY}; git init -q -b main; git add .; git commit -qm first`;
const files = {
  "a.txt": "one\ntwo\n",
  "latin 1.txt": Buffer.from("caf\xe9\r\nend", "latin1"),
  "src/b.js": "// TODO\n",
  "blob.bin": randomBytes(600_000),
};

const openWithGit = (options, rest) => openShell(options, { git: createGitClient(), ...rest });

testWith("git").each([
  `git show HEAD:blob.bin | sha256sum; printf '\\xff\\r\\n' >> 'latin 1.txt'; git diff; git diff | git apply -R; git status --porcelain
   cat blob.bin | git hash-object --stdin`,
  `git ls-files > list; while read -r f; do git log --format="%h $f" -- "$f"; done < list; git ls-files -z src | xargs -0 git log --oneline --`,
  `echo three >> a.txt; git diff --quiet || echo dirty $?; T=$(mktemp); git diff > $T; git checkout -q .; git apply $T; git apply -R --check <(cat $T); rm $T
   git apply $T 2>/dev/null; echo $?; git commit -qaF - <<< $'second\\n\\nbody'; echo third | git commit -q --allow-empty -F /dev/stdin; git log --stat`,
  `ln -s src link; cd link; git rev-parse --show-toplevel; git grep -n TODO; git -C .. ls-files | wc -l; GIT_AUTHOR_NAME=Bob git commit -q --allow-empty -m "$(echo é)"
   git --no-pager log -1 --format='%an %s'; cd ..; git show nothing 2>/dev/null; echo $?; git show HEAD:blob.bin | head -c 3 | wc -c`,
])("%s", (source) =>
  expectLikeBash(`${START}; ${source}; rm -rf .git`, { files, workspace: { git: createGitClient() } }),
);

test("it keeps to the root, and a read-only shell can only read", async () => {
  const reader = new WorkerShellBackend({ id: "reader", access: "read" });
  const workspace = openWithGit({}, { backends: [reader] });
  await workspace.git.init({ dir: "/" });
  await workspace.fs.writeFile("/secret", "hidden");
  const refused = ["status", "-C / status", "init /other", "status --git-dir=/.git", "hash-object /secret"];
  const { stdout } = await script(workspace, refused.map((line) => `git ${line}; echo $?`).join("\n"));
  expect(stdout).toBe("128\n".repeat(refused.length));
  await script(workspace, `echo a > a; ${START}; echo b > a`);
  const misplaced = await script(workspace, "GIT_INDEX_FILE=other git add a");
  expect(misplaced).toMatchObject({ exitCode: 128, stderr: expect.stringContaining("GIT_INDEX_FILE") });
  const source = "git log --format=%s; git status -s; git add a";
  expect(await script(workspace, source, { backend: "reader" })).toMatchObject({
    stdout: "first\n M a\n",
    stderr: expect.stringContaining("read-only"),
    exitCode: 128,
  });
});

test("it acts on the run's own tree", async () => {
  const workspace = openWithGit();
  await script(workspace, `echo a > a; ${START}`);
  const commit = `${IDENTITY}; echo b > a; git commit -qam second; git rev-list --count HEAD`;
  const dry = await script(workspace, `${commit}; git push`, { commit: "never" });
  expect(dry).toMatchObject({ stdout: "2\n", stderr: expect.stringContaining("dry run") });
  expect(dry.changes.map(({ path }) => path)).toContain("/workspace/.git/refs/heads/main");
  expect((await script(workspace, `${commit}; false`, { commit: "on-success" })).stdout).toBe("2\n");
  const fork = await workspace.fork();
  expect((await script(fork, commit)).stdout).toBe("2\n");
  await fork.close();
  expect(await workspace.git.log({ dir: "/workspace" })).toHaveLength(1);
  await script(workspace, commit, { commit: "on-success" });
  expect(await workspace.git.log({ dir: "/workspace" })).toHaveLength(2);
});

test("the network needs allowNetwork, and a timeout frees the repository", async () => {
  const server = await startGitServer({ intercept: ({ url }) => url.startsWith("/stall") });
  try {
    const { url, dir } = server.repository("r", { a: "a" });
    const offline = await script(openWithGit(), `git clone ${url}`);
    expect(offline).toMatchObject({ exitCode: 128, stderr: expect.stringContaining("git.allowNetwork") });
    expect(server.requests).toEqual([]);
    const workspace = openWithGit({ git: { allowNetwork: [new URL(url).host] } });
    const source = `${IDENTITY}; git clone -q ${url} && cd r && git commit -q --allow-empty -m pushed
      git remote add slow ${server.url}/stall; timeout 0.3 git fetch slow; echo $?; git push -q`;
    expect(await script(workspace, source)).toMatchObject({ exitCode: 0, stdout: "124\n" });
    expect(stockGit(dir, "log", "-1", "--format=%s")).toBe("pushed\n");
  } finally {
    await server.close();
  }
});

test("it is absent without a client, or with git: false", async () => {
  expect(openWithGit().runtime.backends()[0].description).toMatch(/ git /);
  for (const workspace of [openShell(), openWithGit({ git: false })]) {
    expect(workspace.runtime.backends()[0].description).not.toMatch(/\bgit\b/);
    expect((await script(workspace, "git status")).exitCode).toBe(127);
  }
});
