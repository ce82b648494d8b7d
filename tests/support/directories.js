// Directories of the host, which are removed when the test file ends.
const { execFileSync } = require("node:child_process");
const { mkdtempSync, realpathSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");

const directories = [];

afterAll(() => {
  for (const directory of directories) {
    try {
      rmSync(directory, { recursive: true, force: true });
    } catch {
      // A test can leave a directory that its owner may not change.
      execFileSync("chmod", ["-R", "u+rwx", directory]);
      rmSync(directory, { recursive: true, force: true });
    }
  }
});

/** The real path of a new, empty directory. */
function newDirectory() {
  directories.push(realpathSync(mkdtempSync(join(tmpdir(), "workcell-"))));
  return directories.at(-1);
}

module.exports = { newDirectory };
