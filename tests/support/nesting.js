// A workspace with a shell and a JavaScript backend, and real Node and bash to judge it by.
const { execFile } = require("node:child_process");
const disk = require("node:fs");
const { createServer } = require("node:http");
const { dirname } = require("node:path");
const { WorkerJavaScriptBackend } = require("workcell/backends/worker-javascript");
const { newDirectory } = require("./directories.js");
const { fill, openShell, ROOT, script } = require("./shell.js");

/** `sh` runs a script, and `js` a program. */
function openBoth({ shell, javascript, backends = [], ...rest }) {
  const own = new WorkerJavaScriptBackend({ id: "js", ...javascript });
  const workspace = openShell(shell, { backends: [own, ...backends], ...rest });
  return {
    workspace,
    sh: (source, options) => script(workspace, source, options),
    js: (source, options) => script(workspace, source, { backend: "js", ...options }),
  };
}

/** The stdout and exit code of a real program, in a directory with these files. */
async function really(program, args, files = {}) {
  const cwd = disk.realpathSync(newDirectory());
  await fill(disk.promises, cwd, files);
  const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
  return new Promise((resolve) => {
    const child = execFile(program, args, { cwd, env }, (_, stdout) =>
      resolve({ exitCode: child.exitCode, stdout: stdout.replaceAll(cwd, ROOT) }),
    );
    child.stdin.end();
  });
}

/** A server on loopback that answers with the request's `authorization`, for as long as `use` runs. */
async function withServer(use) {
  const server = createServer((request, response) =>
    response.end(request.headers.authorization ?? "anonymous"),
  );
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  try {
    await use(`127.0.0.1:${server.address().port}`);
  } finally {
    server.closeAllConnections();
    server.close();
  }
}

module.exports = { ISOLATIONS: ["process", "thread"], openBoth, really, withServer };
