const { randomBytes } = require("node:crypto");
const { readFileSync, statSync } = require("node:fs");
const { newStoragePath } = require("../support/application.js");
const { bytesOf, codeOf, patternedBytes } = require("../support/files.js");
const { main, open, openWith, run } = require("../support/guest.js");
const { eventually, summaryOf, textsOf } = require("../support/snapshots.js");

const MIB = 2 ** 20;

describe("a checkpoint", () => {
  test("never changes, and survives reopening", async () => {
    const storage = newStoragePath();
    const first = await openWith({ "/d/a": "1", "/d/b": "2" }, {}, { storage, now: () => 7 });
    const made = await first.checkpoints.create({ label: "start" });
    expect(made).toEqual({ id: expect.any(String), label: "start", createdAt: 7 });
    await first.fs.writeFile("/d/a", "changed");
    await first.fs.rename("/d/b", "/c");
    await first.close();

    const { checkpoints } = open({}, { storage });
    expect(await checkpoints.list()).toEqual([made]);
    const frozen = checkpoints.open(made.id);
    expect(await codeOf(frozen.writeFile("/d/a", "no"))).toBe("EROFS");
    expect(await textsOf(frozen)).toEqual({ "/d/a": "1", "/d/b": "2" });
    expect(await checkpoints.diff(made.id)).toEqual([
      { path: "/c", change: "added", type: "file" },
      { path: "/d/a", change: "modified", type: "file" },
      { path: "/d/b", change: "deleted", type: "file" },
    ]);
  });

  test("takes its turn among file calls that are not awaited", async () => {
    const { fs, checkpoints } = open();
    const [, { id }] = await Promise.all([
      fs.writeFile("/a", "1"),
      checkpoints.create(),
      fs.writeFile("/a", "2"),
    ]);
    expect(await textsOf(checkpoints.open(id))).toEqual({ "/a": "1" });
  });

  test("is one instant while a run writes through a descriptor", async () => {
    const workspace = await openWith({ "/workspace/a": "0", "/workspace/b": "0" });
    const body = `const [a, b] = [await fs.open("a", "r+"), await fs.open("b", "r+")];
      for (let n = 1; ; n++) { await a.write(String(n), 0); await b.write(String(n), 0); }`;
    const handle = await workspace.runtime.exec(main(body));
    await eventually(() => workspace.fs.readFile("/workspace/b", "utf8"), Number);
    const seen = [];
    for (let count = 0; count < 20; count++) {
      const frozen = workspace.checkpoints.open((await workspace.checkpoints.create()).id);
      seen.push([frozen, await textsOf(frozen)]);
    }
    await handle.kill();
    for (const [frozen, texts] of seen) {
      expect([0, 1]).toContain(texts["/workspace/a"] - texts["/workspace/b"]);
      expect(await textsOf(frozen)).toEqual(texts);
    }
  });

  test("is dropped past maxCheckpoints, unless it has a label", async () => {
    const { checkpoints } = open({}, { maxCheckpoints: 2 });
    const made = [await checkpoints.create({ label: "kept" })];
    for (let count = 0; count < 4; count++) made.push(await checkpoints.create());
    expect(await checkpoints.list()).toEqual([made[0], made[3], made[4]]);
  });

  test("that is unknown, and bad arguments, are refused", async () => {
    const { checkpoints } = open();
    const { id } = await checkpoints.create();
    const frozen = checkpoints.open(id);
    await checkpoints.delete(id);
    expect(await codeOf(frozen.readdir("/"))).toBe("ENOENT");
    for (const method of ["diff", "patch", "restore", "delete"]) {
      const codes = await Promise.all(
        [id, "nonsense", {}].map((given) => codeOf(checkpoints[method](given))),
      );
      expect([method, codes]).toEqual([method, ["ENOENT", "ENOENT", "TypeError"]]);
    }
    await expect(checkpoints.create({ lable: "x" })).rejects.toThrow("lable");
    await expect(checkpoints.restore(id, { paths: "/a" })).rejects.toThrow("paths must be an array");
    expect(await checkpoints.list()).toEqual([]);
  });
});

describe("restore", () => {
  test("can be undone, can take some paths, and leaves run records alone", async () => {
    const workspace = await openWith({ "/workspace/a": "1", "/workspace/d/b": "1" });
    const { fs, checkpoints } = workspace;
    const { id } = await checkpoints.create();
    await run(workspace, main(`for (const path of ["a", "d/b", "d/c"]) await fs.writeFile(path, "2");`), {
      id: "r",
    });
    const changed = await textsOf(fs);

    const undo = await checkpoints.restore(id, { paths: ["/workspace/d"] });
    expect(await textsOf(fs)).toEqual({ "/workspace/a": "2", "/workspace/d/b": "1" });
    await checkpoints.restore(id);
    expect(await checkpoints.diff(id)).toEqual([]);
    expect((await (await workspace.runtime.getExec("r")).result()).exitCode).toBe(0);
    await checkpoints.restore(undo.id);
    expect(await textsOf(fs)).toEqual(changed);
  });

  test("works past the quota, toward which checkpoints count", async () => {
    const workspace = await openWith(
      { "/workspace/a": randomBytes(3 * MIB) },
      {},
      { maxStorageBytes: 4 * MIB },
    );
    const { id } = await workspace.checkpoints.create();
    await workspace.fs.rm("/workspace/a");
    const write = main(
      `await fs.writeFile("b", randomBytes(${2 * MIB}));`,
      `import { randomBytes } from "node:crypto";`,
    );
    expect((await run(workspace, write)).error?.code).toBe("EDQUOT");
    await workspace.fs.writeFile("/workspace/b", randomBytes(3 * MIB));
    await workspace.checkpoints.restore(id);
    expect(await workspace.usage()).toMatchObject({ files: 1, bytes: 3 * MIB });
  });

  test("leaves a read-only mount as it is", async () => {
    const storage = newStoragePath();
    const first = await openWith({ "/a": "old", "/docs/mine": "x" }, {}, { storage });
    const { id } = await first.checkpoints.create();
    await first.fs.rm("/docs", { recursive: true });
    await first.fs.writeFile("/a", "new");
    await first.close();
    const mount = {
      mode: "read-only",
      materialize: (to) => to.writeFile("/docs/guide", Buffer.from("text")),
    };
    const { fs, checkpoints } = open({}, { storage, mounts: { "/docs": mount } });
    await checkpoints.restore(id);
    expect(await textsOf(fs)).toEqual({ "/a": "old", "/docs/guide": "text" });
  });

  test("leaves an open stream its bytes", async () => {
    const { fs, checkpoints } = open();
    const { id } = await checkpoints.create();
    const bytes = patternedBytes(3 * MIB);
    await fs.writeFile("/large", bytes);
    const stream = await fs.readFile("/large");
    await checkpoints.delete((await checkpoints.restore(id)).id);
    expect((await bytesOf(stream)).equals(bytes)).toBe(true);
  });
});

test("the space of a deleted checkpoint is given back, and its content cannot be read", async () => {
  const storage = newStoragePath();
  const secret = "a secret that was deleted";
  const entries = { "/small": secret, "/large": Buffer.concat([randomBytes(16 * MIB), Buffer.from(secret)]) };
  const workspace = await openWith(entries, {}, { storage });
  const { id } = await workspace.checkpoints.create();
  for (const path of Object.keys(entries)) await workspace.fs.rm(path);
  expect((await workspace.usage()).storedBytes).toBeGreaterThan(16 * MIB);
  await workspace.checkpoints.delete(id);
  await eventually(
    () => workspace.usage(),
    ({ storedBytes }) => storedBytes < MIB,
  );
  await workspace.close();
  expect(statSync(storage).size).toBeLessThan(MIB);
  expect(readFileSync(storage).includes(secret)).toBe(false);
});

describe("backup", () => {
  test("copies a workspace that is in use, with its unfinished runs as interrupted", async () => {
    const workspace = await openWith({ "/workspace/a": "1" }, {}, { storage: newStoragePath() });
    const { id } = await workspace.checkpoints.create();
    await (await workspace.fork({ name: "side" })).fs.writeFile("/side", "s");
    const busy = await workspace.runtime.exec(main(`for (;;) await fs.writeFile("busy", "x");`), {
      id: "busy",
    });
    await eventually(
      () => codeOf(workspace.fs.stat("/workspace/busy")),
      (code) => code === "ok",
    );
    const storage = newStoragePath();
    await workspace.backup(storage);
    await busy.kill();
    expect((await busy.result()).status).toBe("cancelled");

    const copy = open({}, { storage });
    expect(summaryOf(await copy.checkpoints.diff(id))).toEqual(["added /workspace/busy"]);
    expect(await (await copy.fork({ name: "side" })).fs.readFile("/side", "utf8")).toBe("s");
    expect((await (await copy.runtime.getExec("busy")).result()).error.code).toBe("ERR_INTERRUPTED");
  });

  test("saves a workspace in memory, and replaces no file", async () => {
    const workspace = await openWith({ "/a": "1" });
    const storage = newStoragePath();
    await workspace.backup(storage);
    await workspace.fs.writeFile("/a", "2");
    expect(await codeOf(workspace.backup(storage))).toBe("EEXIST");
    expect(await textsOf(open({}, { storage }).fs)).toEqual({ "/a": "1" });
  });
});
