// Runs the package's `bin` as a shell would, in directories that are removed at the end.
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const { mkdirSync, mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { dirname, join } = require("node:path");

const BIN = join(__dirname, "../..", require("../../package.json").bin.workcell);
const directories = [];

afterAll(() => {
  if (directories.length > 0) execFileSync("chmod", ["-R", "u+rwx", ...directories]);
  for (const directory of directories) rmSync(directory, { recursive: true });
});

function directoryWith(files = {}) {
  const directory = mkdtempSync(join(tmpdir(), "workcell-cli-"));
  directories.push(directory);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  return directory;
}

/** Its stdin stays open. `ended` gives the exit code and the output. */
function start(cwd, args, options = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, ...options });
  const stdout = [];
  const stderr = [];
  child.stdout.on("data", (chunk) => stdout.push(chunk));
  child.stderr.on("data", (chunk) => stderr.push(chunk));
  const ended = once(child, "close").then(([code]) => ({
    code,
    stdout: Buffer.concat(stdout).toString(options.encoding),
    stderr: Buffer.concat(stderr).toString(),
  }));
  return { child, ended };
}

function workcell(cwd, ...args) {
  return start(cwd, args).ended;
}

const succeeded = (stdout = "") => ({ code: 0, stdout, stderr: "" });

/** An ending with one line on stderr, which matches `pattern`. */
const refused = (code, pattern) => ({
  code,
  stdout: "",
  stderr: expect.stringMatching(new RegExp(`^workcell: .*(${pattern.source}).*\\n$`)),
});

module.exports = { BIN, directoryWith, refused, start, succeeded, workcell };
