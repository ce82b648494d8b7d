const fs = require("node:fs");
const { join } = require("node:path");
const { describeForEachUser } = require("../support/container-users");

const SECRET = "canary-secret";

/** Any write, chmod, link or rename changes a ctime. */
function stateOf(directory) {
  return ["", ...fs.readdirSync(directory, { recursive: true }).sort()].map(
    (name) => `${name} ${fs.lstatSync(join(directory, name), { bigint: true }).ctimeNs}`,
  );
}

describeForEachUser("links in a container's files", (user) => {
  /** Gives `scenario` a host directory that the user could change, and checks that nothing did. */
  async function runWithCanary(scenario, input) {
    const canary = user.directory();
    const { uid, gid } = fs.statSync(canary);
    fs.mkdirSync(join(canary, "sub"));
    for (const name of ["file", "sub/file"]) fs.writeFileSync(join(canary, name), SECRET);
    for (const name of ["file", "sub", "sub/file"]) fs.chownSync(join(canary, name), uid, gid);
    const before = stateOf(canary);
    const outcome = await user.run(scenario, { canary, ...input });
    expect(stateOf(canary)).toEqual(before);
    return outcome;
  }

  test.each([
    ["has ended", true],
    ["is still running", false],
  ])("copying in replaces the symlinks of a command that %s", async (_, hasEnded) => {
    const result = await runWithCanary(
      async ({ sh, ready, workspace }, { canary, hasEnded }) => {
        const { fs } = workspace;
        await sh("mkdir -p middle/sub emptied/sub mode; touch last middle/sub/file emptied/sub/file");
        const plant = `rm -r *; ln -s ${canary}/file last; ln -s ${canary}/new dangling
          for name in middle emptied mode; do ln -s ${canary} $name; done`;
        if (hasEnded) {
          await sh(plant);
          for (const { name } of await fs.readdir("/workspace")) await fs.rm(`/workspace/${name}`);
          for (const name of ["middle/sub", "mode"])
            await fs.mkdir(`/workspace/${name}`, { recursive: true });
        } else {
          await ready(`${plant}; echo; sleep 100`);
          await fs.rm("/workspace/emptied/sub/file");
        }
        for (const name of ["last", "dangling", "middle/sub/file"])
          await fs.writeFile(`/workspace/${name}`, "new");
        await fs.chmod("/workspace/mode", 0o711);
        const result = await sh("cat last dangling middle/sub/file; stat -c ' %a' mode");
        await workspace.close();
        return result;
      },
      { hasEnded },
    );
    expect(result).toMatchObject({ stdout: "newnewnew 711\n", sync: { status: "complete" } });
  });

  test("copying in does not write through a hard link", async () => {
    const stdout = await runWithCanary(async ({ sh, workspace }, { canary }) => {
      await sh(`printf old > a; ln a b; ln -s ${canary}/file link; ln -P link twin`);
      await workspace.fs.rm("/workspace/twin");
      for (const name of ["a", "twin"]) await workspace.fs.writeFile(`/workspace/${name}`, "new");
      return (await sh("cat a b twin; test -L link && echo")).stdout;
    });
    expect(stdout).toBe("newoldnew\n");
  });

  test("a symlink comes back as a link, and close() removes only the link", async () => {
    const { canary, entries } = await runWithCanary(async ({ sh, workspace }, { canary }) => {
      await sh("mkdir -p was-directory/sub; touch was-file was-directory/sub/file");
      await sh(`rm -r *; ln -s ${canary} new; ln -s ${canary} was-directory; ln -s ${canary}/file was-file`);
      const found = await workspace.fs.find("/workspace", "**");
      const entries = await Promise.all(
        found.map(async ({ path }) => [path, await workspace.fs.readlink(path)]),
      );
      await workspace.close();
      return { canary, entries };
    });
    expect(entries).toEqual([
      ["/workspace/new", canary],
      ["/workspace/was-directory", canary],
      ["/workspace/was-file", `${canary}/file`],
    ]);
  });

  test("a command that keeps swapping directories, links and FIFOs neither leads a copy out nor stalls it", async () => {
    const outcome = await runWithCanary(async ({ sh, ready, workspace: { fs } }, { canary }) => {
      const swapper = `
        const fs = require("node:fs");
        const attempt = (from, to) => { try { fs.renameSync(from, to); } catch {} };
        console.log("swapping");
        for (;;) for (const spare of fs.readdirSync("/spare")) for (const name of ["a", "b/file"]) {
          attempt(name, "/aside");
          attempt("/spare/" + spare, name);
          attempt(name, "/spare/" + spare);
          attempt("/aside", name);
        }`;
      await sh(`mkdir -p a/sub b /spare/directory/sub; touch b/file /spare/file; cd /spare
        mkfifo pipe; ln -s ${canary} to-directory; ln -s ${canary}/file to-file`);
      const running = await ready("node", { stdin: swapper });
      const filesBelow = async (directory) =>
        (await fs.find(directory, "**")).filter(({ type }) => type === "file");
      const contents = new Set();
      for (let round = 0; round < 30; round++) {
        for (const name of ["a", "b"]) await fs.rm(`/workspace/${name}`, { recursive: true, force: true });
        for (const name of ["a/sub", "b"]) await fs.mkdir(`/workspace/${name}`, { recursive: true });
        for (const name of ["a/file", "a/sub/file", "b/file"])
          await fs.writeFile(`/workspace/${name}`, "mine");
        await sh("true");
        for (const { path } of await filesBelow("/")) contents.add(await fs.readFile(path, "utf8"));
      }
      await running.kill("SIGKILL");
      const { exitCode } = await running.result();
      const { stdout } = await sh("find /workspace -mindepth 1 ! -type p");
      const inWorkspace = (await fs.find("/workspace", "**")).map(({ path }) => path).sort();
      return {
        exitCode,
        contents: [...contents],
        inCopy: stdout.split("\n").filter(Boolean).sort(),
        inWorkspace,
      };
    });
    expect(outcome.exitCode).toBe(137);
    expect(outcome.contents).toContain("mine");
    expect(outcome.contents).not.toContain(SECRET);
    expect(outcome.inWorkspace).toEqual(outcome.inCopy);
  }, 30_000);
});
