const { seededPicker, treeOf } = require("../support/files.js");
const { TreeModel } = require("../support/tree-model.js");

const CONTENTS = ["", "é", "x".repeat(1900), "x".repeat(1901), "y".repeat(270_000)];

function randomCall(pick) {
  const relative = () => Array.from({ length: pick([1, 1, 2, 2, 3]) }, () => pick(["a", "b", "c"])).join("/");
  const path = () => `/${relative()}`;
  const flag = () => pick([false, true]);
  const mode = () => pick([undefined, 0o600, 0o751]);
  return pick([
    () => ["writeFile", path(), pick(CONTENTS), { mode: mode(), exclusive: flag() }],
    () => ["mkdir", path(), { mode: mode(), recursive: flag() }],
    () => ["rm", path(), { recursive: flag(), force: flag() }],
    () => ["rename", path(), path()],
    () => ["chmod", path(), pick([0, 0o444])],
    () => ["symlink", pick(["", "/", "../"]) + relative(), path()],
    () => ["readFile", path(), "utf8"],
  ])();
}

async function outcome(tree, [method, ...args]) {
  try {
    return { value: await tree[method](...args) };
  } catch (error) {
    return { code: error.code ?? error };
  }
}

async function snapshot(fs) {
  const read = { file: (path) => fs.readFile(path, "utf8"), symlink: fs.readlink, dir: () => undefined };
  const entries = new Map();
  for (const { path, type } of [{ path: "/", type: "dir" }, ...(await fs.find("/"))]) {
    entries.set(path, { type, mode: (await fs.lstat(path)).mode, data: await read[type](path) });
  }
  return entries;
}

test.each(Array.from({ length: 12 }, (_, seed) => seed))(
  "random calls agree with a model, seed %i",
  async (seed) => {
    const [pick, fs, model] = [seededPicker(seed), await treeOf(), new TreeModel()];
    for (let step = 1; step <= 400; step++) {
      const call = randomCall(pick);
      const label = `step ${step}: ${call[0]} ${call[1]}`;
      expect([label, await outcome(fs, call)]).toEqual([label, await outcome(model, call)]);
      if (step % 25 === 0) expect(await snapshot(fs)).toEqual(model.entries);
    }
  },
);
