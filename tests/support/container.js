// Decides whether the tests that need bubblewrap can run.
const { spawnSync } = require("node:child_process");

/** Why this machine cannot make a sandbox, or `undefined` if it can. */
function obstacle() {
  const flags = ["--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc"];
  const { error, status, stderr } = spawnSync("bwrap", [...flags, "true"], { encoding: "utf8" });
  if (error) return `bubblewrap is not installed (${error.message})`;
  return status === 0 ? undefined : `bubblewrap was refused (${stderr.trim()})`;
}

/** A `describe` that is skipped without bubblewrap, or fails if WORKCELL_REQUIRE_CONTAINER is set. */
function describeWithContainer(title, body) {
  const reason = obstacle();
  if (reason === undefined) return describe(title, body);
  if (process.env.WORKCELL_REQUIRE_CONTAINER) {
    return test(title, () => {
      throw new Error(`WORKCELL_REQUIRE_CONTAINER is set, but ${reason}.`);
    });
  }
  process.stderr.write(`Skipped the tests "${title}": ${reason}.\n`);
  return describe.skip(title, body);
}

module.exports = { describeWithContainer };
