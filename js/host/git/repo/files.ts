import { posix } from "node:path";
import { asBuffer } from "../../base/bytes.js";
import { ignoring } from "../../base/errors.js";
import { remembered } from "../../base/remembered.js";
import type { Stat, WorkspaceFsError } from "../../workspace/fs/types.js";
import { GitError } from "../errors.js";

/** One of the gate's file calls, as `native/gate/src/files` has them. */
export type FileCall = <Answer>(name: string, args: unknown[]) => Promise<Answer>;

type StatFields = [name: string, kind: string, inode: number, mode: number, mtime: number, size: number];
const STAT_FIELDS = 6;

/** A transaction holds up the workspace's other calls. */
const [BATCH_FILES, BATCH_BYTES] = [64, 1 << 20];

interface Creation {
  file: [path: string, content: string | Uint8Array, mode: number | undefined];
  resolve(isMade: boolean): void;
  reject(error: unknown): void;
}

const ifMissing = ignoring("ENOENT", "ENOTDIR");
const ifNoFile = ignoring("ENOENT", "ENOTDIR", "EISDIR");

function statAt(fields: unknown[], at: number): Stat {
  const kind = fields[at + 1];
  return {
    name: fields[at] as string,
    inode: fields[at + 2] as number,
    mode: fields[at + 3] as number,
    mtime: fields[at + 4] as number,
    size: fields[at + 5] as number,
    isFile: kind === "file",
    isDirectory: kind === "dir",
    isSymbolicLink: kind === "symlink",
  };
}

const asStat = (fields: StatFields) => statAt(fields, 0);

/** The file tree as one call sees it. Nobody else sees its changes until the call has succeeded. */
export class Files {
  /** Where the search for a repository ends. */
  readonly root: string;
  readonly #gate: FileCall;
  readonly #creations: Creation[] = [];
  readonly #directories = new Map<string, Promise<void>>();

  constructor(gate: FileCall, root: string) {
    this.root = root;
    this.#gate = gate;
  }

  lstat(path: string): Promise<Stat | undefined> {
    return this.#call<StatFields>("lstat", path).then(asStat, ifMissing);
  }

  stat(path: string): Promise<Stat | undefined> {
    return this.#call<StatFields>("stat", path).then(asStat, ifMissing);
  }

  /** What `lstat` gives for each entry. */
  async list(path: string): Promise<Stat[]> {
    const fields = (await this.#call<unknown[]>("stats", path).catch(ifMissing)) ?? [];
    const stats: Stat[] = [];
    for (let at = 0; at < fields.length; at += STAT_FIELDS) stats.push(statAt(fields, at));
    return stats;
  }

  readlink(path: string): Promise<string> {
    return this.#call("readlink", path);
  }

  read(path: string): Promise<Buffer | undefined> {
    return this.#call<Uint8Array>("readFile", path, false).then(asBuffer, ifNoFile);
  }

  async readText(path: string): Promise<string> {
    return (await this.#call<string>("readFile", path, true).catch(ifNoFile)) ?? "";
  }

  /** Shorter where the file ends. */
  async readRange(path: string, start: number, length: number): Promise<Buffer> {
    const descriptor = await this.#call<number>("open", path, 0);
    const [bytes] = await Promise.all([
      this.#call<Uint8Array>("read", descriptor, length, start),
      this.#call("close", descriptor),
    ]);
    return asBuffer(bytes);
  }

  /** Creates or replaces a file, and the directories that lead to it. */
  async write(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
    await this.mkdir(posix.dirname(path));
    await this.#call("writeFile", path, content, mode, false);
    if (mode !== undefined) await this.#call("chmod", path, mode);
  }

  /** As `write`, but leaves what is already there, and then gives `false`. */
  async create(path: string, content: string | Uint8Array, mode?: number): Promise<boolean> {
    await this.mkdir(posix.dirname(path));
    return await new Promise((resolve, reject) => {
      if (this.#creations.push({ file: [path, content, mode], resolve, reject }) === 1)
        void this.#createAll();
    });
  }

  /** Files that are asked for while others are being made share the next transaction. */
  async #createAll(): Promise<void> {
    while (this.#creations.length > 0) {
      let bytes = 0;
      const fits = ({ file }: Creation, index: number) => {
        bytes += file[1].length;
        return index === 0 || bytes <= BATCH_BYTES;
      };
      const batch = this.#creations.slice(0, BATCH_FILES).filter(fits);
      try {
        const made = await this.#call<boolean[]>("createFiles", ...batch.map(({ file }) => file));
        for (const [index, { resolve }] of batch.entries()) resolve(made[index] as boolean);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
      this.#creations.splice(0, batch.length);
    }
  }

  async append(path: string, content: string | Uint8Array): Promise<void> {
    await this.mkdir(posix.dirname(path));
    await this.#call("appendFile", path, content, undefined);
  }

  async rename(from: string, to: string): Promise<void> {
    await this.mkdir(posix.dirname(to));
    await this.#call("rename", from, to);
    this.#directories.clear();
  }

  async symlink(target: string, path: string): Promise<void> {
    await this.mkdir(posix.dirname(path));
    await this.#call("symlink", path, target);
  }

  /** Makes sure of a directory and its parents. */
  mkdir(path: string): Promise<void> {
    return remembered(this.#directories, path, async () => {
      if (await this.stat(path)) return;
      if (path !== this.root) await this.mkdir(posix.dirname(path));
      await this.#call("mkdir", path, false, undefined);
    });
  }

  /** Removes a file, a link or an empty directory, if there is one. */
  async remove(path: string): Promise<void> {
    await this.#call("rm", path, false, true).catch(ifMissing);
    this.#directories.delete(path);
  }

  /** Removes a directory with all that it holds, or a file. */
  async removeAll(path: string): Promise<void> {
    await this.#call("rm", path, true, true);
    this.#directories.clear();
  }

  /** Removes `path` if it is an empty directory. */
  async prune(path: string): Promise<void> {
    if ((await this.lstat(path))?.isDirectory) await this.remove(path).catch(ignoring("ENOTEMPTY"));
  }

  /** The tree's own time, which the `now` option may set. Only a write can tell it. */
  async clock(directory: string): Promise<number> {
    const path = posix.join(directory, "clock.tmp");
    await this.write(path, "");
    const stat = await this.lstat(path);
    await this.remove(path);
    return stat?.mtime ?? 0;
  }

  /** Puts a refusal of the view in git's words. */
  #call<Answer>(name: string, ...args: unknown[]): Promise<Answer> {
    return this.#gate<Answer>(name, args).catch((error: WorkspaceFsError) => {
      if (error.code === "ERR_PATH_OUTSIDE_ROOT")
        throw new GitError("EPATHOUTSIDE", `a path leads outside ${this.root}`);
      if (error.code === "ERR_PATH_SYMLINK")
        throw new GitError("EPATHOUTSIDE", `'${error.path}' leads through a symbolic link`);
      if (error.code === "EDQUOT") throw new GitError(error.code, error.message);
      throw error;
    });
  }
}
