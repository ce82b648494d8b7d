// Every command here is bounded, so that a limit that fails costs the machine little.
const { describeForEachUser } = require("../support/container-users");

const MIB = 1024 * 1024;

describeForEachUser("a container's limits", (user) => {
  /** The results of `commands`, one after another. */
  const resultsOf = (options, ...commands) =>
    user.run(
      async ({ open }, { options, commands }) => {
        const [{ sh }, results] = [open(options), []];
        for (const command of commands) results.push(await sh(command));
        return results;
      },
      { options, commands },
    );
  const hold = (mib, seconds) => `dd if=/dev/zero bs=${mib}M count=1 | sleep ${seconds}`;

  test("are set by default, cannot be raised, and leave room for Node", async () => {
    const [limits, raised, node, device] = await resultsOf(
      {},
      "cat /proc/self/limits",
      "ulimit -d unlimited || ulimit -f unlimited",
      "node -p 'new WebAssembly.Memory({ initial: 1 }).buffer.byteLength'",
      "touch /dev/file",
    );
    expect(limits.stdout).toMatch(/file size +8589934592 +8589934592.*data size +\d+ +\d+.*processes +\d+/s);
    expect(raised.exitCode).not.toBe(0);
    expect(node.stdout).toBe("65536\n");
    expect(device.stderr).toContain("Read-only");
  });

  test("refuse one process more than maxMemoryMb, and kill several that pass it together", async () => {
    const [small, large, several] = await resultsOf(
      { maxMemoryMb: 32 },
      "dd if=/dev/zero of=/dev/null bs=8M count=1",
      "dd if=/dev/zero of=/dev/null bs=48M count=1",
      `for i in 1 2 3; do ${hold(20, 20)} & done; wait`,
    );
    expect([small.exitCode, large.exitCode]).toEqual([0, 1]);
    expect(several).toMatchObject({ exitCode: 137, error: { code: "ERR_MEMORY_LIMIT" } });
  });

  test("size each file system in memory, and count it as memory", async () => {
    const fills = ["/tmp", "/run", "/dev/shm"].map((path) => `head -c 24M /dev/zero > ${path}/file`);
    const [together, ...alone] = await resultsOf(
      { maxMemoryMb: 32 },
      `${fills.join(";")}; sleep 20`,
      ...fills,
    );
    for (const { stderr } of alone) expect(stderr).toContain("No space left");
    expect(together.error.code).toBe("ERR_MEMORY_LIMIT");
  });

  test("stop a command at maxProcesses", async () => {
    const start = (count, seconds) => `for i in $(seq ${count}); do sleep ${seconds} & done; wait; echo all`;
    const [few, many] = await resultsOf({ maxProcesses: 8 }, start(7, 0.3), start(24, 20));
    expect([few.stdout, many.stdout]).toEqual(["all\n", ""]);
    if (user.isRoot) expect(many.error.code).toBe("ERR_PROCESS_LIMIT");
    else expect(many.stderr).toMatch(/fork/i);
  });

  test("keep one file under maxDiskBytes", async () => {
    const [{ stdout }] = await resultsOf(
      { maxDiskBytes: MIB },
      "head -c 3M /dev/zero > a; stat -c %s a; rm a",
    );
    expect(stdout).toBe(`${MIB}\n`);
  });

  test("stop a command whose files pass maxDiskBytes, even locked away, and then let it only delete", async () => {
    const [filled, written, deleted, next] = await resultsOf(
      { maxDiskBytes: 2 * MIB, ignore: ["cache"] },
      `mkdir cache; exec 3>cache/a 4>cache/b 5>cache/c; chmod 0 cache
       for fd in 3 4 5; do head -c 1M /dev/urandom >&$fd; done; sleep 20`,
      "echo more > more; test -s more || echo refused",
      "chmod 700 cache; rm -r cache",
      "echo more > more; cat more",
    );
    expect(filled).toMatchObject({ exitCode: 137, error: { code: "ENOSPC" } });
    expect([written.stdout, written.error.code]).toEqual(["", "ENOSPC"]);
    expect([deleted.exitCode, deleted.error, next.stdout]).toEqual([0, undefined, "more\n"]);
  });

  test("stop a command that makes a full copy grow by other means", async () => {
    const [, { exitCode }] = await resultsOf(
      { maxDiskBytes: MIB },
      "head -c 1M /dev/urandom | tee a > b",
      `for i in $(seq 20); do ln -s ${"x".repeat(1000)} $i; done; sleep 20`,
    );
    expect(exitCode).toBe(137);
  });

  test("a copy onto a full disk rejects with ENOSPC, and works once there is room", async () => {
    const mount = 'mount -t tmpfs -o size=4m tmpfs "$TMPDIR" && exec "$@"';
    const launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"];
    const outcome = await user.run(
      async ({ sh, failure, workspace: { fs } }) => {
        await fs.writeFile("/large", new Uint8Array(8_000_000));
        const { code } = await failure(sh("true"));
        await fs.rm("/large");
        return [code, (await sh("true")).exitCode];
      },
      null,
      { launcher },
    );
    expect(outcome).toEqual(["ENOSPC", 0]);
  });
});
