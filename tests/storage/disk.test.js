// What reaches the disk and when, and what happens when it is full, as seen in the system calls.
const { realpathSync } = require("node:fs");
const { basename, dirname, join } = require("node:path");
const { newStoragePath, outputOf } = require("../support/application.js");
const { saying } = require("../support/failures.js");
const { main } = require("../support/guest.js");
const { onLinux } = require("../support/linux.js");
const { compileLibrary, library } = require("./watched-disk.js");

const prelude = (storage, durability) => `
  const disk = require("node:fs"), { randomBytes } = require("node:crypto");
  const storage = ${JSON.stringify(storage)};
  const note = (value) => void disk.writeSync(1, "note " + JSON.stringify(value) + "\\n");
  const workspace = new Workspace({
    storage,
    durability: "${durability}",
    backends: [new WorkerJavaScriptBackend({ isolation, modules: { "ws:test": { note: ([value]) => note(value) } } })],
  });
  const { fs, runtime } = workspace;
  const run = async (source, options) => (await runtime.exec(source, { encoding: "utf8", ...options })).result();
  const codeOf = (promise) => promise.then(() => "ok", (error) => error.code);
  const noise = (length) => randomBytes(length / 2).toString("hex");
  const streamOf = (text) => new Blob([text]).stream();
  const leaveRoom = async (bytes) => {
    await workspace.close();
    disk.writeFileSync(storage + "-capacity", new Uint8Array(disk.statSync(storage).size + bytes));
  };
  const makeRoom = () => disk.rmSync(storage + "-capacity");
  await fs.mkdir("/workspace", { recursive: true });`;

/** Each value that the application notes, with what became of the writes since the one before. */
async function notesOf(body, durability = "normal") {
  const path = newStoragePath();
  const storage = join(realpathSync(dirname(path)), basename(path));
  const env = { LD_PRELOAD: library, WATCHED_FILE: storage };
  const output = await outputOf(`${prelude(storage, durability)} ${body}`, "commonjs", env);
  const [notes, unsynced] = [[], new Set()];
  let hasWritten = false;
  for (const [, kind, rest] of output.matchAll(/^(\w+) (.*)$/gm)) {
    if (kind === "write") {
      hasWritten = true;
      unsynced.add(rest);
    } else if (kind === "sync") {
      unsynced.delete(rest);
    } else {
      const writes = unsynced.size > 0 ? "unsynced" : hasWritten ? "synced" : "none";
      notes.push({ value: JSON.parse(rest), writes });
      hasWritten = false;
    }
  }
  return notes;
}

const valuesOf = async (body, durability) => (await notesOf(body, durability)).map(({ value }) => value);
const guest = (body) => JSON.stringify(main(body, `import { note } from "ws:test";`));
const noting = (calls) => calls.map((call) => `await ${call}; await note(${JSON.stringify(call)});`).join("");

const HOST_WRITES = [
  `fs.writeFile("/small", "text")`,
  `fs.writeFile("/large", noise(600_000))`,
  `fs.writeFile("/streamed", streamOf(noise(600_000)))`,
  `fs.mkdir("/directory")`,
  `fs.symlink("/small", "/link")`,
  `fs.chmod("/small", 0o600)`,
  `fs.rename("/small", "/moved")`,
  `fs.rm("/large")`,
];
const GUEST_WRITES = [
  `fs.writeFile("file", "text")`,
  `fs.appendFile("file", "more")`,
  `fs.copyFile("file", "copy")`,
  `fs.rename("copy", "moved")`,
  `fs.mkdir("directory")`,
  `fs.unlink("moved")`,
];

onLinux("it uses LD_PRELOAD", describe)("on a watched disk", () => {
  beforeAll(compileLibrary, 120_000);

  test("a crash in the store during a guest's write ends the application, which would otherwise hang", async () => {
    const body = `const handle = await runtime.exec(${guest(`for (;;) await fs.writeFile("file", String(Math.random()));`)});
      disk.writeFileSync(storage + "-crash", "");
      await handle.result();`;
    await expect(notesOf(body)).rejects.toMatchObject({ signal: "SIGTRAP" });
  });

  test.each([
    ["full", "synced"],
    ["normal", "unsynced"],
  ])("under %s durability a write is %s when it resolves", async (durability, writes) => {
    const body = `${noting(HOST_WRITES)} await run(${guest(noting(GUEST_WRITES))});`;
    const expected = [...HOST_WRITES, ...GUEST_WRITES].map((value) => ({ value, writes }));
    expect(await notesOf(body, durability)).toEqual(expected);
  });

  test("under normal durability a run's writes are synced before its exit event, however it ends", async () => {
    const write = `await fs.writeFile("file", String(Math.random()));`;
    const notes = await notesOf(`
      const watch = async (source, options) => {
        const handle = await runtime.exec(source, options);
        for await (const event of handle) event.name === "stdout" ? handle.kill() : event.name === "exit" && note(event.code);
      };
      await watch(${guest(write)});
      await watch(${guest(`${write} throw new Error("failed");`)});
      await watch(${guest(`${write} console.log("kill me"); for (;;);`)});
      await watch(${guest(`${write} for (;;);`)}, { timeoutMs: 1500 });
      await watch(${guest(`await fs.readFile("file");`)});`);
    expect(notes).toEqual([
      ...[0, 1, 130, 1].map((value) => ({ value, writes: "synced" })),
      { value: 0, writes: "unsynced" },
    ]);
  });

  describe.each(["normal", "full"])("that is full, under %s durability", (durability) => {
    test.each(["text", "streamOf(text)"])(
      "a host write of %s is ENOSPC until there is room",
      async (data) => {
        const body = `const text = noise(2e6), read = () => fs.readFile("/file", "utf8");
        await fs.writeFile("/file", "before");
        await leaveRoom(700_000);
        note([await codeOf(fs.writeFile("/file", ${data})), await read()]);
        note(await codeOf(fs.writeFile("/small", "fits")));
        makeRoom();
        await fs.writeFile("/file", ${data});
        await workspace.close();
        note([(await read()) === text, await fs.readFile("/small", "utf8")]);`;
        expect(await valuesOf(body, durability)).toEqual([["ENOSPC", "before"], "ok", [true, "fits"]]);
      },
    );

    test("a guest catches ENOSPC, and the same write works once there is room", async () => {
      const source = guest(`const codes = [];
        for (const write of [fs.appendFile, fs.writeFile]) {
          codes.push(await write("file", input).then(() => "ok", (error) => error.code));
        }
        return [...codes, (await fs.stat("file")).size];`);
      const body = `await fs.writeFile("/workspace/file", "before");
        await leaveRoom(300_000);
        note((await run(${source}, { input: noise(600_000) })).value);
        makeRoom();
        note((await run(${source}, { input: noise(600_000) })).value);`;
      expect(await valuesOf(body, durability)).toEqual([
        ["ENOSPC", "ENOSPC", 6],
        ["ok", "ok", 600_000],
      ]);
    });

    test("a replay run whose journal does not fit fails, whatever it catches, and is not resumed", async () => {
      const source = guest(
        `for (;;) await fs.readFile("long/".repeat(700) + Math.random()).catch(() => {});`,
      );
      const body = `await leaveRoom(300_000);
        const { error } = await run(${source}, { id: "job", onInterrupt: "replay", commit: "on-success" });
        note(error.message.includes("ENOSPC"));
        makeRoom();
        await workspace.close();
        note((await (await runtime.getExec("job")).result()).error?.message.includes("ENOSPC"));
        note((await run("export default 2", { onInterrupt: "replay" })).value);`;
      expect(await valuesOf(body, durability)).toEqual([true, true, 2]);
    });

    test("a run that cannot be recorded does not start, and its id stays free", async () => {
      const body = `await run("export default 1", { id: "old" });
        await leaveRoom(0);
        note(await codeOf(run("export default 2", { id: "new" })));
        note((await (await runtime.getExec("old")).result()).value);
        makeRoom();
        note((await run("export default 2", { id: "new" })).value);`;
      expect(await valuesOf(body, durability)).toEqual(["ENOSPC", 1, 2]);
    });

    test("a run that fills it fails with its output delivered, and is recorded as failed", async () => {
      const body = `const source = "export default (text) => console.log(text)";
        await leaveRoom(200_000);
        const { error, stdout } = await run(source, { id: "job", input: noise(600_000), output: { maxBytes: 1e6 } });
        note([error, stdout.length]);
        makeRoom();
        note((await (await runtime.getExec("job")).result()).error);
        note((await run(source, { input: noise(600_000) })).exitCode);`;
      const failure = saying("ERR_NOT_PERSISTED", "ENOSPC");
      expect(await valuesOf(body, durability)).toMatchObject([[failure, 600_001], failure, 0]);
    });
  });
});
