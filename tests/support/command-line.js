// Runs the package's `bin` as a shell would, in directories that are removed at the end.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { mkdirSync, writeFileSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { newDirectory } = require("./directories.js");

const BIN = join(__dirname, "../..", require("../../package.json").bin.workcell);

function directoryWith(files = {}) {
  const directory = newDirectory();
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
