// Calls are synchronous: on many small files, that is several times faster than the thread pool.

import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Content, type Entry, SMALL_FILE_BYTES, type Tree } from "./tree.js";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
const STORAGE_SUFFIXES = ["", "-wal", "-lock", "-shm", "-journal", "-sock"];
const OWNER_ALL = 0o700;
const SET_ID_BITS = 0o6000;

/** This machine's files. The paths that it is given must have no links among their parents. */
export class HostTree implements Tree {
  readonly #storagePaths: string[];
  readonly #storageIds: string[];

  /** `storage` is the open workspace's file. Merely reading it here would drop SQLite's locks. */
  constructor(storage: string | undefined) {
    const real = storage && fs.realpathSync(storage);
    this.#storagePaths = real ? STORAGE_SUFFIXES.map((suffix) => real + suffix) : [];
    this.#storageIds = this.#storagePaths.flatMap((path) => lstat(path) ?? []).map(idOf);
  }

  async names(directory: string): Promise<Buffer[]> {
    return fs.readdirSync(directory, "buffer").sort(Buffer.compare);
  }

  async describe(path: string): Promise<Entry | undefined> {
    return this.describeNow(path);
  }

  /** `realPath` is the entry's own path, where `path` reaches it through a descriptor. */
  describeNow(path: string, realPath = path): Entry | undefined {
    const stats = lstat(path);
    const isStorage =
      this.#storagePaths.includes(realPath) || (stats && this.#storageIds.includes(idOf(stats)));
    if (isStorage) return { kind: "storage", mode: 0, size: 0 };
    if (!stats) return undefined;
    return {
      kind: kindOf(stats),
      mode: Number(stats.mode) & 0o7777,
      size: Number(stats.size),
      stamp: `${stats.ino}:${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}`,
      changedAt: Number(stats.ctimeMs),
    };
  }

  async readFile(path: string, { size }: Entry): Promise<Content> {
    if (size > SMALL_FILE_BYTES)
      return fs.createReadStream(path, { fd: openToRead(path), highWaterMark: SMALL_FILE_BYTES });
    const file = openToRead(path);
    try {
      return fs.readFileSync(file);
    } finally {
      fs.closeSync(file);
    }
  }

  async readLink(path: string): Promise<Buffer> {
    return fs.readlinkSync(path, "buffer");
  }

  writeFile(path: string, content: Content, mode: number, old: Entry | undefined): Promise<void> {
    return replace(path, old, async (fresh) => {
      // "x" refuses whatever is there, a link included.
      const file = fs.openSync(fresh, "wx", 0o600);
      try {
        for await (const piece of content instanceof Uint8Array ? [content] : content) {
          fs.writeFileSync(file, piece);
        }
        // A guest may have chosen the mode, and must not get a program that runs as this user.
        fs.fchmodSync(file, mode & ~SET_ID_BITS);
      } catch (error) {
        fs.unlinkSync(fresh);
        throw error;
      } finally {
        fs.closeSync(file);
      }
    });
  }

  writeLink(path: string, target: string, old: Entry | undefined): Promise<void> {
    return replace(path, old, async (fresh) => fs.symlinkSync(target, fresh));
  }

  async openDirectory(path: string, old: Entry | undefined): Promise<void> {
    if (!old) fs.mkdirSync(path, OWNER_ALL);
    else if ((old.mode & OWNER_ALL) !== OWNER_ALL) fs.chmodSync(path, old.mode | OWNER_ALL);
  }

  async setMode(directory: string, mode: number): Promise<void> {
    fs.chmodSync(directory, mode);
  }
}

/** Makes the parents of `path`, and resolves the links among them. */
export function withRealParents(path: string): string {
  fs.mkdirSync(dirname(path), { recursive: true });
  return join(fs.realpathSync.native(dirname(path)), basename(path));
}

export const temporaryName = () => `.workcell-${randomUUID()}`;
export const isTemporaryName = (name: string) => /^\.workcell-[\da-f-]{36}$/.test(name);

/** A rename never writes through a link, hard or symbolic, and a failure before it keeps the old entry. */
async function replace(path: string, old: Entry | undefined, create: (fresh: string) => Promise<void>) {
  if (!old) return await create(path);
  const fresh = join(dirname(path), temporaryName());
  await create(fresh);
  try {
    fs.renameSync(fresh, path);
  } catch (error) {
    fs.unlinkSync(fresh);
    throw error;
  }
}

/** The flags matter if the file has become a link or a pipe since it was described. */
function openToRead(path: string): number {
  return fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
}

function lstat(path: string): fs.BigIntStats | undefined {
  return fs.lstatSync(path, { bigint: true, throwIfNoEntry: false });
}

function idOf({ dev, ino }: fs.BigIntStats): string {
  return `${dev}:${ino}`;
}

function kindOf(stats: fs.BigIntStats): Entry["kind"] {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  return stats.isSymbolicLink() ? "link" : "special";
}
