// A directory of the host that is attached to a workspace, with a neighbour that must never change.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { dirname, join } = require("node:path");
const { Workspace } = require("workcell");
const { attachDirectory } = require("workcell/host-directory");
const { newDirectory } = require("./directories.js");

const workspaces = [];
afterEach(() => Promise.all(workspaces.splice(0).map((workspace) => workspace.close())));

function open(options) {
  workspaces.push(new Workspace(options));
  return workspaces.at(-1);
}

const isLink = (value) => typeof value.link === "string";

/** A value is a file's content, `{ link }`, or `null` to remove what is there. */
function putOnHost(directory, files) {
  for (const [name, value] of Object.entries(files)) {
    const path = join(directory, name);
    if (value === null || isLink(value)) fs.rmSync(path, { recursive: true, force: true });
    if (value === null) continue;
    fs.mkdirSync(dirname(path), { recursive: true });
    if (isLink(value)) fs.symlinkSync(value.link, path);
    else fs.writeFileSync(path, value);
  }
}

async function putInCopy(workspace, files) {
  for (const [name, value] of Object.entries(files)) {
    const path = `/workspace/${name}`;
    if (value === null || isLink(value)) await workspace.fs.rm(path, { recursive: true, force: true });
    if (value === null) continue;
    await workspace.fs.mkdir(dirname(path), { recursive: true });
    if (isLink(value)) await workspace.fs.symlink(value.link, path);
    else await workspace.fs.writeFile(path, value);
  }
}

/** Every file and link, in the form that `putOnHost` takes. */
function readHost(directory, prefix = "") {
  const files = {};
  for (const entry of fs.readdirSync(join(directory, prefix), { withFileTypes: true })) {
    const name = prefix + entry.name;
    const path = join(directory, name);
    if (entry.isDirectory()) Object.assign(files, readHost(directory, `${name}/`));
    else
      files[name] = entry.isSymbolicLink()
        ? { link: fs.readlinkSync(path) }
        : fs.readFileSync(path, "latin1");
  }
  return files;
}

async function readCopy({ fs }) {
  const files = {};
  for (const { path, type } of await fs.find("/workspace")) {
    const name = path.slice("/workspace/".length);
    if (type === "symlink") files[name] = { link: await fs.readlink(path) };
    if (type === "file") files[name] = await fs.readFile(path, "utf8");
  }
  return files;
}

async function attached(files, options) {
  const top = newDirectory();
  const directory = join(top, "repo");
  fs.mkdirSync(directory);
  putOnHost(top, { "outside/secret": "secret" });
  putOnHost(directory, files);
  const workspace = open(options);
  return {
    top,
    directory,
    workspace,
    project: await attachDirectory(workspace, directory),
    again: () => attachDirectory(workspace, directory),
    host: (changes) => putOnHost(directory, changes),
    agent: (changes) => putInCopy(workspace, changes),
  };
}

/** Stock git, with no settings of this machine's. */
function git(cwd, args, input) {
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", args, { cwd, env, input, encoding: "utf8", stdio: "pipe" });
}

module.exports = { attached, git, open, putInCopy, putOnHost, readCopy, readHost };
