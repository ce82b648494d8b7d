const { describeForEachUser } = require("../support/container-users");

describeForEachUser("a container's files that cannot move", (user) => {
  test("are reported once and block nothing", async () => {
    const [first, content, next] = await user.run(async ({ sh, workspace }) => [
      await sh(`mkfifo pipe; truncate -s 2G huge; x=$(printf 'x\\377'); touch $x; ln -s $x y; printf ok > z`),
      await workspace.fs.readFile("/workspace/z", "utf8"),
      await sh("true"),
    ]);
    const error = expect.stringMatching(/huge.*limit.*pipe.*name is not UTF-8.*target is not UTF-8/);
    expect(first).toMatchObject({ exitCode: 0, sync: { status: "pending", error } });
    expect([content, next.sync.status]).toEqual(["ok", "complete"]);
  });

  test("delete what they replace, but a file that only grew keeps its content", async () => {
    const outcome = await user.run(async ({ sh, workspace: { fs } }) => {
      await sh("mkdir d e; printf old | tee file d/a e/a grown; ln -s file link");
      await sh("truncate -s 2G grown");
      const { sync } = await sh("rm -r file d e link; mkfifo file d e link");
      const names = (await fs.readdir("/workspace")).map(({ name }) => name);
      const grown = await fs.readFile("/workspace/grown", "utf8");
      await fs.writeFile("/workspace/file", "new");
      const { stdout } = await sh("test -p d && test -f file && cat file");
      return { status: sync.status, names, grown, stdout };
    });
    expect(outcome).toEqual({ status: "pending", names: ["grown"], grown: "old", stdout: "new" });
  });

  test("keep the name that they had before a command renamed them", async () => {
    const outcome = await user.run(async ({ sh, workspace: { fs } }) => {
      await sh("mkdir d; printf kept > d/a; touch d/b");
      const { sync } = await sh(`mv d/a "$(printf 'x\\377')"; rm -r d`);
      return [sync.status, await fs.ls("/workspace"), await fs.readFile("/workspace/d/a", "utf8")];
    });
    expect(outcome).toEqual(["pending", ["/workspace/d/a"], "kept"]);
  });

  test.each([
    ["grown", "mv a b; truncate -s 2G b"],
    ["rewritten", `mv a b; sed -i s/kept/new/ b; mv b "$(printf 'x\\377')"`],
    ["copied", "cp a b; truncate -s 2G b; rm a"],
    ["succeeded by a file", "mv a b; truncate -s 2G b; echo new > a"],
    ["succeeded by a directory", "mv a z; truncate -s 2G z; mkdir a; touch a/inner"],
    ["succeeded by a FIFO", "mv a b; truncate -s 2G b; mkfifo a"],
    ["put in a directory that cannot be read", `d=$(printf 'x\\377'); mkdir $d; echo more >> a; mv a $d`],
  ])("keep their old content if they were moved and %s", async (_, command) => {
    const outcome = await user.run(async ({ sh, workspace: { fs } }, command) => {
      await sh("printf kept > a");
      const { sync } = await sh(command);
      await sh("true");
      const content = await fs.readFile("/workspace/a", "utf8");
      await sh("rm -rf ./*");
      return { error: sync.error, content, left: await fs.ls("/workspace") };
    }, command);
    expect(outcome).toEqual({ error: expect.stringContaining("/a': it stays"), content: "kept", left: [] });
  });

  test("hold back neither an edit beside them nor a later deletion", async () => {
    const outcome = await user.run(async ({ sh, workspace: { fs } }) => {
      await sh("printf old | tee a b; sleep 0.05");
      await sh("sed -i s/old/new/ a; truncate -s 2G huge");
      await sh("rm b");
      return [await fs.ls("/workspace"), await fs.readFile("/workspace/a", "utf8")];
    });
    expect(outcome).toEqual([["/workspace/a"], "new"]);
  });

  test("keep their old content if the change passed the quota", async () => {
    const outcome = await user.run(async ({ open }) => {
      const { sh, workspace } = open({}, { maxStorageBytes: 4_000_000 });
      await sh("printf kept > a");
      const { error } = await sh("(cat a; head -c 6000000 /dev/urandom) > b; rm a");
      return [error.code, await workspace.fs.readFile("/workspace/a", "utf8")];
    });
    expect(outcome).toEqual(["EDQUOT", "kept"]);
  });

  test("do not stand for a file whose name looks the same", async () => {
    const content = await user.run(async ({ sh, workspace }) => {
      await sh("printf kept > x\ufffd");
      await sh(`mkfifo "$(printf 'x\\377')"`);
      return workspace.fs.readFile("/workspace/x\ufffd", "utf8");
    });
    expect(content).toBe("kept");
  });

  test("include a name too long for the host, which the workspace keeps", async () => {
    const outcome = await user.run(async ({ sh, workspace: { fs } }) => {
      const path = `/${"n".repeat(300)}`;
      await fs.writeFile(path, "kept");
      return [(await sh("true")).sync.error, await fs.readFile(path, "utf8")];
    });
    expect(outcome).toEqual([expect.stringContaining("did not reach the container"), "kept"]);
  });

  test("include a path over 16 KiB", async () => {
    const { sync } = await user.run(({ sh }) => sh(`mkdir -p ${`${"n".repeat(250)}/`.repeat(70)}`));
    expect(sync.error).toContain("longer than 16384 bytes");
  });

  test("include what a command leaves below 256 levels", async () => {
    const [made, next, removed] = await user.run(async ({ sh, workspace }) => {
      const results = [await sh(`mkdir -p /${"d/".repeat(3000)}`), await sh("true")];
      await workspace.fs.rm("/d", { recursive: true });
      return [...results, await sh("test -e /d")];
    });
    expect(made).toMatchObject({ pulled: 256, sync: { error: expect.stringContaining("256 levels deep") } });
    expect(next).toMatchObject({ pulled: 0, sync: { status: "complete" } });
    expect(removed).toMatchObject({ exitCode: 1, pushed: 256, sync: { status: "complete" } });
  });

  test("include what the workspace holds below 256 levels, which it keeps", async () => {
    const [first, next, isKept] = await user.run(async ({ sh, workspace: { fs } }) => {
      const path = "/d".repeat(300);
      await fs.mkdir(path, { recursive: true });
      return [await sh("find /d | wc -l"), await sh("true"), (await fs.stat(path)).isDirectory];
    });
    const error = expect.stringMatching(/did not reach the container.*256 levels deep/);
    expect(first).toMatchObject({ stdout: "256\n", sync: { error } });
    expect([next.sync.status, isKept]).toEqual(["complete", true]);
  });

  test("go at close(), however deep or locked", async () => {
    const outcome = await user.run(async ({ sh, workspace, fs }) => {
      const { exitCode } = await sh(`set -e
        mkdir -p deep/${"d/".repeat(5000)} locked/${"d/".repeat(400)} read-only/a/b
        mkfifo read-only/a/pipe; touch read-only/a/b/file; chmod -R a-w read-only
        find locked -depth -exec chmod 0 {} +; chmod 0 /workspace /`);
      const before = fs.readdirSync(process.env.TMPDIR).length;
      await workspace.close();
      return { exitCode, before, after: fs.readdirSync(process.env.TMPDIR) };
    });
    expect(outcome).toEqual({ exitCode: 0, before: 1, after: [] });
  });
});
