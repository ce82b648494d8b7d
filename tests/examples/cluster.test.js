const { execFile } = require("node:child_process");
const { join } = require("node:path");
const { promisify } = require("node:util");
const { newDirectory } = require("../support/directories.js");
const { describeWithPostgres } = require("../support/postgres.js");

describeWithPostgres("the cluster example", (postgres) => {
  test("answers a run on the second node after the first is killed, and leaves no workspace", async () => {
    // The killed node cannot remove its local copies.
    const options = { cwd: join(__dirname, "../.."), env: { ...process.env, TMPDIR: newDirectory() } };
    expect(
      await promisify(execFile)(process.execPath, ["examples/cluster.mjs", postgres.url], options),
    ).toEqual({
      stdout: [
        "Written through the first node, read through the second: Hello, world",
        "A run waits for approval on the first node.",
        "The first node is killed.",
        'Approved on the second: "Hello, world" is published\n',
      ].join("\n"),
      stderr: "",
    });
    expect(await postgres.query("SELECT id FROM workcell_example.workspaces")).toEqual([]);
  });
});
