import { posix } from "node:path";
import { codeOf, ignoring } from "../../base/errors.js";
import type { Dirent, Stat, WorkspaceFs, WorkspaceFsError } from "../../workspace/fs/types.js";
import { boundedFs } from "../../workspace/storage.js";
import { GitError } from "../errors.js";
import { type Allowance, gather } from "./allowance.js";
import { remembered } from "./pace.js";

const ifMissing = ignoring("ENOENT", "ENOTDIR");

/** The file tree as one call sees it. It notes how to undo each change, so that a failure leaves none. */
export class Files {
  /** Only a call for a guest has one. */
  readonly allowance: Allowance | undefined;
  /** Where the search for a repository ends. */
  readonly root: string;
  readonly #fs: WorkspaceFs;
  /** For what adds to the tree. The quota must never stop the undoing of a change. */
  readonly #bounded: WorkspaceFs;
  readonly #directories = new Map<string, Promise<void>>();
  readonly #undo: (() => Promise<unknown>)[] = [];

  constructor(fs: WorkspaceFs, root: string, allowance: Allowance | undefined) {
    this.allowance = allowance;
    this.root = root;
    this.#fs = fs;
    this.#bounded = boundedFs(fs);
  }

  lstat(path: string): Promise<Stat | undefined> {
    return this.#use(this.#fs.lstat(path)).catch(ifMissing);
  }

  stat(path: string): Promise<Stat | undefined> {
    return this.#use(this.#fs.stat(path)).catch(ifMissing);
  }

  async list(path: string): Promise<Dirent[]> {
    return (await this.#use(this.#fs.readdir(path)).catch(ifMissing)) ?? [];
  }

  readlink(path: string): Promise<string> {
    return this.#use(this.#fs.readlink(path));
  }

  async read(path: string): Promise<Buffer | undefined> {
    const opening = this.#use(this.#fs.readFile(path));
    const stream = await opening.catch(ignoring("ENOENT", "ENOTDIR", "EISDIR"));
    return stream && gather(stream, this.allowance);
  }

  async readText(path: string): Promise<string> {
    return (await this.read(path))?.toString() ?? "";
  }

  /** Creates or replaces a file, and the directories that lead to it. */
  async write(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
    if (await this.create(path, content, mode)) return;
    const restore = await this.#restorer(path);
    await this.#use(this.#bounded.writeFile(path, content, { mode }));
    if (restore) this.#undo.push(restore);
  }

  /** As `write`, but leaves what is already there, and then gives `false`. */
  async create(path: string, content: string | Uint8Array, mode?: number): Promise<boolean> {
    await this.mkdir(posix.dirname(path));
    try {
      // An exclusive write follows no final link.
      await this.#use(this.#bounded.writeFile(path, content, { mode, exclusive: true }));
    } catch (error) {
      if (codeOf(error) === "EEXIST") return false;
      throw error;
    }
    this.#undo.push(() => this.#unlink(path));
    return true;
  }

  async symlink(target: string, path: string): Promise<void> {
    await this.mkdir(posix.dirname(path));
    await this.#use(this.#bounded.symlink(target, path));
    this.#undo.push(() => this.#unlink(path));
  }

  /** Makes sure of a directory and its parents. */
  mkdir(path: string): Promise<void> {
    return remembered(this.#directories, path, async () => {
      if (await this.stat(path)) return;
      if (path !== this.root) await this.mkdir(posix.dirname(path));
      await this.#use(this.#bounded.mkdir(path, { recursive: true }));
      this.#undo.push(() => this.#unlink(path));
    });
  }

  /** Removes a file, a link or an empty directory, if there is one. */
  async remove(path: string): Promise<void> {
    const restore = await this.#restorer(path);
    if (!restore) return;
    await this.#unlink(path);
    this.#directories.delete(path);
    this.#undo.push(restore);
  }

  /** Removes `path` if it is an empty directory. */
  async prune(path: string): Promise<void> {
    if ((await this.lstat(path))?.isDirectory) await this.remove(path).catch(ignoring("ENOTEMPTY"));
  }

  /** The tree's own time, which the `now` option may set. Only a write can tell it. */
  async clock(directory: string): Promise<number> {
    const path = posix.join(directory, "clock.tmp");
    await this.#use(this.#fs.writeFile(path, ""));
    const stat = await this.lstat(path);
    await this.#unlink(path);
    return stat?.mtime ?? 0;
  }

  /** Undoes every change. A step that fails, such as for a directory that others have filled, is passed over. */
  async rollBack(): Promise<void> {
    for (const step of this.#undo.splice(0).reverse()) await step().catch(() => {});
  }

  /** Puts a refusal of the view in git's words. */
  #use<Result>(call: Promise<Result>): Promise<Result> {
    return call.catch((error: WorkspaceFsError) => {
      if (error.code === "ERR_PATH_OUTSIDE_ROOT")
        throw new GitError("EPATHOUTSIDE", `a path leads outside ${this.root}`);
      if (error.code === "ERR_PATH_SYMLINK")
        throw new GitError("EPATHOUTSIDE", `'${error.path}' leads through a symbolic link`);
      if (error.code === "EDQUOT") throw new GitError(error.code, error.message);
      throw error;
    });
  }

  #unlink(path: string): Promise<void> {
    return this.#use(this.#fs.rm(path, { force: true }));
  }

  /** What would put `path` back as it is now. */
  async #restorer(path: string): Promise<(() => Promise<void>) | undefined> {
    const stat = await this.lstat(path);
    if (!stat) return undefined;
    const { mode } = stat;
    if (stat.isDirectory) return () => this.#use(this.#fs.mkdir(path, { mode }));
    if (stat.isSymbolicLink) {
      const target = await this.readlink(path);
      return () => this.#use(this.#fs.symlink(target, path));
    }
    const content = (await this.read(path)) ?? "";
    return () => this.#use(this.#fs.writeFile(path, content, { mode }));
  }
}
