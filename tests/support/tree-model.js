const { posix } = require("node:path");

function fail(code) {
  throw Object.assign(new Error(code), { code });
}

/** The rules of `workspace.fs`, as plainly as they can be put: a map from real paths to entries. */
class TreeModel {
  entries = new Map([["/", { type: "dir", mode: 0o755 }]]);

  #real(path, followLast) {
    const names = path.split("/").filter(Boolean);
    for (let hops = 0, depth = 1; depth <= names.length - (followLast ? 0 : 1); depth++) {
      const here = `/${names.slice(0, depth).join("/")}`;
      const entry = this.entries.get(here);
      if (entry?.type !== "symlink") continue;
      if (++hops > 40) fail("ELOOP");
      names.splice(0, depth, ...posix.resolve(here, "..", entry.data).split("/").filter(Boolean));
      depth = 0;
    }
    return `/${names.join("/")}`;
  }

  #get(real) {
    return this.entries.get(real) ?? fail("ENOENT");
  }

  #under(real) {
    return [...this.entries.keys()].filter((path) => path.startsWith(`${real}/`));
  }

  #add(real, entry, createParents = false) {
    if (this.entries.has(real)) fail("EEXIST");
    const missing = [];
    let parent = posix.dirname(real);
    for (; !this.entries.has(parent); parent = posix.dirname(parent)) missing.push(parent);
    if (this.#get(parent).type !== "dir") fail("ENOTDIR");
    if (missing.length > 0 && !createParents) fail("ENOENT");
    for (const path of missing) this.entries.set(path, { type: "dir", mode: 0o755 });
    this.entries.set(real, entry);
  }

  readFile(path) {
    const entry = this.#get(this.#real(path, true));
    return entry.type === "dir" ? fail("EISDIR") : entry.data;
  }

  writeFile(path, data, { mode, exclusive }) {
    const real = this.#real(path, !exclusive);
    const old = this.entries.get(real);
    if (!old || exclusive) this.#add(real, { type: "file", mode: mode ?? 0o644, data });
    else if (old.type === "dir") fail("EISDIR");
    else Object.assign(old, { mode: mode ?? old.mode, data });
  }

  mkdir(path, { recursive, mode = 0o755 }) {
    const real = this.#real(path, false);
    if (recursive && this.entries.has(real) && this.entries.get(this.#real(path, true))?.type === "dir")
      return;
    for (let parent = posix.dirname(path); recursive && parent !== "/"; parent = posix.dirname(parent)) {
      if (this.entries.has(this.#real(parent, false))) this.#get(this.#real(parent, true));
    }
    this.#add(real, { type: "dir", mode }, recursive);
  }

  rm(path, { recursive, force }) {
    const real = this.#real(path, false);
    if (!force) this.#get(real);
    if (!recursive && this.#under(real).length > 0) fail("ENOTEMPTY");
    for (const gone of [real, ...this.#under(real)]) this.entries.delete(gone);
  }

  rename(fromPath, toPath) {
    const [from, to] = [this.#real(fromPath, false), this.#real(toPath, false)];
    const [entry, old] = [this.#get(from), this.entries.get(to)];
    if (from === to) return;
    if (entry.type === "dir" && to.startsWith(`${from}/`)) fail("EINVAL");
    if (old && (old.type === "dir") !== (entry.type === "dir"))
      fail(old.type === "dir" ? "EISDIR" : "ENOTDIR");
    if (this.#get(posix.dirname(to)).type !== "dir") fail("ENOENT");
    if (old) this.rm(to, {});
    this.#add(to, entry);
    for (const path of this.#under(from)) this.entries.set(to + path.slice(from.length), this.#get(path));
    this.rm(from, { recursive: true });
  }

  chmod(path, mode) {
    this.#get(this.#real(path, true)).mode = mode;
  }

  symlink(data, path) {
    this.#add(path, { type: "symlink", mode: 0o777, data });
  }
}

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

async function outcomeOf(tree, [method, ...args]) {
  try {
    return { value: await tree[method](...args) };
  } catch (error) {
    return { code: error.code ?? error };
  }
}

module.exports = { outcomeOf, randomCall, TreeModel };
