// What `stat` and `readdir` give.

import { define } from "../../core/index.js";
import { constants } from "./constants.js";

const { S_IFMT, S_IFREG, S_IFDIR, S_IFLNK, S_IFCHR, S_IFBLK, S_IFIFO, S_IFSOCK } = constants;

export const FORMATS = { file: S_IFREG, dir: S_IFDIR, symlink: S_IFLNK, device: S_IFCHR, pipe: S_IFIFO };

export type Kind = keyof typeof FORMATS;

/** The user and group that own every file, as `os.userInfo()` has them. */
export const OWNER = 1000;

const BLOCK_BYTES = 4096;
const format = Symbol("type");

abstract class Entry {
  declare readonly mode?: number | bigint;
  declare readonly [format]?: number;

  isFile(): boolean {
    return formatOf(this) === S_IFREG;
  }
  isDirectory(): boolean {
    return formatOf(this) === S_IFDIR;
  }
  isSymbolicLink(): boolean {
    return formatOf(this) === S_IFLNK;
  }
  isCharacterDevice(): boolean {
    return formatOf(this) === S_IFCHR;
  }
  isBlockDevice(): boolean {
    return formatOf(this) === S_IFBLK;
  }
  isFIFO(): boolean {
    return formatOf(this) === S_IFIFO;
  }
  isSocket(): boolean {
    return formatOf(this) === S_IFSOCK;
  }
}

const formatOf = (entry: Entry) => entry[format] ?? Number(entry.mode) & S_IFMT;

export class Dirent extends Entry {
  name: string | Uint8Array;
  parentPath: string;
  path: string;

  constructor(name: string | Uint8Array, kind: Kind, parentPath: string) {
    super();
    this.name = name;
    this.parentPath = parentPath;
    this.path = parentPath;
    define(this, format, FORMATS[kind]);
  }
}

export class Stats extends Entry {
  declare ino: number;
  declare mode: number;
  declare atimeMs: number;
  declare mtimeMs: number;
}

class BigIntStats extends Entry {}

const TIMES = ["atime", "mtime", "ctime", "birthtime"];

// Each date is made when it is first read.
for (const name of TIMES) {
  const accessor = {
    get(this: Record<string, unknown>): unknown {
      define(this, name, new Date(Number(this[`${name}Ms`])));
      return this[name];
    },
    set(this: object, date: unknown): void {
      define(this, name, date);
    },
    enumerable: true,
    configurable: true,
  };
  for (const Class of [Stats, BigIntStats]) Object.defineProperty(Class.prototype, name, accessor);
}

/** The workspace stores one time for each entry. These are the others that this guest has set, by inode. */
export const accessTimes = new Map<number, number>();

export type StatRow = [
  name: string,
  kind: Kind,
  inode: number,
  mode: number,
  mtime: number,
  size: number,
  isUnlinked?: boolean,
];

export function toStats([, kind, ino, mode, mtimeMs, length, isUnlinked]: StatRow, isBig: unknown): Stats {
  const size = kind === "dir" ? BLOCK_BYTES : length;
  const links = kind === "dir" ? 2 : 1;
  const fields = {
    dev: kind === "device" || kind === "pipe" ? 2 : 1,
    mode: FORMATS[kind] | mode,
    nlink: isUnlinked ? 0 : links,
    uid: OWNER,
    gid: OWNER,
    rdev: 0,
    blksize: BLOCK_BYTES,
    ino,
    size,
    blocks: kind === "symlink" ? 0 : Math.ceil(size / BLOCK_BYTES) * (BLOCK_BYTES / 512),
    atimeMs: accessTimes.get(ino) ?? mtimeMs,
    mtimeMs,
    ctimeMs: mtimeMs,
    birthtimeMs: mtimeMs,
  };
  if (!isBig) return Object.assign(new Stats(), fields);
  const big = Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, BigInt(value)]));
  for (const name of TIMES) big[`${name}Ns`] = (big[`${name}Ms`] as bigint) * 1_000_000n;
  return Object.assign(new BigIntStats(), big) as unknown as Stats;
}
