import { readAs, readCommit, writeObject } from "./objects.js";
import { inBatches, remembered } from "./pace.js";
import { isSafeName, parentsOf, sortedBy } from "./paths.js";
import type { Repository } from "./repository.js";

export const Mode = {
  tree: 0o40000,
  file: 0o100644,
  executable: 0o100755,
  link: 0o120000,
  submodule: 0o160000,
};

/** A few small trees that name each other many times can stand for more paths than memory holds. */
const MAX_PATHS = 1_000_000;

export interface Entry {
  oid: string;
  mode: number;
}

export interface NamedEntry extends Entry {
  name: string;
}

/** Every file of a tree, by path. */
export type Snapshot = ReadonlyMap<string, Entry>;

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.oid === b?.oid && a?.mode === b?.mode;
}

/** The paths at which two snapshots differ. */
export function differences(a: Snapshot, b: Snapshot): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((path) => !isSame(a.get(path), b.get(path)));
}

/** Git keeps one permission of a file: whether its owner may run it. */
export function fileMode(permissions: number): number {
  return permissions & 0o100 ? Mode.executable : Mode.file;
}

export async function readTree(repo: Repository, oid: string): Promise<NamedEntry[]> {
  const bytes = await readAs(repo, "tree", oid);
  const entries: NamedEntry[] = [];
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(" ", at);
    const end = bytes.indexOf(0, at);
    if (space < 0 || end < space || end + 21 > bytes.length) throw new Error(`tree ${oid} is damaged`);
    const mode = Number.parseInt(bytes.toString("latin1", at, space), 8);
    entries.push({
      name: bytes.toString("utf8", space + 1, end),
      mode: [Mode.tree, Mode.link, Mode.submodule].includes(mode) ? mode : fileMode(mode),
      oid: bytes.toString("hex", end + 1, end + 21),
    });
    at = end + 21;
  }
  return entries;
}

/** The files of a commit, or none for `undefined`. Refuses a tree that could not be checked out safely. */
export async function snapshotOf(repo: Repository, commit: string | undefined): Promise<Snapshot> {
  const snapshot = new Map<string, Entry>();
  const seen = new Set<string>();
  let level = commit ? [{ prefix: "", oid: (await readCommit(repo, commit)).tree }] : [];
  while (level.length > 0) {
    const next: typeof level = [];
    await inBatches(level, async (tree) => {
      for (const { name, mode, oid } of await readTree(repo, tree.oid)) {
        const path = tree.prefix + name;
        if (!isSafeName(name) || seen.has(path)) throw new Error(`a tree holds the unsafe path '${path}'`);
        if (seen.add(path).size > MAX_PATHS) throw new Error(`a tree holds over ${MAX_PATHS} paths`);
        if (mode === Mode.tree) next.push({ prefix: `${path}/`, oid });
        else snapshot.set(path, { oid, mode });
      }
    });
    level = next;
  }
  return snapshot;
}

/** Stores the trees of a snapshot, and gives the oid of the top one. */
export async function writeSnapshot(repo: Repository, snapshot: Snapshot): Promise<string> {
  const trees = new Map<string, NamedEntry[]>([["", []]]);
  const place = (path: string, { oid, mode }: Entry) => {
    const slash = path.lastIndexOf("/");
    trees.get(path.slice(0, Math.max(slash, 0)))?.push({ name: path.slice(slash + 1), oid, mode });
  };
  const levels = new Map<number, Set<string>>();
  for (const [path, entry] of snapshot) {
    for (const [depth, parent] of parentsOf(path).entries()) {
      if (snapshot.has(parent)) throw new Error(`'${parent}' is both a file and a directory`);
      remembered(trees, parent, () => []);
      remembered(levels, depth, () => new Set<string>()).add(parent);
    }
    place(path, entry);
  }
  const store = (path: string) => writeObject(repo, "tree", encodeTree(trees.get(path) ?? []));
  for (const level of [...levels.values()].reverse()) {
    await inBatches(level, async (path) => place(path, { oid: await store(path), mode: Mode.tree }));
  }
  return store("");
}

function encodeTree(entries: NamedEntry[]): Buffer {
  const ordered = sortedBy(entries, ({ name, mode }) => (mode === Mode.tree ? `${name}/` : name));
  return Buffer.concat(
    ordered.flatMap(({ name, mode, oid }) => [
      Buffer.from(`${mode.toString(8)} ${name}\0`),
      Buffer.from(oid, "hex"),
    ]),
  );
}
