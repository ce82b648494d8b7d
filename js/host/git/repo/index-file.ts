import type { Stat } from "../../workspace/fs/types.js";
import { sha1 } from "../store/codecs.js";
import { hasObject } from "./objects.js";
import {
  allParentsOf,
  asBytes,
  decodedName,
  isPlainPath,
  isSafePath,
  parentOf,
  parentsOf,
  sorted,
} from "./paths.js";
import type { Repository } from "./repository.js";
import { buildTrees, type Entry, Mode } from "./trees.js";

/** How a file looked when it was known to have the entry's content. */
export type Stamp = Pick<Stat, "mtime" | "size" | "inode">;

export interface IndexEntry extends Entry {
  stamp?: Stamp;
  /** Left out of the working tree on purpose: git's skip-worktree bit. */
  isSkipped?: boolean;
  /** The file is taken to be unchanged, without a look: git's assume-unchanged bit. */
  isAssumed?: boolean;
}

/** Stages 1 to 3 of an unmerged path. */
export type Conflict = [base: Entry | undefined, ours: Entry | undefined, theirs: Entry | undefined];

/** The merged entries by path. An unmerged path is in `conflicts` instead. */
export class Index extends Map<string, IndexEntry> {
  readonly conflicts = new Map<string, Conflict>();
  /** The tree that the entries made when they were read, if the file said. */
  treeAsRead: string | undefined;

  /** Every tracked path, merged or not. */
  paths(): string[] {
    return [...this.keys(), ...this.conflicts.keys()];
  }

  /** The top, which is `""`, and each directory with a tracked path below it. */
  directories(): Set<string> {
    return new Set(["", ...allParentsOf(this.paths())]);
  }

  tracks(path: string): boolean {
    return this.has(path) || this.conflicts.has(path);
  }

  /** What a commit would hold: the entries without those of `add -N`. */
  staged(): Map<string, IndexEntry> {
    return new Map([...this].filter(([, entry]) => !entry.isIntended));
  }
}

/** Where the fields of an entry start. */
const At = { seconds: 8, nanoseconds: 12, inode: 20, mode: 24, size: 36, oid: 40, flags: 60, rest: 62 };
const Flag = { assumed: 0x8000, extended: 0x4000, stageShift: 12, nameLength: 0xfff };
const ExtraFlag = { skipped: 0x4000, intended: 0x2000 };
const HEADER_BYTES = 12;
const OID_BYTES = 20;
const MODES = [Mode.file, Mode.executable, Mode.link, Mode.submodule];
const REQUIRED_EXTENSIONS: Record<string, string> = { link: "a split index", sdir: "a sparse index" };

const paddedLength = (length: number) => (length + 8) & ~7;
const checksumOf = (bytes: Buffer) => sha1(bytes.subarray(0, -OID_BYTES)).toString("hex");
const damaged = () => new Error("the index is damaged");

export function matchesStamp({ stamp }: IndexEntry, stat: Stamp): boolean {
  return stamp?.mtime === stat.mtime && stamp.size === stat.size >>> 0 && stamp.inode === stat.inode >>> 0;
}

/** Sets or removes an entry, which resolves its conflict, and drops any file that stood where its directories go. */
export function stage(index: Index, path: string, entry: IndexEntry | undefined): void {
  index.conflicts.delete(path);
  if (!entry) return void index.delete(path);
  if (!index.has(path)) {
    for (const parent of parentsOf(path)) stage(index, parent, undefined);
  }
  index.set(path, entry);
}

/** Drops the entries below any of `paths` that is now a file. */
export function dropBelow(index: Index, paths: Iterable<string>): void {
  const files = new Set([...paths].filter((path) => index.has(path)));
  const verdicts = new Map<string, boolean>();
  for (const path of index.paths()) {
    const parent = parentOf(path);
    if (!verdicts.has(parent))
      verdicts.set(
        parent,
        parentsOf(path).some((each) => files.has(each)),
      );
    if (verdicts.get(parent)) stage(index, path, undefined);
  }
}

export function stageConflict(index: Index, path: string, conflict: Conflict): void {
  index.delete(path);
  index.conflicts.set(path, conflict);
}

export async function readIndex(repo: Repository): Promise<Index> {
  const file = repo.own("index");
  const [stat, bytes] = await Promise.all([repo.files.stat(file), repo.files.read(file)]);
  if (!stat || !bytes) return new Index();
  try {
    return decodeIndex(bytes, stat.mtime);
  } catch (error) {
    throw error instanceof RangeError ? damaged() : error;
  }
}

/** Spoils `bytes`: it gathers the oids at their start, to convert them all at once. */
function decodeIndex(bytes: Buffer, writtenAt: number): Index {
  // One conversion of the whole file costs far less than one for each entry.
  const text = bytes.toString("latin1");
  const checksum = bytes.toString("hex", bytes.length - OID_BYTES);
  // `index.skipHash` leaves zeros.
  if (!text.startsWith("DIRC") || (/[^0]/.test(checksum) && checksum !== checksumOf(bytes))) throw damaged();
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length - OID_BYTES);
  const version = view.getUint32(4);
  if (version < 2 || version > 4) throw new Error(`index version ${version} is not supported`);

  const index = new Index();
  const entries: IndexEntry[] = [];
  let at = HEADER_BYTES;
  let name = "";
  for (let left = view.getUint32(8); left > 0; left--) {
    const flags = view.getUint16(at + At.flags);
    const extra = flags & Flag.extended ? view.getUint16(at + At.rest) : 0;
    let nameStart = at + At.rest + (flags & Flag.extended ? 2 : 0);
    let kept = "";
    if (version === 4) {
      let dropped = view.getUint8(nameStart) & 0x7f;
      while (view.getUint8(nameStart++) & 0x80)
        dropped = (dropped + 1) * 0x80 + (view.getUint8(nameStart) & 0x7f);
      if (dropped > name.length) throw damaged();
      kept = name.slice(0, name.length - dropped);
    }
    const nameEnd = text.indexOf("\0", nameStart);
    if (nameEnd < 0) throw damaged();
    name = kept + text.slice(nameStart, nameEnd);
    const mode = view.getUint32(at + At.mode);
    if (name === "") throw new Error("a split index is not supported");
    if (mode === Mode.tree) throw new Error("a sparse index is not supported");
    const path = isPlainPath(name) ? name : checkedPath(name);
    if (!MODES.includes(mode) || extra & ~(ExtraFlag.skipped | ExtraFlag.intended)) throw damaged();

    const mtime =
      view.getUint32(at + At.seconds) * 1000 + Math.floor(view.getUint32(at + At.nanoseconds) / 1e6);
    // A file as new as the index may have changed again within that millisecond.
    const isTrusted = mtime > 0 && mtime < writtenAt;
    const entry: IndexEntry = {
      oid: "",
      mode,
      stamp: isTrusted
        ? { mtime, size: view.getUint32(at + At.size), inode: view.getUint32(at + At.inode) }
        : undefined,
    };
    bytes.copyWithin(entries.length * OID_BYTES, at + At.oid, at + At.flags);
    entries.push(entry);
    if (flags & Flag.assumed) entry.isAssumed = true;
    if (extra & ExtraFlag.skipped) entry.isSkipped = true;
    if (extra & ExtraFlag.intended) entry.isIntended = true;
    const stageNumber = (flags >> Flag.stageShift) & 3;
    if (stageNumber === 0) index.set(path, entry);
    else {
      const conflict = index.conflicts.get(path) ?? [undefined, undefined, undefined];
      conflict[stageNumber - 1] = entry;
      stageConflict(index, path, conflict);
    }
    at = version === 4 ? nameEnd + 1 : at + paddedLength(nameEnd - at);
  }
  const oids = bytes.toString("hex", 0, entries.length * OID_BYTES);
  entries.forEach((entry, row) => {
    entry.oid = oids.slice(2 * OID_BYTES * row, 2 * OID_BYTES * (row + 1));
  });

  for (; at < view.byteLength; at += 8 + view.getUint32(at + 4)) {
    const signature = text.slice(at, at + 4);
    // One that starts with a capital is optional, and is dropped when the index is written.
    if (!/^[A-Z]/.test(signature))
      throw new Error(
        `${REQUIRED_EXTENSIONS[signature] ?? `the index extension '${signature}'`} is not supported`,
      );
    if (signature === "TREE" && text.startsWith(`\0${index.size} `, at + 8)) {
      const start = text.indexOf("\n", at + 8) + 1;
      index.treeAsRead = bytes.toString("hex", start, start + OID_BYTES);
    }
  }
  return index;
}

function checkedPath(name: string): string {
  const path = decodedName(name);
  if (!isSafePath(path)) throw new Error(`the index holds the unsafe path '${path}'`);
  return path;
}

export async function writeIndex(repo: Repository, index: Index): Promise<void> {
  const lock = repo.own("index.lock");
  if (await repo.files.lstat(lock))
    throw new Error(`Unable to create '${lock}': File exists. If no other git is at work, remove it.`);
  const rows: { name: string; entry: IndexEntry; stageNumber: number }[] = [];
  for (const path of sorted(new Set(index.paths()))) {
    const [name, conflict] = [asBytes(path), index.conflicts.get(path)];
    if (!conflict) rows.push({ name, entry: index.get(path) as IndexEntry, stageNumber: 0 });
    conflict?.forEach((side, at) => {
      if (side) rows.push({ name, entry: { oid: side.oid, mode: side.mode }, stageNumber: at + 1 });
    });
  }

  // The names are laid out as text with room for the numbers, which are filled in afterwards.
  const blank = "\0".repeat(At.rest + 8);
  const starts: number[] = [];
  let text = "DIRC".padEnd(HEADER_BYTES, "\0");
  let oids = "";
  for (const { name, entry } of rows) {
    const fixed = At.rest + (extraFlags(entry) ? 2 : 0);
    starts.push(text.length);
    text += blank.slice(0, fixed) + name + blank.slice(0, 8 - ((fixed + name.length) & 7));
    oids += entry.oid;
  }
  const bytes = Buffer.from(text + (await cacheTree(repo, index)) + blank.slice(0, OID_BYTES), "latin1");
  const oidBytes = Buffer.from(oids, "hex");
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  view.setUint32(4, rows.some(({ entry }) => extraFlags(entry)) ? 3 : 2);
  view.setUint32(8, rows.length);
  rows.forEach(({ name, entry, stageNumber }, row) => {
    const at = starts[row] as number;
    const { stamp } = entry;
    if (stamp && stamp.mtime > 0) {
      view.setUint32(at + At.seconds, Math.floor(stamp.mtime / 1000));
      view.setUint32(at + At.nanoseconds, (stamp.mtime % 1000) * 1e6);
      view.setUint32(at + At.inode, stamp.inode);
      view.setUint32(at + At.size, stamp.size);
    }
    view.setUint32(at + At.mode, entry.mode);
    for (let byte = 0; byte < OID_BYTES; byte++)
      bytes[at + At.oid + byte] = oidBytes[row * OID_BYTES + byte] as number;
    const extra = extraFlags(entry);
    const flags =
      (entry.isAssumed ? Flag.assumed : 0) | (extra && Flag.extended) | (stageNumber << Flag.stageShift);
    view.setUint16(at + At.flags, flags | Math.min(name.length, Flag.nameLength));
    if (extra) view.setUint16(at + At.rest, extra);
  });
  bytes.write(checksumOf(bytes), bytes.length - OID_BYTES, "hex");
  await repo.files.write(repo.own("index"), bytes);
}

function extraFlags({ isSkipped, isIntended }: IndexEntry): number {
  return (isSkipped ? ExtraFlag.skipped : 0) | (isIntended ? ExtraFlag.intended : 0);
}

/** The extension that saves `status` from reading trees. It may name only trees that are stored. */
async function cacheTree(repo: Repository, index: Index): Promise<string> {
  if (index.conflicts.size > 0) return "";
  const trees = buildTrees(index).reverse();
  const [top] = trees;
  if (top?.fileCount !== index.size || !(await hasObject(repo, top.oid))) return "";
  const oids = Buffer.from(trees.map(({ oid }) => oid).join(""), "hex").toString("latin1");
  const body = trees
    .map(({ prefix, fileCount, subtreeCount }, at) => {
      const name = asBytes(prefix.split("/").at(-2) ?? "");
      return `${name}\0${fileCount} ${subtreeCount}\n${oids.slice(at * OID_BYTES, (at + 1) * OID_BYTES)}`;
    })
    .join("");
  const length = Buffer.alloc(4);
  length.writeUInt32BE(body.length);
  return `TREE${length.toString("latin1")}${body}`;
}
