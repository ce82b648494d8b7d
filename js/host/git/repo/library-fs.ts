import { posix } from "node:path";
import type { PromiseFsClient } from "isomorphic-git";
import { codedError, ignoring } from "../../base/errors.js";
import { isWithin } from "../../base/paths.js";
import type { Files } from "./files.js";
import { remembered } from "./pace.js";

const missing = (path: string) => codedError("ENOENT", `no such file: ${path}`);
const statOf = (isDirectory: boolean) => ({ isDirectory: () => isDirectory, isFile: () => !isDirectory });

/** The library parses settings on the Node thread, in a time that is quadratic in the length of each. */
function checkConfig(content: string | Uint8Array): void {
  if (content.length > 256 * 1024) throw new Error("a repository's config may have at most 256 KiB");
  const settings = Buffer.from(content)
    .toString()
    .replace(/\\[^\S\n]*\n/g, "  ")
    .split("\n");
  if (settings.some(({ length }) => length > 4096))
    throw new Error("a setting may have at most 4,096 characters");
}

/** What isomorphic-git gets for `fs`. It sees `gitdir` alone, whatever a ref or a server names. */
export function libraryFs(files: Files, gitdir: string): PromiseFsClient {
  const packs = posix.join(gitdir, "objects/pack");
  const config = posix.join(gitdir, "config");
  // The library lists the packs again for each object that it reads.
  const listings = new Map<string, Promise<string[]>>();
  const names = async (path: string) => (await files.list(path)).map(({ name }) => name);

  function inside(given: string): string {
    const path = posix.resolve("/", given);
    if (!isWithin(gitdir, path)) throw missing(path);
    return path;
  }

  async function stat(path: string) {
    if (path === gitdir) return statOf(true);
    // The library would print any other failure. The read or write that follows is refused anyway.
    const found = await files.stat(inside(path)).catch(ignoring("EPATHOUTSIDE", "ELOOP", "ENAMETOOLONG"));
    if (!found) throw missing(path);
    return statOf(found.isDirectory);
  }

  const remove = async (path: string) => await files.remove(inside(path));
  const noLinks = () => Promise.reject(new Error("a git directory holds no symbolic links"));

  const promises = {
    async readFile(path?: string, options?: string | { encoding?: string }) {
      // The library tells a promise API by a call with no arguments.
      if (path === undefined) return undefined;
      const content = await files.read(inside(path));
      if (content && path === config) checkConfig(content);
      return typeof options === "string" || options?.encoding ? content?.toString() : content;
    },
    async writeFile(path: string, content: string | Uint8Array) {
      if (path === config) checkConfig(content);
      await files.write(inside(path), content);
      listings.clear();
    },
    readdir: async (path: string) =>
      path === packs ? [...(await remembered(listings, path, () => names(path)))] : names(inside(path)),
    mkdir: async (path: string) => await files.mkdir(inside(path)),
    unlink: remove,
    rmdir: remove,
    stat,
    lstat: stat,
    readlink: noLinks,
    symlink: noLinks,
  };
  return { promises };
}
