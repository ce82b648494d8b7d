import { codeOf } from "../../base/errors.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";
import type { Content, Entry, Tree } from "./tree.js";

export class WorkspaceTree implements Tree {
  readonly #fs: WorkspaceFs;

  constructor(fs: WorkspaceFs) {
    this.#fs = fs;
  }

  async names(directory: string): Promise<Buffer[]> {
    return (await this.#fs.readdir(directory)).map(({ name }) => Buffer.from(name));
  }

  async describe(path: string): Promise<Entry | undefined> {
    try {
      const { isFile, isDirectory, mode, size } = await this.#fs.lstat(path);
      return { kind: isFile ? "file" : isDirectory ? "directory" : "link", mode, size };
    } catch (error) {
      if (codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  readFile(path: string): Promise<Content> {
    return this.#fs.readFile(path);
  }

  async readLink(path: string): Promise<Buffer> {
    return Buffer.from(await this.#fs.readlink(path));
  }

  async writeFile(path: string, content: Content, mode: number, old: Entry | undefined): Promise<void> {
    // The write would go to wherever the link leads.
    if (old?.kind === "link") await this.#fs.rm(path);
    await this.#fs.writeFile(path, content instanceof Uint8Array ? content : streamOf(content), { mode });
  }

  async writeLink(path: string, target: string, old: Entry | undefined): Promise<void> {
    if (old) await this.#fs.rm(path);
    await this.#fs.symlink(target, path);
  }

  async openDirectory(path: string, old: Entry | undefined): Promise<void> {
    if (!old) await this.#fs.mkdir(path);
  }

  setMode(directory: string, mode: number): Promise<void> {
    return this.#fs.chmod(directory, mode);
  }
}

/** Node 20's `Readable.toWeb` reads far ahead, and `ReadableStream.from` came only in 20.6. */
function streamOf(content: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  const pieces = content[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await pieces.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: async () => void (await pieces.return?.()),
  });
}
