// Local Artifacts in temporary directories, and stock git as their client. All of it goes after its test.
const { execFile } = require("node:child_process");
const { readdirSync, readFileSync, statSync, writeFileSync } = require("node:fs");
const { devNull } = require("node:os");
const { join } = require("node:path");
const { promisify } = require("node:util");
const { createArtifact, createLocalArtifacts } = require("workcell/artifacts");
const { newDirectory } = require("./directories.js");

const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: devNull,
  GIT_TERMINAL_PROMPT: "0",
};

// An import uses the host's proxy, which could not reach these servers.
process.env.no_proxy = "127.0.0.1";

const bindings = [];

afterEach(() => Promise.all(bindings.splice(0).map((binding) => binding.close())));

/** A local binding, its directory, and a client with no scope. */
function local({ dir = newDirectory(), ...options } = {}) {
  const binding = createLocalArtifacts({ dir, ...options });
  bindings.push(binding);
  return { binding, dir, client: createArtifact(binding) };
}

/** What git prints. It is asynchronous, since the server is in this process. */
async function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  return (await promisify(execFile)("git", [...identity, ...args], { cwd, env: GIT_ENV })).stdout.trim();
}

async function commit(cwd, file, content) {
  writeFileSync(join(cwd, file), content);
  await git(cwd, "add", file);
  await git(cwd, "commit", "-m", `Write ${file}`);
}

/** A working copy on `main`, with one commit. */
async function workingCopy() {
  const cwd = newDirectory();
  await git(cwd, "init", "-b", "main");
  await commit(cwd, "a.txt", "one\n");
  return cwd;
}

async function cloneOf(url, ...flags) {
  const cwd = newDirectory();
  await git(cwd, "clone", ...flags, url, ".");
  return cwd;
}

function withToken(remote, token) {
  return remote.replace("://", `://x:${token}@`);
}

/** A new repository that holds a working copy's commit. */
async function seeded(client, name) {
  const created = await client.create(name);
  const url = withToken(created.remote, created.token);
  const cwd = await workingCopy();
  await git(cwd, "push", url, "main");
  return { ...created, url, cwd };
}

/** The path and content of every file under a directory, as one text. */
function everythingIn(dir) {
  return readdirSync(dir, { recursive: true })
    .filter((path) => statSync(join(dir, path)).isFile())
    .map((path) => `${path}\n${readFileSync(join(dir, path), "latin1")}`)
    .join("\n");
}

module.exports = { cloneOf, commit, everythingIn, git, local, newDirectory, seeded, withToken, workingCopy };
