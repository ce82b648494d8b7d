// What must agree between a repository in a workspace and one on the disk.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { newDirectory } = require("./directories.js");
const { bytesOf } = require("./files.js");
const { GIT_ENV } = require("./git-server.js");

const IN_GIT_DIRECTORY = /^(.*?\.git\/(?:worktrees\/[^/]+\/)?)(.*)$/s;
const COMPARED =
  /^(refs\/|(HEAD|MERGE_HEAD|MERGE_MSG|CHERRY_PICK_HEAD|REVERT_HEAD|REBASE_HEAD|shallow|rebase-merge\/(head-name|onto|orig-head))$)/;

const scratch = newDirectory();
const listings = new Map();

// A tree is a Map from each relative path to `null` for a directory, `{ link }` or `{ bytes, mode }`.

function readDisk(root, prefix = "", tree = new Map()) {
  for (const entry of fs.readdirSync(path.join(root, prefix), { withFileTypes: true })) {
    const name = prefix + entry.name;
    const file = path.join(root, name);
    if (entry.isDirectory()) readDisk(root, `${name}/`, tree.set(name, null));
    else if (entry.isSymbolicLink()) tree.set(name, { link: fs.readlinkSync(file) });
    else tree.set(name, { bytes: fs.readFileSync(file), mode: fs.statSync(file).mode & 0o777 });
  }
  return tree;
}

function writeDisk(root, tree) {
  for (const [name, entry] of tree) {
    const file = path.join(root, name);
    if (!entry) fs.mkdirSync(file);
    else if (entry.link) fs.symlinkSync(entry.link, file);
    else fs.writeFileSync(file, entry.bytes, { mode: entry.mode });
  }
}

async function readWorkspace(workspace, root, exclude = []) {
  const read = async ({ path: file, type }) => {
    if (type === "dir") return null;
    if (type === "symlink") return { link: await workspace.fs.readlink(file) };
    const [bytes, { mode }] = await Promise.all([
      bytesOf(workspace.fs.readFile(file)),
      workspace.fs.stat(file),
    ]);
    return { bytes, mode };
  };
  const found = await workspace.fs.find(root, "**", { exclude });
  return new Map(
    await Promise.all(found.map(async (each) => [path.relative(root, each.path), await read(each)])),
  );
}

async function writeWorkspace({ fs: files }, root, tree) {
  await files.mkdir(root, { recursive: true });
  await Promise.all(
    Array.from(tree, ([name, entry]) => {
      const file = path.join(root, name);
      if (!entry) return files.mkdir(file);
      return entry.link
        ? files.symlink(entry.link, file)
        : files.writeFile(file, entry.bytes, { mode: entry.mode });
    }),
  );
}

/** Stock git's reading of an index: the mode, oid, stage and lasting flags of each entry. */
function listIndex(bytes) {
  const key = bytes.toString("latin1");
  if (!listings.has(key)) {
    const git = (...args) =>
      execFileSync("git", args, { cwd: scratch, env: GIT_ENV, encoding: "utf8", stdio: "pipe" });
    if (listings.size === 0) git("init", "--template=");
    fs.writeFileSync(path.join(scratch, ".git/index"), bytes);
    try {
      const entries = git("ls-files", "--stage", "-v", "--debug").matchAll(
        /^(\S.*)\n(?: .*\n)*? .*flags: (\w+)$/gm,
      );
      const isIntended = (flags) => Number.parseInt(flags, 16) & 0x20000000;
      listings.set(
        key,
        Array.from(entries, ([, line, flags]) => (isIntended(flags) ? `${line} (intended)` : line)),
      );
    } catch (error) {
      listings.set(key, [`unreadable: ${error.stderr}`]);
    }
  }
  return listings.get(key);
}

/** Files, directories, refs (loose or packed), the index, the stash, the state files, and the git files in `also`. */
function stateOf(tree, also = []) {
  const state = {};
  for (const [name, entry] of tree) {
    const [, gitdir, own] = IN_GIT_DIRECTORY.exec(name) ?? [];
    const text = entry?.bytes?.toString("latin1");
    if (!gitdir) state[name] = entry?.bytes ? `${entry.mode & 0o100 ? "755" : "644"} ${text}` : entry;
    else if (text === undefined) continue;
    else if (COMPARED.test(own) || also.includes(own)) state[name] = text;
    else if (own === "logs/refs/stash" && text) state[name] = text.replace(/^\w+ /gm, "");
    else if (own === "index" && listIndex(entry.bytes).length > 0) state[name] = listIndex(entry.bytes);
    else if (own === "packed-refs")
      for (const [, oid, ref] of text.matchAll(/^(\w+) (.+)$/gm)) state[gitdir + ref] ??= `${oid}\n`;
  }
  return state;
}

module.exports = { readDisk, readWorkspace, stateOf, writeDisk, writeWorkspace };
