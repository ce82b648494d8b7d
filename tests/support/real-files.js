// Runs one program in this Node on a real directory, and as a guest on a workspace.
const { spawnSync } = require("node:child_process");
const { newDirectory } = require("./directories.js");
const { open, run } = require("./guest.js");

/** What the module printed in each, with the directory that it started in called "/workspace". */
async function printedInBoth(source, stdin = "") {
  const cwd = newDirectory();
  const shell = `umask 022; cat | "$0" --no-warnings --input-type=module --eval "$1" | cat`;
  const child = spawnSync("sh", ["-c", shell, process.execPath, source], {
    cwd,
    input: stdin,
    encoding: "utf8",
  });
  expect(child.stderr).toBe("");
  const result = await run(open(), source, { stdin });
  expect(result.stderr).toBe("");
  return { ours: result.stdout, theirs: child.stdout.replaceAll(cwd, "/workspace") };
}

module.exports = { printedInBoth };
