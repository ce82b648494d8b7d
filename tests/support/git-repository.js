const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { Workspace } = require("workcell");
const { createGitClient } = require("workcell/git");
const { addEntries, bytesOf } = require("./files.js");
const { stockGit } = require("./git-server.js");

const ADA = { name: "Ada", email: "ada@example.test" };

/** Everything under `dir`: `{ path: { bytes, mode } | { link } | null }`. */
async function contentsOf(tree, dir) {
  const contents = {};
  for (const entry of await tree.find(dir)) {
    const name = path.posix.relative(dir, entry.path);
    if (entry.type === "dir") contents[name] = null;
    else if (entry.type === "symlink") contents[name] = { link: await tree.readlink(entry.path) };
    else {
      const bytes = (await bytesOf(tree.readFile(entry.path))).toString("latin1");
      contents[name] = { bytes, mode: (await tree.stat(entry.path)).mode };
    }
  }
  return contents;
}

/** A workspace, and a `git` whose methods act on `/repo`, which does not exist yet. */
function gitWorkspace(options) {
  const ws = new Workspace({ git: createGitClient(), defaultGitIdentity: ADA, ...options });
  const dir = "/repo";
  const git = new Proxy({}, { get: (_, name) => (given) => ws.git[name]({ dir, ...given }) });
  const write = (entries) =>
    addEntries(
      ws.fs,
      Object.fromEntries(Object.entries(entries).map(([name, value]) => [`${dir}/${name}`, value])),
    );
  return {
    ws,
    git,
    write,
    read: (name) => ws.fs.readFile(`${dir}/${name}`, "utf8"),
    remove: (name) => ws.fs.rm(`${dir}/${name}`, { recursive: true }),
    contents: () => contentsOf(ws.fs, "/"),
    status: async () => (await git.status()).map((entry) => `${entry.index}${entry.worktree} ${entry.path}`),
    async commit(entries, message = "change") {
      await write(entries);
      await git.add({ all: true });
      return (await git.commit({ message })).oid;
    },
    /** Copies the repository to the disk, has stock git check it, and gives the output of each command there. */
    async judge(...commands) {
      const copy = fs.mkdtempSync(path.join(os.tmpdir(), "workcell-judge-"));
      try {
        for (const [name, entry] of Object.entries(await contentsOf(ws.fs, dir))) {
          const target = path.join(copy, name);
          if (entry === null) fs.mkdirSync(target);
          else if (entry.link) fs.symlinkSync(entry.link, target);
          else fs.writeFileSync(target, entry.bytes, { encoding: "latin1", mode: entry.mode });
        }
        stockGit(copy, "fsck", "--strict", "--full");
        return commands.map((command) => stockGit(copy, ...command.split(" ")));
      } finally {
        fs.rmSync(copy, { recursive: true });
      }
    },
  };
}

/** As `gitWorkspace`, with a repository, and one commit of `entries` if they are given. */
async function gitRepository(entries, options) {
  const repository = gitWorkspace(options);
  await repository.git.init();
  if (entries) await repository.commit(entries, "first");
  return repository;
}

/** Expects `call` to reject with `code`, and to leave every file of the workspace as it was. */
async function expectRefusal(repository, call, code, words = "") {
  const before = await repository.contents();
  await expect(call()).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
  expect(await repository.contents()).toEqual(before);
}

module.exports = { ADA, expectRefusal, gitRepository, gitWorkspace };
