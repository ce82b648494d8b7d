const { describeForEachUser } = require("../support/container-users");

describeForEachUser("a container's files", (user) => {
  test("only changes move, even when size and time stay the same", async () => {
    const outcome = await user.run(async ({ open }) => {
      const { sh, workspace } = open({}, { now: () => 5000 });
      await sh("true");
      await workspace.fs.writeFile("/workspace/a", "one");
      const first = await sh("stat -c %Y a");
      await workspace.fs.writeFile("/workspace/a", "two");
      const second = await sh("cat a; printf six > a; touch -d @5 a");
      return [first, second, await workspace.fs.readFile("/workspace/a", "utf8"), await sh("true")];
    });
    expect(outcome).toMatchObject([
      { stdout: "5\n", pushed: 1, pulled: 0 },
      { stdout: "two", pulled: 1 },
      "six",
      { pushed: 0, pulled: 0 },
    ]);
  });

  test("large files, links and closed modes come back", async () => {
    const outcome = await user.run(async ({ sh, workspace: { fs } }) => {
      await sh("mkdir d; seq 500000 > d/big; ln -s d/big link; chmod 0 d/big d");
      return {
        end: (await fs.readFile("/workspace/d/big", "utf8")).slice(-8),
        modes: [
          (await fs.stat("/workspace/d")).mode & 0o777,
          (await fs.stat("/workspace/link")).mode & 0o777,
        ],
        target: await fs.readlink("/workspace/link"),
        next: await sh("true"),
      };
    });
    const next = { pushed: 0, pulled: 0 };
    expect(outcome).toMatchObject({ end: "\n500000\n", modes: [0, 0], target: "d/big", next });
  });

  test.each(["0", "100", "300", "400", "500"])(
    "files move both ways in directories of mode %s, which keep it",
    async (mode) => {
      const outcome = await user.run(async ({ sh, workspace: { fs } }, mode) => {
        const first = await sh(
          `mkdir -p d/e/gone; echo old | tee d/e/a d/e/gone/a; chmod ${mode} d/e/* d/e d`,
        );
        const pulled = await fs.readFile("/workspace/d/e/gone/a", "utf8");
        await fs.writeFile("/workspace/d/e/a", "changed\n");
        await fs.writeFile("/workspace/d/e/b", "added\n");
        await fs.rm("/workspace/d/e/gone", { recursive: true });
        const idle = await sh("true");
        const { stdout } = await sh(
          "for at in d d/e; do stat -c %a $at; chmod 700 $at; done; chmod 600 d/e/*; cat d/e/*; ls d/e",
        );
        return { statuses: [first.sync.status, idle.sync.status], pulled, echoed: idle.pulled, stdout };
      }, mode);
      expect(outcome).toEqual({
        statuses: ["complete", "complete"],
        pulled: "old\n",
        echoed: 0,
        stdout: `${mode}\n${mode}\nchanged\nadded\na\nb\n`,
      });
    },
  );

  test("ignored paths stay on the command's side", async () => {
    const outcome = await user.run(async ({ open }) => {
      const { sh, workspace } = open({ ignore: ["**/*.log", "!**/keep.log", "/dist"] });
      await sh("mkdir dist; touch dist/a a.log keep.log");
      return [await workspace.fs.ls("/workspace"), (await sh("ls dist")).stdout];
    });
    expect(outcome).toEqual([["/workspace/keep.log"], "a\n"]);
  });

  test("a change under a read-only mount is skipped and undone", async () => {
    const [changed, next, replaced, last] = await user.run(async ({ open }) => {
      const materialize = (api) => api.writeFile("/data/a", new Blob(["kept"]).stream());
      const mounts = { "/data": { kind: "test", strategy: "eager", mode: "read-only", materialize } };
      const { sh, workspace } = open({}, { mounts });
      await workspace.ready();
      const look = () => sh("ls /data; test -f /data/a && cat /data/a");
      return [
        await sh("rm /data/a; touch /data/b"),
        await look(),
        await sh("rm /data/a; mkfifo /data/a"),
        await look(),
      ];
    });
    const deletion = { path: "/data/a", mountRoot: "/data", op: "delete", reason: "read-only" };
    expect(changed.skipped).toEqual([deletion, { ...deletion, path: "/data/b", op: "write" }]);
    expect(replaced.skipped).toEqual([deletion]);
    for (const result of [next, last]) expect(result).toMatchObject({ stdout: "a\nkept", skipped: [] });
  });

  test("changes made while a command runs survive unless it touched them", async () => {
    const outcome = await user.run(async ({ sh, ready, workspace: { fs } }) => {
      await sh("mkdir d; touch d/old edited removed both");
      const running = await ready(
        "trap 'rm -r d; printf command > both; exit' TERM; echo; while :; do sleep 0.05; done",
      );
      await fs.writeFile("/workspace/d/new", "new");
      await fs.writeFile("/workspace/edited", "workspace");
      await fs.writeFile("/workspace/both", "workspace");
      await fs.rm("/workspace/removed");
      await running.kill();
      await running.result();
      const paths = await fs.ls("/workspace");
      return Promise.all(paths.map(async (path) => `${path} ${await fs.readFile(path, "utf8")}`));
    });
    expect(outcome).toEqual([
      "/workspace/both command",
      "/workspace/d/new new",
      "/workspace/edited workspace",
    ]);
  });

  test("seeded changes of content and kind on both sides agree with a model", async () => {
    const steps = await user.run(async ({ open }) => {
      const { sh, workspace } = open({}, { now: () => 1000 });
      const { fs } = workspace;
      await sh("true");
      let seed = 7;
      const pick = (items) => {
        seed = (seed * 48271) % 2147483647;
        return items[seed % items.length];
      };
      const describe = async ({ path, type }) =>
        type === "symlink"
          ? `${path} -> ${await fs.readlink(path)}`
          : `${path} ${await fs.readFile(path, "utf8")}`;
      const model = new Map();
      const steps = [];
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
        const { stdout } = await sh(
          `find /workspace -type l -printf '%p -> %l\\n' -o -type f -printf '%p ' -exec cat {} \\; -printf '\\n'`,
        );
        const leaves = (await fs.find("/workspace", "**")).filter(({ type }) => type !== "dir");
        steps.push({
          expected: [...model.values()].sort(),
          inCopy: stdout.split("\n").filter(Boolean).sort(),
          inWorkspace: await Promise.all(leaves.map(describe)),
          expectedNames: [...model.keys()].sort(),
          names: (await fs.readdir("/workspace")).map((entry) => entry.name),
        });
      }
      return steps;
    });
    expect(steps).toHaveLength(60);
    for (const { expected, expectedNames, ...found } of steps) {
      expect(found).toEqual({ inCopy: expected, inWorkspace: expected, names: expectedNames });
    }
  }, 30_000);
});
