const { Workspace } = require("workcell");
const { createGitClient } = require("workcell/git");
const { addEntries } = require("./files.js");

const ADA = { name: "Ada", email: "ada@example.test" };
const opened = [];

afterEach(() => Promise.all(opened.splice(0).map((workspace) => workspace.close())));

/** A new workspace's command line. Relative paths, and the commands by default, start at `/repo`. */
function commandLine(options = { defaultGitIdentity: ADA }) {
  const workspace = new Workspace({ git: createGitClient(), ...options });
  opened.push(workspace);
  const attempt = (...argv) => workspace.git.cli({ argv, cwd: "/repo" });
  return {
    workspace,
    attempt,
    /** The output of a command that has to succeed. */
    async git(...argv) {
      const { stdout, ...rest } = await attempt(...argv);
      expect({ argv, ...rest }).toEqual({ argv, stderr: "", exitCode: 0 });
      return stdout;
    },
    write: (files) =>
      addEntries(
        workspace.fs,
        Object.fromEntries(Object.entries(files).map(([path, text]) => [`/repo/${path}`, text])),
      ),
    read: (path) => workspace.fs.readFile(`/repo/${path}`, "utf8"),
  };
}

/** The same, with one commit of these files in `/repo`. */
async function committed(files, options) {
  const line = commandLine(options);
  await line.git("init");
  await line.write(files);
  await line.git("add", "-A");
  await line.git("commit", "-m", "first");
  return line;
}

module.exports = { ADA, commandLine, committed };
