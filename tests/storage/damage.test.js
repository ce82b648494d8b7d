// Damage in a database that is too large to be checked whole at opening.
const { createHash } = require("node:crypto");
const disk = require("node:fs");
const { dirname } = require("node:path");
const { Workspace } = require("workcell");
const { newStoragePath } = require("../support/application.js");
const { bytesOf, codeOf } = require("../support/files.js");

const MIB = 2 ** 20;
const PAGE = 4096;
const PATHS = Array.from({ length: 12 }, (_, index) => `/${index}`);

const contentOf = (path) => createHash("shake128", { outputLength: MIB }).update(path).digest();
let intact;

beforeAll(async () => {
  const storage = newStoragePath();
  const workspace = new Workspace({ storage });
  for (const path of PATHS) await workspace.fs.writeFile(path, contentOf(path));
  await workspace.close();
  intact = disk.readFileSync(storage);
});

/** What `use` gives for the spoiled file, which must be the same afterwards. */
async function withSpoiled(spoil, use) {
  const [storage, spoiled] = [newStoragePath(), spoil(Buffer.from(intact))];
  disk.writeFileSync(storage, spoiled);
  const outcome = await use(storage);
  expect(disk.readdirSync(dirname(storage))).toEqual(["agent.db"]);
  expect(disk.readFileSync(storage).equals(spoiled)).toBe(true);
  return outcome;
}

async function readAll(storage) {
  const workspace = new Workspace({ storage });
  const read = async (path) =>
    expect((await bytesOf(workspace.fs.readFile(path))).equals(contentOf(path))).toBe(true);
  const codes = await Promise.all(PATHS.map((path) => codeOf(read(path))));
  await workspace.close();
  return codes;
}

test.each([
  ["1 byte", 1],
  ["part of a page", 3000],
  ["a page", PAGE],
  ["3 MiB", 3 * MIB],
  ["10 MiB", 10 * MIB],
])("a file that has lost its last %s is refused", async (_, lost) => {
  const opening = (storage) => codeOf(readAll(storage));
  expect(await withSpoiled((file) => file.subarray(0, -lost), opening)).toBe("ERR_STORAGE_DAMAGED");
});

test.each([
  ["zeroed pages", (file) => file.fill(0, 9.5 * MIB, 9.5 * MIB + 8 * PAGE)],
  ["overwritten pages", (file) => file.fill(0xa5, 2.5 * MIB, 2.5 * MIB + 8 * PAGE)],
  ["a few changed bytes", (file) => file.fill(1, 10.5 * MIB + 3000, 10.5 * MIB + 3008)],
])("%s fail the read that meets them, and no other", async (_, spoil) => {
  const codes = await withSpoiled(spoil, readAll);
  expect(codes.filter((code) => code !== "ok")).toEqual(["ERR_STORAGE_DAMAGED"]);
});
