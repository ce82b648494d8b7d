const { execFileSync, spawn } = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");
const os = require("node:os");
const path = require("node:path");

/** Keeps the machine's own git settings out of the tests. */
const GIT_ENV = {
  PATH: process.env.PATH,
  LC_ALL: "C",
  GIT_CONFIG_GLOBAL: os.devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Stock",
  GIT_AUTHOR_EMAIL: "stock@example.test",
  GIT_COMMITTER_NAME: "Stock",
  GIT_COMMITTER_EMAIL: "stock@example.test",
};

/** Runs stock git in `cwd` and gives its output. It blocks, so give it paths and never this process's URLs. */
function stockGit(cwd, ...args) {
  const settings = ["-c", "core.quotePath=false", "-c", "gc.auto=0"];
  const options = { cwd, env: GIT_ENV, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 };
  return execFileSync("git", [...settings, ...args], options);
}

/** Writes `{ path: content }` under `dir` and commits everything there with stock git. */
function stockCommit(dir, files, message = "change") {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), content);
  }
  stockGit(dir, "add", "-A");
  stockGit(dir, "commit", "-q", "-m", message);
  return stockGit(dir, "rev-parse", "HEAD").trim();
}

function serveWithBackend(root, request, response) {
  const url = new URL(request.url, "http://localhost");
  const env = {
    ...GIT_ENV,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: "1",
    REMOTE_USER: "test",
    REQUEST_METHOD: request.method,
    PATH_INFO: decodeURIComponent(url.pathname),
    QUERY_STRING: url.search.slice(1),
    CONTENT_TYPE: request.headers["content-type"] ?? "",
    HTTP_CONTENT_ENCODING: request.headers["content-encoding"] ?? "",
  };
  const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  // The backend may answer without reading the whole request.
  request.pipe(backend.stdin).on("error", () => {});
  const chunks = [];
  backend.stdout.on("data", (chunk) => chunks.push(chunk));
  backend.on("close", () => {
    const output = Buffer.concat(chunks);
    const end = output.indexOf("\r\n\r\n");
    const lines = output.toString("latin1", 0, end).split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
  });
}

/**
 * A smart HTTP server on loopback, for the repositories in a temporary folder. With `password`, it
 * wants Basic credentials. `intercept(request, response)` may answer a request itself, by returning true.
 */
async function startGitServer({ password, intercept } = {}) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "workcell-git-"));
  const requests = [];
  const server = http.createServer((request, response) => {
    requests.push({ method: request.method, url: request.url, headers: request.headers });
    if (intercept?.(request, response)) return;
    const sent = Buffer.from(request.headers.authorization?.slice("Basic ".length) ?? "", "base64");
    if (password && !sent.toString().endsWith(`:${password}`)) response.writeHead(401).end("denied");
    else serveWithBackend(root, request, response);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    root,
    requests,
    /** Makes a repository that takes pushes, with one commit of `files` if they are given. */
    repository(name, files) {
      const dir = path.join(root, name);
      stockGit(root, "init", "-q", "-b", "main", name);
      stockGit(dir, "config", "receive.denyCurrentBranch", "updateInstead");
      stockGit(dir, "config", "receive.fsckObjects", "true");
      if (files) stockCommit(dir, files, "first");
      return { dir, url: `${url}/${name}` };
    },
    async close() {
      server.closeAllConnections();
      await new Promise((closed) => server.close(closed));
      fs.rmSync(root, { recursive: true, force: true });
    },
  };
}

module.exports = { GIT_ENV, startGitServer, stockCommit, stockGit };
