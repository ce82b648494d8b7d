// Opening a file of format 1 is all or nothing.
const disk = require("node:fs");
const { dirname, join } = require("node:path");
const { Workspace } = require("workcell");
const { newStoragePath, outputOf } = require("../support/application.js");
const { bytesOf } = require("../support/files.js");
const { onLinux } = require("../support/linux.js");
const { compileLibrary, library } = require("./watched-disk.js");

const OLD = disk.readFileSync(join(__dirname, "format-1/workspace.db"));

function oldFile() {
  const storage = newStoragePath();
  disk.writeFileSync(storage, OLD);
  return disk.realpathSync(storage);
}

function openWatched(storage, env) {
  const body = `try { await new Workspace({ storage: ${JSON.stringify(storage)} }).close(); }
    catch (error) { console.log(error.code); }`;
  return outputOf(body, "commonjs", { LD_PRELOAD: library, WATCHED_FILE: storage, ...env });
}

async function filesOf(storage) {
  const workspace = new Workspace({ storage });
  const files = {};
  for (const path of await workspace.fs.ls("/")) {
    files[path] = (await bytesOf(workspace.fs.readFile(path))).toString("latin1");
  }
  await workspace.close();
  return files;
}

test("a migrated file gives back space, as a new one does", async () => {
  const storage = oldFile();
  const workspace = new Workspace({ storage });
  await workspace.fs.rm("/workspace", { recursive: true });
  await workspace.close();
  expect(disk.statSync(storage).size).toBeLessThan(OLD.length / 2);
  expect(disk.readFileSync(storage).includes("0123456789abcdef")).toBe(false);
});

onLinux("it uses LD_PRELOAD", describe)("on a watched disk", () => {
  beforeAll(compileLibrary, 120_000);

  test("a kill at any write leaves a whole workspace", async () => {
    const expected = await filesOf(oldFile());
    const writes = (await openWatched(oldFile())).match(/^write /gm).length;
    for (let write = 1; write <= writes; write += Math.ceil(writes / 16)) {
      const storage = oldFile();
      await expect(openWatched(storage, { KILLED_AT_WRITE: write })).rejects.toMatchObject({
        signal: "SIGKILL",
      });
      expect(await filesOf(storage)).toEqual(expected);
    }
  }, 120_000);

  test.each([0, 40_000])("with %i bytes of room it is ENOSPC, and changes nothing", async (room) => {
    const storage = oldFile();
    disk.writeFileSync(`${storage}-capacity`, new Uint8Array(OLD.length + room));
    expect(await openWatched(storage)).toMatch(/^ENOSPC$/m);
    expect(disk.readdirSync(dirname(storage))).toEqual(["agent.db", "agent.db-capacity"]);
    expect(disk.readFileSync(storage).equals(OLD)).toBe(true);
  });
});
