const { execSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { join } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { describeForEachUser } = require("../support/container-users");

const isRunning = (marker) => execSync("cat /proc/[0-9]*/cmdline 2>&-; true").includes(marker);

describeForEachUser("a container's lifetime", (user) => {
  test("close() ends the runs, keeps their files and removes the private copy", async () => {
    const outcome = await user.run(async ({ ready, workspace, fs, sh }) => {
      const { TMPDIR } = process.env;
      const result = (await ready("trap '' TERM; echo kept >file; echo up; sleep 100")).result();
      const modes = fs.readdirSync(TMPDIR).map((name) => fs.statSync(`${TMPDIR}/${name}`).mode & 0o777);
      await workspace.close();
      return [modes, fs.readdirSync(TMPDIR), (await result).exitCode, (await sh("cat file")).stdout];
    });
    expect(outcome).toEqual([[0o700], [], 137, "kept\n"]);
  });

  test.each([
    ["has nothing left to do", ({ sh }) => sh("mkdir -p a/b; chmod 0 a/b a")],
    [
      "exits during a command",
      async ({ ready }) => {
        await ready("mkdir -p a/b; chmod 0 a; echo up; while :; do : >$((n += 1)); done");
        console.log(null);
        process.exit();
      },
    ],
  ])("an application that %s leaves no copy", async (_, scenario) => {
    const TMPDIR = user.directory();
    await user.run(scenario, null, { env: { TMPDIR } });
    expect(fs.readdirSync(TMPDIR)).toEqual([]);
  });

  test("a killed application's command dies, and its copy is swept only then", async () => {
    const options = { env: { TMPDIR: user.directory() } };
    const marker = `orphan-${crypto.randomUUID()}`;
    const first = user.start(
      async ({ ready }, marker) => void (await ready(`echo ${marker}; sleep 100; :`)),
      marker,
      options,
    );
    const copies = () =>
      user.run(({ sh }) => sh("true"), null, options).then(() => fs.readdirSync(options.env.TMPDIR));
    try {
      await once(first.stdout, "data");
      expect(await copies()).toHaveLength(1);
      expect(isRunning(marker)).toBe(true);
    } finally {
      first.kill("SIGKILL");
    }
    await once(first, "exit");
    while (isRunning(marker)) await sleep(10);
    expect(await copies()).toEqual([]);
  });

  test.each([
    ["missing", undefined, /no bwrap on the PATH.*apt install bubblewrap/],
    ["refused", "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1", /No permissions.*user namespaces/s],
  ])("connecting fails where bubblewrap is %s", async (_, script, message) => {
    const PATH = user.directory();
    if (script) fs.writeFileSync(join(PATH, "bwrap"), script, { mode: 0o755 });
    const outcome = await user.run(
      async ({ sh, failure, fs }) => [await failure(sh("true")), fs.readdirSync(process.env.TMPDIR)],
      null,
      { env: { PATH } },
    );
    expect(outcome).toEqual([
      { code: "ERR_CONTAINER_UNAVAILABLE", message: expect.stringMatching(message) },
      [],
    ]);
  });
});
