const fs = require("node:fs");
const { commandLine } = require("../support/git-cli.js");
const { startGitServer } = require("../support/git-server.js");

let server;
let origin;

beforeEach(async () => {
  server = await startGitServer({ password: "s3cret" });
  const { dir, url } = server.repository("project.git", { "a.txt": "one\n" });
  origin = { dir, url: url.replace("//", "//user:s3cret@") };
});
afterEach(() => server.close());

test("nothing that is printed or recorded shows a credential, even when the server repeats it", async () => {
  const { attempt, read } = commandLine({ defaultGitIdentity: { name: "A", email: "a@example.test" } });
  fs.writeFileSync(`${origin.dir}/.git/hooks/pre-receive`, "#!/bin/sh\necho welcome s3cret\n", {
    mode: 0o755,
  });
  let said = "";
  for (const argv of [
    ["clone", origin.url, "."],
    ["push", origin.url, "main:two"],
    ["fetch", origin.url, "two:two"],
  ]) {
    const { stdout, stderr, exitCode } = await attempt(...argv);
    expect(exitCode).toBe(0);
    said += stdout + stderr;
  }
  for (const name of ["FETCH_HEAD", "logs/HEAD", "logs/refs/heads/two"]) said += await read(`.git/${name}`);
  expect(said).toContain("remote: welcome");
  expect(said).not.toContain("s3cret");
});

test("no error shows a credential", async () => {
  const { git, attempt } = commandLine();
  await git("clone", "-q", origin.url, ".");
  const wrong = origin.url.replace("s3cret", "hunter2");
  const withQuery = `${server.url}/project.git?token=hunter2`;
  for (const url of [wrong, withQuery, wrong.replace("http", "ftp")]) {
    const lines = [
      ["clone", url, "/copy"],
      ["fetch", url],
      ["push", url],
      [url],
      ["remote", url],
      [`--url=${url}`],
    ];
    for (const argv of lines) {
      const { stdout, stderr, exitCode } = await attempt(...argv);
      expect(exitCode).not.toBe(0);
      expect(stdout + stderr).not.toContain("hunter2");
    }
  }
});
