const { Workspace } = require("workcell");
const { ContainerBackend } = require("workcell/backends/container");
const { describeWithContainer } = require("../support/container");

describeWithContainer("a container's files", () => {
  let workspace;
  let fs;
  const sh = async (command) => (await workspace.runtime.exec(command, { encoding: "utf8" })).result();
  const read = (name) => fs.readFile(`/workspace/${name}`, "utf8");

  async function open(options, workspaceOptions) {
    workspace = new Workspace({ backends: [new ContainerBackend(options)], ...workspaceOptions });
    fs = workspace.fs;
    await workspace.ready();
    await fs.mkdir("/workspace", { recursive: true });
    await sh("true");
  }

  afterEach(() => workspace.close());

  test("only changes move, even when size and time stay the same", async () => {
    await open({}, { now: () => 5000 });
    await fs.writeFile("/workspace/a", "one");
    expect(await sh("stat -c %Y a")).toMatchObject({ stdout: "5\n", pushed: 1, pulled: 0 });
    await fs.writeFile("/workspace/a", "two");
    expect(await sh("cat a; printf six > a; touch -d @5 a")).toMatchObject({ stdout: "two", pulled: 1 });
    expect(await read("a")).toBe("six");
    expect(await sh("true")).toMatchObject({ pushed: 0, pulled: 0 });
  });

  test("large files, links and closed modes come back", async () => {
    await open();
    await sh("mkdir d; seq 500000 > d/big; ln -s /etc/passwd link; chmod 0 d/big d");
    expect((await read("d/big")).endsWith("\n500000\n")).toBe(true);
    expect((await fs.stat("/workspace/d")).mode & 0o777).toBe(0);
    expect(await fs.readlink("/workspace/link")).toBe("/etc/passwd");
    expect(await sh("true")).toMatchObject({ pushed: 0, pulled: 0 });
  });

  test("a push does not write through a hard link", async () => {
    await open();
    await sh("printf old > a; ln a b");
    await fs.writeFile("/workspace/a", "new");
    expect((await sh("cat a b")).stdout).toBe("newold");
  });

  test("what cannot come back is reported once and blocks nothing", async () => {
    await open();
    const { sync } = await sh(`mkfifo pipe; truncate -s 1T huge; touch "$(printf 'x\\377')"; printf ok > z`);
    expect(sync).toMatchObject({ status: "pending", error: expect.stringMatching(/huge.*pipe.*UTF-8/) });
    expect(await read("z")).toBe("ok");
    expect((await sh("true")).sync.status).toBe("complete");
  });

  test("a name too long for the host is reported and kept", async () => {
    await open();
    await fs.writeFile(`/workspace/${"n".repeat(300)}`, "kept");
    expect((await sh("true")).sync.error).toContain("did not reach the container");
    expect(await read("n".repeat(300))).toBe("kept");
  });

  test("ignored paths stay on the command's side", async () => {
    await open({ ignore: ["**/*.log", "!**/keep.log", "/dist"] });
    await sh("mkdir dist; touch dist/a a.log keep.log");
    expect(await fs.ls("/workspace")).toEqual(["/workspace/keep.log"]);
    expect((await sh("ls dist")).stdout).toBe("a\n");
  });

  test("a change under a read-only mount is skipped and undone", async () => {
    const materialize = (api) => api.writeFile("/data/a", new Blob(["kept"]).stream());
    await open(
      {},
      { mounts: { "/data": { kind: "test", strategy: "eager", mode: "read-only", materialize } } },
    );
    const { skipped } = await sh("rm /data/a; touch /data/b");
    expect(skipped).toEqual([
      { path: "/data/a", mountRoot: "/data", op: "delete", reason: "read-only" },
      { path: "/data/b", mountRoot: "/data", op: "write", reason: "read-only" },
    ]);
    expect(await sh("ls /data; cat /data/a")).toMatchObject({ stdout: "a\nkept", skipped: [] });
  });

  test("a deep tree comes back and can be removed", async () => {
    await open();
    expect((await sh(`mkdir -p ${"d/".repeat(1200)}`)).pulled).toBe(1200);
    await fs.rm("/workspace/d", { recursive: true });
    expect(await sh("ls -A")).toMatchObject({ stdout: "", pushed: 1200 });
  });

  test("changes made while a command runs survive unless it touched them", async () => {
    await open();
    await sh("mkdir d; touch d/old edited removed both");
    const running = await workspace.runtime.exec("echo; sleep 1; rm -r d; printf command > both");
    for await (const _ of running) break;
    const gate = workspace.runtime.getExec(running.id);
    await fs.writeFile("/workspace/d/new", "new");
    await fs.writeFile("/workspace/edited", "workspace");
    await fs.writeFile("/workspace/both", "workspace");
    await fs.rm("/workspace/removed");
    await (await gate).result();
    expect(await fs.ls("/workspace")).toEqual(
      ["both", "d/new", "edited"].map((name) => `/workspace/${name}`),
    );
    expect([await read("both"), await read("edited")]).toEqual(["command", "workspace"]);
  });

  test("seeded changes of content and kind on both sides agree with a model", async () => {
    await open({}, { now: () => 1000 });
    let seed = 7;
    const pick = (items) => {
      seed = (seed * 48271) % 2147483647;
      return items[seed % items.length];
    };
    const model = new Map();
    for (let step = 100; step < 160; step++) {
      const [name, kind] = [pick(["a", "b", "c"]), pick(["file", "directory", "link", "none"])];
      const path = `/workspace/${name}`;
      const file = kind === "directory" ? `${path}/${pick(["x", "y"])}` : path;
      if (kind === "none") model.delete(name);
      else model.set(name, `${file} ${kind === "link" ? "-> " : ""}${step}`);
      if (pick([true, false])) {
        const write = `printf ${step} > ${file}`;
        const make = {
          file: write,
          directory: `mkdir ${path}; ${write}`,
          link: `ln -s ${step} ${path}`,
          none: "",
        };
        await sh(`rm -rf ${path}; ${make[kind]}`);
      } else {
        await fs.rm(path, { recursive: true, force: true });
        if (kind === "directory") await fs.mkdir(path);
        if (kind === "link") await fs.symlink(`${step}`, path);
        else if (kind !== "none") await fs.writeFile(file, `${step}`);
      }
      const expected = [...model.values()].sort();
      const listing = await sh(
        `find /workspace -type l -printf '%p -> %l\\n' -o -type f -printf '%p ' -exec cat {} \\; -printf '\\n'`,
      );
      expect(listing.stdout.split("\n").filter(Boolean).sort()).toEqual(expected);
      for (const [at, ...rest] of expected.map((line) => line.split(" "))) {
        expect(await (rest.length > 1 ? fs.readlink(at) : fs.readFile(at, "utf8"))).toBe(rest.at(-1));
      }
      expect((await fs.readdir("/workspace")).map((entry) => entry.name)).toEqual([...model.keys()].sort());
    }
  }, 30_000);
});
