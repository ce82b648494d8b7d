// The `root` option: a workspace in which every path stays in one directory and meets no link.

import { posix } from "node:path";
import { hasCode, ignoring } from "../base/errors.js";
import { forGuest } from "../base/guest-call.js";
import { isWithin } from "../base/paths.js";
import { invalid } from "../base/validate.js";
import { fsError } from "../workspace/fs/arguments.js";
import { confinedView } from "../workspace/storage.js";
import { type ToolFs, type ToolWorkspace, WorkspaceFileStore } from "./store.js";

/** The `root` option in its one spelling. */
export function normalRoot(root: unknown): string {
  if (typeof root === "string" && root.startsWith("/") && !root.includes("\0")) return posix.resolve(root);
  throw invalid("root", "an absolute path", root);
}

/** The store of a set with a `root`. It takes turns with every other store of its workspace. */
export class ConfinedStore extends WorkspaceFileStore {
  override readonly lockIdentity: object;
  override readonly directory: string;
  /** It has no `runtime`, which cannot be confined. */
  readonly workspace: ToolWorkspace;

  constructor({ fs, assets, sessionId }: ToolWorkspace, root: string) {
    const workspace: ToolWorkspace = {
      fs: confinedFs(fs, root),
      sessionId,
      assets: assets && {
        // A client of the application's own opens the file itself, so the path is checked beforehand too.
        share: async (path, options) =>
          assets.share(await checked(fs, root, path), forGuest({ ...options }, { root })),
      },
    };
    super(workspace);
    this.lockIdentity = fs;
    this.directory = root;
    this.workspace = workspace;
  }
}

function confinedFs(whole: ToolFs, root: string): ToolFs {
  const view = confinedView(whole, { root, access: "write", links: "followToRoot", isBounded: true });

  async function use<Result>(path: string, call: (fs: ToolFs, path: string) => Promise<Result>) {
    if (!view) return call(whole, await checked(whole, root, path));
    try {
      return await call(view, posix.resolve(root, path));
    } catch (error) {
      // The view has decided. This only puts its refusal in the words that a model gets over any `fs`.
      if (hasCode(error, "ERR_PATH_OUTSIDE_ROOT", "ERR_PATH_SYMLINK")) await checked(whole, root, path);
      throw error;
    }
  }

  const readFile: (...args: Parameters<ToolFs["readFile"]>) => unknown = (path, options) =>
    use(path, (fs, at) => fs.readFile(at, options));
  return {
    readFile: readFile as ToolFs["readFile"],
    writeFile: (path, content, options) => use(path, (fs, at) => fs.writeFile(at, content, options)),
    mkdir: (path, options) => use(path, (fs, at) => fs.mkdir(at, options)),
    stat: (path) => use(path, (fs, at) => fs.stat(at)),
    lstat: (path) => use(path, (fs, at) => fs.lstat(at)),
    readlink: (path) => use(path, (fs, at) => fs.readlink(at)),
    readdir: (path, options) => use(path, (fs, at) => fs.readdir(at, options)),
    find: (path, glob, options) => use(path, (fs, at) => fs.find(at, glob, options)),
    grep: (pattern, path, options) => use(path, (fs, at) => fs.grep(pattern, at, options)),
    rm: (path, options) => use(path, (fs, at) => fs.rm(at, options)),
  };
}

/** The absolute form of `path`, checked as a step of its own, for what the application wrote. */
async function checked(fs: ToolFs, root: string, path: string): Promise<string> {
  const absolute = posix.resolve(root, path);
  if (!isWithin(root, absolute)) throw fsError("ERR_PATH_OUTSIDE_ROOT", `${path} is outside ${root}.`, path);
  let reached = root;
  for (const name of posix.relative(root, absolute).split("/").filter(Boolean)) {
    reached = posix.join(reached, name);
    if (!(await fs.lstat(reached).catch(ignoring("ENOENT", "ENOTDIR")))?.isSymbolicLink) continue;
    throw fsError("ERR_PATH_SYMLINK", `${reached} is a symbolic link, which this tool refuses.`, path);
  }
  return absolute;
}
