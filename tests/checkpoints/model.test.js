// Random work on trees, checkpoints and forks, against a model in which each of those is a whole copy.
const { posix } = require("node:path");
const { isDeepStrictEqual } = require("node:util");
const { Workspace } = require("workcell");
const { newStoragePath } = require("../support/application.js");
const { codeOf, seededPicker } = require("../support/files.js");
const { eventually, rowCounts, snapshot, summaryOf } = require("../support/snapshots.js");
const { randomCall, outcomeOf, TreeModel } = require("../support/tree-model.js");

const copyOf = (entries) =>
  new Map(Array.from(entries, ([path, entry]) => [path, { data: undefined, ...entry }]));
const isSame = (one, other) => isDeepStrictEqual(one, other);

function differences(before, after) {
  const paths = [...new Set([...before.keys(), ...after.keys()])].sort();
  return paths.filter((path) => !isSame(before.get(path), after.get(path)));
}

/** The merged entries, or `undefined` for a conflict. */
function merged(base, ours, theirs) {
  const result = copyOf(ours);
  for (const path of differences(base, theirs)) {
    if (!isSame(ours.get(path), base.get(path)) && !isSame(ours.get(path), theirs.get(path)))
      return undefined;
    if (theirs.has(path)) result.set(path, theirs.get(path));
    else result.delete(path);
  }
  return [...result.keys()].every((path) => result.get(posix.dirname(path))?.type === "dir")
    ? result
    : undefined;
}

function newTree(entries, base) {
  return Object.assign(new TreeModel(), entries && { entries: copyOf(entries) }, {
    base,
    checkpoints: new Map(),
  });
}

class Trial {
  storage = newStoragePath();
  workspace = new Workspace({ storage: this.storage });
  main = newTree();
  forks = new Map();

  constructor(seed) {
    this.pick = seededPicker(Math.imul(seed, 0x9e3779b1));
  }

  async anyTree() {
    const name = this.pick([undefined, ...this.forks.keys()]);
    return name ? [await this.workspace.fork({ name }), this.forks.get(name)] : [this.workspace, this.main];
  }

  async write() {
    const [{ fs }, model] = await this.anyTree();
    for (let count = 0; count < 4; count++) {
      const call = randomCall(this.pick);
      expect(await outcomeOf(fs, call)).toEqual(await outcomeOf(model, call));
    }
  }

  async checkpoint() {
    const [{ checkpoints }, model] = await this.anyTree();
    model.checkpoints.set((await checkpoints.create()).id, copyOf(model.entries));
  }

  async useCheckpoint() {
    const [{ checkpoints }, model] = await this.anyTree();
    const id = this.pick([...model.checkpoints.keys()]);
    if (!id) return;
    const [then, now] = [model.checkpoints.get(id), copyOf(model.entries)];
    const describe = (path) =>
      `${!then.has(path) ? "added" : now.has(path) ? "modified" : "deleted"} ${path}`;
    expect(summaryOf(await checkpoints.diff(id))).toEqual(differences(then, now).map(describe));
    const use = this.pick(["delete", "delete", "restore", "/a", "/b"]);
    if (use === "delete") {
      model.checkpoints.delete(id);
      return checkpoints.delete(id);
    }
    const paths = use === "restore" ? undefined : [use];
    if (paths && !then.has(use) && !now.has(use)) return;
    model.checkpoints.set((await checkpoints.restore(id, { paths })).id, now);
    const isRestored = ([path]) => !paths || `${path}/`.startsWith(`${use}/`);
    model.entries = copyOf([
      ...[...now].filter((entry) => !isRestored(entry)),
      ...[...then].filter(isRestored),
    ]);
  }

  async fork() {
    const name = this.pick(["x", "y", "z"]);
    if (this.forks.has(name)) return;
    const from = this.pick([undefined, this.pick([...this.main.checkpoints.keys()])]);
    const base = copyOf(from ? this.main.checkpoints.get(from) : this.main.entries);
    await this.workspace.fork({ name, from });
    this.forks.set(name, newTree(base, base));
  }

  async endFork() {
    const name = this.pick([...this.forks.keys()]);
    if (!name) return;
    const [fork, { base, entries }] = [await this.workspace.fork({ name }), this.forks.get(name)];
    const result = merged(base, copyOf(this.main.entries), copyOf(entries));
    expect(await codeOf(fork.merge())).toBe(result ? "ok" : "ECONFLICT");
    if (result) this.main.entries = result;
    else if (this.pick([true, false])) await fork.discard();
    else return;
    this.forks.delete(name);
  }

  async reopen() {
    await this.workspace.close();
    this.workspace = new Workspace({ storage: this.storage });
  }

  async compare() {
    expect((await this.workspace.forks()).map(({ name }) => name)).toEqual([...this.forks.keys()]);
    for (const [name, model] of [[undefined, this.main], ...this.forks]) {
      const { fs, checkpoints } = name ? await this.workspace.fork({ name }) : this.workspace;
      expect(await snapshot(fs)).toEqual(model.entries);
      expect((await checkpoints.list()).map(({ id }) => id)).toEqual([...model.checkpoints.keys()]);
      for (const [id, entries] of model.checkpoints)
        expect(await snapshot(checkpoints.open(id))).toEqual(entries);
    }
  }

  async deleteEverything() {
    const { fs, checkpoints } = this.workspace;
    for (const name of this.forks.keys()) await (await this.workspace.fork({ name })).discard();
    for (const id of this.main.checkpoints.keys()) await checkpoints.delete(id);
    for (const { name } of await fs.readdir("/")) await fs.rm(`/${name}`, { recursive: true });
  }

  async rows() {
    await this.reopen();
    await this.workspace.close();
    return rowCounts(this.storage);
  }
}

const STEPS = [
  "write",
  "write",
  "write",
  "write",
  "write",
  "checkpoint",
  "useCheckpoint",
  "useCheckpoint",
  "fork",
  "endFork",
];

test.each([1, 2, 3, 4, 5, 6])(
  "checkpoints and forks agree with a model and leave no row, seed %i",
  async (seed) => {
    const trial = new Trial(seed);
    const empty = await trial.rows();
    await trial.reopen();
    for (let step = 1; step <= 300; step++) {
      await trial[trial.pick(STEPS)]();
      if (step % 37 === 0) await trial.reopen();
      if (step % 50 === 0) await trial.compare();
    }
    await trial.deleteEverything();
    expect(
      await eventually(
        () => trial.rows(),
        (rows) => isSame(rows, empty),
      ),
    ).toEqual(empty);
  },
  60_000,
);
