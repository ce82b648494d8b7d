import type { Stat } from "../../workspace/fs/types.js";
import { sha1 } from "./objects.js";
import { isSafeName, parentsOf, sortedBy } from "./paths.js";
import type { Repository } from "./repository.js";
import type { Entry } from "./trees.js";

/** How a file looked when it was known to have the entry's content. */
export type Stamp = Pick<Stat, "mtime" | "size" | "inode">;

export interface IndexEntry extends Entry {
  stamp?: Stamp;
  /** Left out of the working tree on purpose: git's skip-worktree bit. */
  isSkipped?: boolean;
}

export type Index = Map<string, IndexEntry>;

/** Where the fields of an entry start. */
const At = { seconds: 8, nanoseconds: 12, inode: 20, mode: 24, size: 36, oid: 40, flags: 60, rest: 62 };
const HEADER_BYTES = 12;
const CHECKSUM_BYTES = 20;
const EXTENDED = 0x4000;
const STAGE = 0x3000;
const SKIP_WORKTREE = 0x4000;
const MAX_NAME_LENGTH = 0xfff;

const paddedLength = (length: number) => (length + 8) & ~7;

export function matchesStamp({ stamp }: IndexEntry, stat: Stat): boolean {
  return stamp?.mtime === stat.mtime && stamp.size === stat.size >>> 0 && stamp.inode === stat.inode >>> 0;
}

/** Sets or removes an entry, and drops any file that stood where its directories go. */
export function stage(index: Index, path: string, entry: IndexEntry | undefined): void {
  if (!entry) return void index.delete(path);
  for (const parent of parentsOf(path)) index.delete(parent);
  index.set(path, entry);
}

export async function readIndex(repo: Repository): Promise<Index> {
  const index: Index = new Map();
  const file = repo.own("index");
  const [stat, bytes] = await Promise.all([repo.files.stat(file), repo.files.read(file)]);
  if (!stat || !bytes) return index;
  const checksum = bytes.subarray(-CHECKSUM_BYTES).toString("hex");
  if (checksum !== (await sha1(bytes.subarray(0, -CHECKSUM_BYTES)))) throw new Error("the index is damaged");
  const version = bytes.readUInt32BE(4);
  if (version !== 2 && version !== 3) throw new Error(`index version ${version} is not supported`);

  for (let left = bytes.readUInt32BE(8), start = HEADER_BYTES; left > 0; left--) {
    const field = (offset: number) => bytes.readUInt32BE(start + offset);
    const flags = bytes.readUInt16BE(start + At.flags);
    const extraFlags = flags & EXTENDED ? bytes.readUInt16BE(start + At.rest) : 0;
    const nameStart = start + At.rest + (flags & EXTENDED ? 2 : 0);
    const nameEnd = bytes.indexOf(0, nameStart);
    const path = bytes.toString("utf8", nameStart, nameEnd);
    if (!path.split("/").every(isSafeName)) throw new Error(`the index holds the unsafe path '${path}'`);
    if (flags & STAGE) throw new Error(`the index holds an unresolved conflict in '${path}'`);
    const mtime = field(At.seconds) * 1000 + Math.floor(field(At.nanoseconds) / 1e6);
    // A file as new as the index may have changed again within that millisecond.
    const isTrusted = mtime > 0 && mtime < stat.mtime;
    index.set(path, {
      oid: bytes.toString("hex", start + At.oid, start + At.flags),
      mode: field(At.mode),
      stamp: isTrusted ? { mtime, size: field(At.size), inode: field(At.inode) } : undefined,
      isSkipped: (extraFlags & SKIP_WORKTREE) !== 0,
    });
    start += paddedLength(nameEnd - start);
  }
  return index;
}

export async function writeIndex(repo: Repository, index: Index): Promise<void> {
  const header = Buffer.alloc(HEADER_BYTES, "DIRC");
  header.writeUInt32BE([...index.values()].some((entry) => entry.isSkipped) ? 3 : 2, 4);
  header.writeUInt32BE(index.size, 8);
  const entries = sortedBy(index, ([path]) => path).map(([path, entry]) => encodeEntry(path, entry));
  const body = Buffer.concat([header, ...entries]);
  await repo.files.write(repo.own("index"), Buffer.concat([body, Buffer.from(await sha1(body), "hex")]));
}

function encodeEntry(path: string, { oid, mode, stamp, isSkipped }: IndexEntry): Buffer {
  const nameLength = Buffer.byteLength(path);
  const nameStart = At.rest + (isSkipped ? 2 : 0);
  const bytes = Buffer.allocUnsafe(paddedLength(nameStart + nameLength)).fill(0);
  if (stamp && stamp.mtime > 0) {
    bytes.writeUInt32BE(Math.floor(stamp.mtime / 1000) >>> 0, At.seconds);
    bytes.writeUInt32BE((stamp.mtime % 1000) * 1e6, At.nanoseconds);
    bytes.writeUInt32BE(stamp.inode >>> 0, At.inode);
    bytes.writeUInt32BE(stamp.size >>> 0, At.size);
  }
  bytes.writeUInt32BE(mode, At.mode);
  bytes.write(oid, At.oid, "hex");
  bytes.writeUInt16BE(Math.min(nameLength, MAX_NAME_LENGTH) | (isSkipped ? EXTENDED : 0), At.flags);
  if (isSkipped) bytes.writeUInt16BE(SKIP_WORKTREE, At.rest);
  bytes.write(path, nameStart);
  return bytes;
}
