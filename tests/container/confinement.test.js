const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const { dirname, join } = require("node:path");
const { describeForEachUser } = require("../support/container-users");

const NAMESPACES = ["user", "mnt", "pid", "net", "ipc", "uts"];

function copy(from, to) {
  fs.mkdirSync(dirname(to), { recursive: true });
  fs.copyFileSync(from, to);
}

/** A system with nothing but a shell, whose /bin is an absolute link. */
function makeRootfs(directory) {
  copy("/bin/sh", join(directory, "usr/bin/sh"));
  fs.symlinkSync("/usr/bin", join(directory, "bin"));
  fs.symlinkSync("/etc", join(directory, "settings"));
  fs.mkdirSync(join(directory, "data"));
  const libraries = execFileSync("ldd", ["/bin/sh"], { encoding: "utf8" }).match(/\/\S+/g);
  for (const library of libraries) copy(library, join(directory, library));
  return directory;
}

describeForEachUser("a container's confinement", (user) => {
  const stdoutOf = (command, options) =>
    user.run(async ({ sh }, command) => (await sh(command)).stdout, command, options);

  test("has new namespaces, a new session and no capabilities", async () => {
    const stdout = await stdoutOf(
      `cd /proc/self; readlink ${NAMESPACES.map((name) => `ns/${name}`).join(" ")}; cat status`,
    );
    for (const name of NAMESPACES) {
      expect(stdout).toContain(`${name}:[`);
      expect(stdout).not.toContain(fs.readlinkSync(`/proc/self/ns/${name}`));
    }
    for (const set of ["Prm", "Eff", "Bnd"]) expect(stdout).toMatch(new RegExp(`^Cap${set}:\\s0+$`, "m"));
    expect(stdout).toMatch(/^NoNewPrivs:\s1$/m);
    expect(stdout).toMatch(/^NSsid:\s1$/m);
  });

  const forbidsNesting = () => execFileSync("bwrap", ["--help"]).includes("--disable-userns");
  test("allows no nested user namespace, where bubblewrap can", async () => {
    expect(await stdoutOf("unshare --user true; echo $?")).toBe(forbidsNesting() ? "1\n" : "0\n");
  });

  test("shows the system read-only, and no homes, secrets or disks", async () => {
    const stdout = await stdoutOf(`
      for path in /usr /usr/bin /bin /etc /etc/passwd /proc/sys/kernel/core_pattern /proc/sysrq-trigger; do
        test -w $path && echo writable $path
      done
      for path in /root /home /var /sys /etc/shadow /etc/ssh /etc/ssl/private /dev/mem /dev/kmsg; do
        test -e $path && echo visible $path
      done
      find /dev -type b; awk '$2 == "/proc" { print substr($4, 1, 2) }' /proc/mounts`);
    expect(stdout).toBe("ro\n");
  });

  if (user.isRoot) {
    const describeNull = "echo >/dev/null && stat -c %d:%i /dev/null; grep ' /dev/null ' /proc/mounts";
    test("has device nodes of its own, or read-only ones where it cannot", async () => {
      const { dev, ino } = fs.statSync("/dev/null");
      const stdout = await stdoutOf(describeNull);
      expect(stdout).toMatch(/^\d+:\d+\n/);
      expect(!stdout.startsWith(`${dev}:${ino}\n`) || stdout.includes(" ro,")).toBe(true);
      // Root of a user namespace can make no device.
      const launcher = ["unshare", "--map-root-user"];
      expect(await stdoutOf(describeNull, { launcher })).toMatch(/^\d+:\d+\n.* ro,/);
    });
  }

  test("gives each command an empty /tmp", async () => {
    const outputs = await user.run(async ({ sh }) => [
      (await sh("touch /tmp/a; ls -A /tmp")).stdout,
      (await sh("ls -A /tmp")).stdout,
    ]);
    expect(outputs).toEqual(["a\n", ""]);
  });

  test("passes on neither the host's environment nor its descriptors", async () => {
    const secret = join(user.directory(), "host-secret");
    const fd = fs.openSync(secret, "w");
    const options = { env: { TOKEN: "host-secret" }, descriptors: [...Array(60).fill("ignore"), fd] };
    const stdout = await stdoutOf("cat /proc/[0-9]*/environ; ls -l /proc/[0-9]*/fd/", options);
    fs.closeSync(fd);
    expect(stdout).toContain("HOME=/run/home");
    expect(stdout).not.toContain("host-secret");
  });

  test("gives a command's env to the command alone", async () => {
    const outcome = await user.run(async ({ ready, commandLines }) => {
      const env = { TOKEN: "command-secret", LD_PRELOAD: "/no/such.so" };
      const handle = await ready("echo $TOKEN; while :; do :; done", { env });
      const isListed = commandLines().includes(env.TOKEN);
      await handle.kill("SIGKILL");
      const { stdout, stderr } = await handle.result();
      return { isListed, stdout, loads: stderr.match(/such\.so/g).length };
    });
    expect(outcome).toEqual({ isListed: false, stdout: "command-secret\n", loads: 1 });
  });

  test("lets neither a command nor the workspace replace a mount point", async () => {
    const outside = user.directory();
    const outcome = await user.run(async ({ sh, workspace }, outside) => {
      await workspace.fs.mkdir("/workspace");
      await workspace.fs.symlink(`/oldroot${outside}`, "/run");
      const { stdout } = await sh(
        "for name in /*; do mv $name $name-moved 2>&- && echo $name; done; ln -s /.. /up; ls /up/",
        { cwd: "/" },
      );
      return [stdout, (await sh("ls /run")).stdout];
    }, outside);
    expect(outcome[0]).toMatch(/^\/workspace\nbin\n/);
    expect(outcome[0]).not.toContain("stdio");
    expect(outcome[1]).toContain("home\n");
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  test("recovers from a command that locks its root and its pipes, or removes its cwd", async () => {
    const result = await user.run(async ({ sh }) => {
      await sh("chmod 0 /dev/stdout /dev/stderr /");
      await sh("rm -r /workspace");
      return sh("pwd");
    });
    expect(result).toMatchObject({ stdout: "/workspace\n", stderr: "" });
  });

  test("reaches the network only when egress grants it", async () => {
    const server = http.createServer((_, response) => response.end("reached")).listen(0, "127.0.0.1");
    await once(server, "listening");
    const outputs = await user
      .run(({ open }, port) => {
        const script = `fetch("http://127.0.0.1:${port}").then((r) => r.text(), (e) => e.cause.code).then(console.log)`;
        const ask = async (mode) => (await open({ egress: { mode } }).sh("node", { stdin: script })).stdout;
        return Promise.all([ask("none"), ask("direct")]);
      }, server.address().port)
      .finally(() => server.close());
    expect(outputs).toEqual(["ECONNREFUSED\n", "reached\n"]);
  });

  test("shows a rootfs in place of the host's system", async () => {
    const result = await user.run(async ({ open }, rootfs) => {
      const { sh, workspace } = open({ rootfs });
      await workspace.fs.mkdir("/data/mine", { recursive: true });
      return sh("echo /bin/* /data/*; test -e /settings || test -w /usr/bin || echo confined");
    }, makeRootfs(user.directory()));
    expect(result.stdout).toBe("/bin/sh /data/mine\nconfined\n");
  });

  test("hides the storage, the temporary directory and the home when they lie in the system", async () => {
    const rootfs = makeRootfs(user.directory());
    const [store, TMPDIR, HOME] = ["store", "temp", "home"].map((name) => join(rootfs, "usr/bin", name));
    for (const path of [store, TMPDIR, HOME]) {
      fs.mkdirSync(path);
      fs.chmodSync(path, 0o777);
      fs.writeFileSync(join(path, "file"), "");
    }
    fs.chmodSync(join(rootfs, "usr"), 0o777);
    const [result, refusal] = await user.run(
      async ({ open, failure }, { rootfs, store }) => [
        await open({ rootfs }, { storage: `${store}/agent.db` }).sh("echo /usr/bin/*/* /bin/*/* /bin/*"),
        await failure(open({ rootfs }, { storage: `${rootfs}/usr/agent.db` }).sh("true")),
      ],
      { rootfs, store },
      { env: { TMPDIR, HOME } },
    );
    expect(result.stdout).toBe("/usr/bin/*/* /bin/*/* /bin/home /bin/sh /bin/store /bin/temp\n");
    expect(refusal.message).toContain("storage file");
  });

  test("shows a Node that is installed in the home directory, and nothing else there", async () => {
    const HOME = user.directory();
    const prefix = join(HOME, ".nvm/versions/node/v20");
    const node = join(prefix, "bin/node");
    copy(process.execPath, node);
    fs.writeFileSync(join(prefix, "bin/tool"), "");
    const command = `node -p process.execPath; ls /run/node/bin; test -e ${HOME} && echo visible`;
    expect(await stdoutOf(command, { node, env: { HOME } })).toBe("/run/node/bin/node\nnode\n");
    fs.mkdirSync(join(prefix, "include/node"), { recursive: true });
    expect(await stdoutOf(command, { node, env: { HOME } })).toBe("/run/node/bin/node\nnode\ntool\n");
  });
});
