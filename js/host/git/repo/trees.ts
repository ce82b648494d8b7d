import { inBatches } from "../../base/batches.js";
import { sha1 } from "../store/codecs.js";
import { readAs, readCommit, writeObject } from "./objects.js";
import { asBytes, decodedName, isSafeName, sorted } from "./paths.js";
import type { Repository } from "./repository.js";

export const Mode = {
  tree: 0o40000,
  file: 0o100644,
  executable: 0o100755,
  link: 0o120000,
  submodule: 0o160000,
};

/** A few small trees that name each other many times can stand for more paths than memory holds. */
export const MAX_PATHS = 1_000_000;

const OID_ROOM = " ".repeat(20);

export interface Entry {
  oid: string;
  mode: number;
  /** Only in the index, after `add -N`: the path is tracked, but nothing is staged and no tree gets it. */
  isIntended?: boolean;
}

export interface NamedEntry extends Entry {
  name: string;
}

/** Every file of a tree, by path. */
export type Snapshot = ReadonlyMap<string, Entry>;

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.oid === b?.oid && a?.mode === b?.mode;
}

export function isRegular({ mode }: Pick<Entry, "mode">): boolean {
  return mode === Mode.file || mode === Mode.executable;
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
  const [text, hex] = [bytes.toString("latin1"), bytes.toString("hex")];
  const entries: NamedEntry[] = [];
  for (let at = 0; at < bytes.length; ) {
    const space = text.indexOf(" ", at);
    const end = text.indexOf("\0", at);
    if (space < 0 || end < space || end + 21 > bytes.length) throw new Error(`tree ${oid} is damaged`);
    const mode = Number.parseInt(text.slice(at, space), 8);
    entries.push({
      name: decodedName(text.slice(space + 1, end)),
      mode: [Mode.tree, Mode.link, Mode.submodule].includes(mode) ? mode : fileMode(mode),
      oid: hex.slice(2 * end + 2, 2 * end + 42),
    });
    at = end + 21;
  }
  return entries;
}

/** The files of a commit, or none for `undefined`. Refuses a tree that could not be checked out safely. */
export async function snapshotOf(repo: Repository, commit: string | undefined): Promise<Snapshot> {
  return snapshotOfTree(repo, commit && (await readCommit(repo, commit)).tree);
}

/** The same for a tree. Directories for which `skips` holds, given their path and a slash, are not read. */
export async function snapshotOfTree(
  repo: Repository,
  top: string | undefined,
  skips?: (prefix: string, oid: string) => boolean,
): Promise<Snapshot> {
  const snapshot = new Map<string, Entry>();
  const seen = new Set<string>();
  let level = top ? [{ prefix: "", oid: top }] : [];
  while (level.length > 0) {
    const next: typeof level = [];
    await inBatches(level, async (tree) => {
      if (skips?.(tree.prefix, tree.oid)) return;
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

/** A tree object that has been worked out, and not yet stored. */
export interface BuiltTree {
  /** `""`, or its path and a slash. */
  prefix: string;
  oid: string;
  content: Buffer;
  /** At every depth. */
  fileCount: number;
  subtreeCount: number;
}

/** The trees of a snapshot. Each comes after those that it holds, so the top one is last. */
export function buildTrees(snapshot: Snapshot): BuiltTree[] {
  const start = (prefix: string) => ({
    prefix,
    text: "",
    oids: "",
    ends: [] as number[],
    files: 0,
    trees: 0,
  });
  const built: BuiltTree[] = [];
  const outer: ReturnType<typeof start>[] = [];
  let open = start("");
  const append = (mode: number, name: string, oid: string) => {
    open.text += `${mode.toString(8)} ${asBytes(name)}\0${OID_ROOM}`;
    open.oids += oid;
    open.ends.push(open.text.length);
  };
  const close = () => {
    const { prefix, text, ends, files, trees } = open;
    const header = `tree ${text.length}\0`;
    const framed = Buffer.from(header + text, "latin1");
    const oids = Buffer.from(open.oids, "hex");
    for (let from = 0, entry = 0; entry < ends.length; entry++) {
      const end = header.length + (ends[entry] as number);
      for (let to = end - OID_ROOM.length; to < end; ) framed[to++] = oids[from++] as number;
    }
    const oid = sha1(framed).toString("hex");
    built.push({
      prefix,
      oid,
      content: framed.subarray(header.length),
      fileCount: files,
      subtreeCount: trees,
    });
    const parent = outer.pop();
    if (!parent) return;
    open = parent;
    append(Mode.tree, prefix.slice(open.prefix.length, -1), oid);
    open.files += files;
    open.trees++;
  };
  // The order of whole paths is also the order within each tree.
  for (const path of sorted(snapshot.keys())) {
    const { mode, oid, isIntended } = snapshot.get(path) as Entry;
    if (isIntended) continue;
    while (!path.startsWith(open.prefix)) close();
    for (
      let slash = path.indexOf("/", open.prefix.length);
      slash >= 0;
      slash = path.indexOf("/", slash + 1)
    ) {
      const parent = path.slice(0, slash);
      if (snapshot.has(parent)) throw new Error(`'${parent}' is both a file and a directory`);
      outer.push(open);
      open = start(`${parent}/`);
    }
    append(mode, path.slice(open.prefix.length), oid);
    open.files++;
  }
  for (let left = outer.length; left >= 0; left--) close();
  return built;
}

/** Stores the trees of a snapshot, and gives the oid of the top one. */
export async function writeSnapshot(repo: Repository, snapshot: Snapshot): Promise<string> {
  const oids = await inBatches(buildTrees(snapshot), ({ content }) => writeObject(repo, "tree", content));
  return oids.at(-1) as string;
}
