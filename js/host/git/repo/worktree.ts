import { posix } from "node:path";
import type { Stat } from "../../workspace/fs/types.js";
import { type Index, type IndexEntry, matchesStamp, readIndex } from "./index-file.js";
import { blobOid, writeObject } from "./objects.js";
import { inBatches, remembered } from "./pace.js";
import type { Repository } from "./repository.js";
import { fileMode, Mode } from "./trees.js";

/** The working tree and its index. It remembers what it saw, so open it again after changing files. */
export class Worktree {
  readonly repo: Repository;
  readonly index: Index;
  readonly #stats = new Map<string, Promise<Stat | undefined>>();

  private constructor(repo: Repository, index: Index) {
    this.repo = repo;
    this.index = index;
  }

  static async open(repo: Repository): Promise<Worktree> {
    if (repo.isBare) throw new Error("a bare repository has no working tree");
    return new Worktree(repo, await readIndex(repo));
  }

  absolute(path: string): string {
    return posix.join(this.repo.dir, path);
  }

  /** What is at `path`. To git, nothing lies beyond a symbolic link. */
  stat(path: string): Promise<Stat | undefined> {
    return remembered(this.#stats, path, async () => {
      const parent = posix.dirname(path);
      if (parent !== "." && !(await this.stat(parent))?.isDirectory) return undefined;
      return this.repo.files.lstat(this.absolute(path));
    });
  }

  /** What git would store for a file or link. */
  async content(path: string): Promise<Buffer> {
    const { files } = this.repo;
    if ((await this.stat(path))?.isSymbolicLink)
      return Buffer.from(await files.readlink(this.absolute(path)));
    const content = await files.read(this.absolute(path));
    if (!content) throw new Error(`'${path}' vanished while it was being read`);
    return content;
  }

  /** The entries that `paths` would have if they were staged. Only files that look changed are read. */
  look(paths: Iterable<string>): Promise<Index> {
    return this.#entries(paths, blobOid);
  }

  /** As `look`, and stores the contents. */
  async store(paths: Iterable<string>): Promise<Index> {
    const started = await this.repo.files.clock(this.repo.gitdir);
    const entries = await this.#entries(paths, (content) => writeObject(this.repo, "blob", content));
    // Such a file can change after it was read, and still keep its time.
    for (const entry of entries.values())
      if (entry.stamp && entry.stamp.mtime >= started) entry.stamp = undefined;
    return entries;
  }

  async #entries(paths: Iterable<string>, hash: (content: Buffer) => Promise<string>): Promise<Index> {
    const entries: Index = new Map();
    await inBatches(paths, async (path) => {
      const entry = await this.#entry(path, hash);
      if (entry) entries.set(path, entry);
    });
    return entries;
  }

  async #entry(path: string, hash: (content: Buffer) => Promise<string>): Promise<IndexEntry | undefined> {
    const staged = this.index.get(path);
    const stat = await this.stat(path);
    if (!stat) return staged?.isSkipped ? staged : undefined;
    if (stat.isDirectory) return staged?.mode === Mode.submodule ? staged : undefined;
    const mode = stat.isSymbolicLink ? Mode.link : fileMode(stat.mode);
    const oid = staged && matchesStamp(staged, stat) ? staged.oid : await hash(await this.content(path));
    return { oid, mode, stamp: stat };
  }
}
