// Applies patches to the working tree, the index or both. All are checked before anything is written.
import { posix } from "node:path";
import type { Files } from "../repo/files.js";
import { type IndexEntry, stage, writeIndex } from "../repo/index-file.js";
import { blobOid, hasObject, readAs, writeObject } from "../repo/objects.js";
import type { FilePatch } from "../repo/patch-file.js";
import { applyHunks, type Matching } from "../repo/patch-hunks.js";
import { isSafePath, parentsOf, sorted } from "../repo/paths.js";
import { fileMode, isSame, Mode } from "../repo/trees.js";
import type { Worktree } from "../repo/worktree.js";
import { applyDelta } from "../store/format.js";

export interface Target {
  files: Files;
  dir: string;
  /** Unset outside a repository. */
  tree: Worktree | undefined;
  /** The same, when the index is patched. */
  indexed: Worktree | undefined;
  changesFiles: boolean;
}

interface Version {
  content: Buffer;
  mode: number;
}

/** A patch that is well formed, and does not fit what is there. */
export class Misfit extends Error {}

const normalMode = (mode: number) => (mode === Mode.link ? mode : fileMode(mode));

export class Application {
  readonly #target: Target;
  readonly #matching: Matching;
  /** What the patches so far leave at each path. */
  readonly #results = new Map<string, Version | undefined>();
  /** The paths that some patch empties, which another may fill. */
  readonly #vacated = new Set<string>();
  readonly #newLinks = new Set<string>();

  constructor(target: Target, patches: readonly FilePatch[], matching: Matching) {
    this.#target = target;
    this.#matching = matching;
    for (const { old, new: next, move } of patches) {
      for (const { path, mode } of [old, next]) {
        if (path !== undefined && !isSafePath(path)) throw new Error(`invalid path '${path}'`);
        if (mode === Mode.submodule) throw new Error(`a patch to the submodule '${path}' is not supported`);
      }
      if (old.path && (!next.path || move === "rename")) this.#vacated.add(old.path);
      if (next.path && (next.mode ?? old.mode) === Mode.link) this.#newLinks.add(next.path);
    }
  }

  /** Works out one patch's result, or throws `Misfit`. */
  async add(patch: FilePatch): Promise<void> {
    const { old, new: next, move } = patch;
    const name = (old.path ?? next.path) as string;
    // Every rename and copy starts from the files as they were, so that two can swap.
    const isPatched = !move && this.#results.has(name);
    const before = old.path && (isPatched ? this.#results.get(name) : await this.#read(name, patch));
    const mayCreate =
      patch.isPlain && patch.hunks.length === 1 && patch.hunks[0]?.lines.every((line) => line[0] === "+");
    if (old.path && !before && (isPatched || !mayCreate)) {
      if (isPatched) throw new Misfit(`path ${name} has been renamed/deleted`);
      throw new Misfit(
        `${name}: ${this.#target.indexed ? "does not exist in index" : "No such file or directory"}`,
      );
    }
    const mode = normalMode(next.mode ?? (before ? before.mode : Mode.file));
    if (
      before &&
      [old.mode ?? mode, mode].some((each) => (each === Mode.link) !== (before.mode === Mode.link))
    )
      throw new Misfit(`${name}: wrong type`);
    if (next.path && (!before || move)) await this.#checkVacant(next.path);
    if (next.path) await this.#checkWayTo(next.path);

    const source = before ? before.content : Buffer.alloc(0);
    const content = patch.isBinary
      ? await this.#binary(name, source, patch)
      : this.#text(name, source, patch);
    if (!next.path && content.length > 0) throw new Misfit(`${name}: removal patch leaves file contents`);
    const isGone = !next.path || (move === "rename" && !this.#results.has(name));
    if (isGone) this.#results.set(name, undefined);
    if (next.path) this.#results.set(next.path, { content, mode });
  }

  async write(): Promise<void> {
    const { files, dir, tree, indexed, changesFiles } = this.#target;
    if (changesFiles) {
      // What is in a directory goes before the directory.
      for (const path of sorted(this.#results.keys()).reverse()) {
        if (await this.#stat(path)) await files.remove(posix.join(dir, path));
        if (!this.#results.get(path))
          for (const parent of parentsOf(path).reverse()) await files.prune(posix.join(dir, parent));
      }
    }
    for (const [path, result] of this.#results) if (!result && indexed) stage(indexed.index, path, undefined);
    const directories = new Set(indexed?.index.paths().flatMap(parentsOf));
    for (const [path, result] of this.#results) {
      if (!result) continue;
      const { content, mode } = result;
      const file = posix.join(dir, path);
      if (changesFiles && mode === Mode.link) await files.symlink(content.toString(), file);
      else if (changesFiles)
        await files.write(file, (await tree?.working(path, content)) ?? content, mode & 0o777);
      if (!indexed) continue;
      if (directories.has(path) || parentsOf(path).some((parent) => indexed.index.has(parent)))
        throw new Error(`'${path}' appears as both a file and as a directory`);
      stage(indexed.index, path, { oid: await writeObject(indexed.repo, "blob", content), mode });
    }
    if (indexed) await writeIndex(indexed.repo, indexed.index);
  }

  /** What is at `path`, if no link or file is on the way to it. */
  async #stat(path: string) {
    const { files, dir } = this.#target;
    for (const parent of parentsOf(path))
      if (!(await files.lstat(posix.join(dir, parent)))?.isDirectory) return undefined;
    return files.lstat(posix.join(dir, path));
  }

  async #read(path: string, { hunks }: FilePatch): Promise<Version | undefined> {
    const { files, dir, tree, indexed, changesFiles } = this.#target;
    const stat = changesFiles ? await this.#stat(path) : undefined;
    if (indexed) {
      const staged: IndexEntry | undefined = indexed.index.get(path);
      if (!staged) return undefined;
      if (staged.mode === Mode.submodule) throw new Misfit(`${path}: wrong type`);
      if (stat && (staged.isIntended || !isSame(staged, (await indexed.look([path])).get(path))))
        throw new Misfit(`${path}: does not match index`);
      const content = staged.isIntended ? Buffer.alloc(0) : await readAs(indexed.repo, "blob", staged.oid);
      return { content, mode: staged.mode };
    }
    if (!stat) return undefined;
    if (stat.isDirectory) throw new Misfit(`${path}: wrong type`);
    const file = posix.join(dir, path);
    if (stat.isSymbolicLink) return { content: Buffer.from(await files.readlink(file)), mode: Mode.link };
    const expectsCrlf = hunks.some(({ lines }) =>
      lines.some((line) => line[0] !== "+" && line.endsWith("\r\n")),
    );
    const content = tree && !expectsCrlf ? await tree.content(path) : await files.read(file);
    return content && { content, mode: fileMode(stat.mode) };
  }

  async #checkVacant(path: string): Promise<void> {
    const { indexed, changesFiles } = this.#target;
    if (this.#vacated.has(path)) return;
    const staged = indexed?.index.get(path);
    if (staged && (changesFiles || !staged.isIntended)) throw new Misfit(`${path}: already exists in index`);
    if (changesFiles && (await this.#stat(path))?.isDirectory === false)
      throw new Misfit(`${path}: already exists in working directory`);
  }

  async #checkWayTo(path: string): Promise<void> {
    const { indexed, changesFiles } = this.#target;
    for (const parent of parentsOf(path)) {
      const isLink =
        indexed?.index.get(parent)?.mode === Mode.link ||
        (changesFiles && (await this.#stat(parent))?.isSymbolicLink);
      if (
        this.#newLinks.has(parent) ||
        this.#results.get(parent)?.mode === Mode.link ||
        (isLink && !this.#vacated.has(parent))
      )
        throw new Misfit(`affected file '${path}' is beyond a symbolic link`);
    }
  }

  #text(name: string, source: Buffer, { hunks }: FilePatch): Buffer {
    const text = source.toString("latin1");
    const result = applyHunks(text, hunks, this.#matching);
    if (typeof result === "string") return Buffer.from(result, "latin1");
    const endingsDiffer = text !== "" && text.includes("\r\n") !== result.lines.join("").includes("\r\n");
    const hint = endingsDiffer
      ? "\nhint: the patch and the file have different line endings (CRLF and LF)"
      : "";
    throw new Misfit(`patch failed: ${name}:${result.oldStart}\nerror: ${name}: patch does not apply${hint}`);
  }

  async #binary(name: string, source: Buffer, { old, new: next }: FilePatch): Promise<Buffer> {
    const repo = this.#target.tree?.repo;
    if (old.oid?.length !== 40 || next.oid?.length !== 40)
      throw new Misfit(`cannot apply binary patch to '${name}' without full index line`);
    if (old.path && old.oid !== blobOid(source))
      throw new Misfit(
        `the patch applies to '${name}' (${old.oid}), which does not match the current contents.`,
      );
    if (!next.path) return Buffer.alloc(0);
    if (repo && (await hasObject(repo, next.oid))) return readAs(repo, "blob", next.oid);
    if (!next.binary) throw new Misfit(`missing binary patch data for '${name}'`);
    const content = next.binary.isDelta ? applyDelta(source, next.binary.bytes, () => {}) : next.binary.bytes;
    if (blobOid(content) !== next.oid) throw new Misfit(`binary patch to '${name}' creates incorrect result`);
    return content;
  }
}
