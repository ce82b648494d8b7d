// The `root` option: a view of a workspace in which every path stays in one directory and meets no link.

import { posix } from "node:path";
import { forGuest } from "../assets/share.js";
import { codeOf } from "../base/errors.js";
import { isWithin } from "../base/paths.js";
import { invalid } from "../base/validate.js";
import { fsError } from "../workspace/fs/failure.js";
import { withoutLinks } from "../workspace/fs/without-links.js";
import { confinements, type ToolFs, type ToolWorkspace } from "./store.js";

const MAX_LINKS = 40;

/** The `root` option in its one spelling. */
export function normalRoot(root: unknown): string {
  if (typeof root === "string" && root.startsWith("/") && !root.includes("\0")) return posix.resolve(root);
  throw invalid("root", "an absolute path", root);
}

/** The files and assets of `workspace`, confined to `root`. It has no `runtime`, which cannot be confined. */
export function confine(workspace: ToolWorkspace, root: string): ToolWorkspace {
  const { assets, sessionId } = workspace;
  const guard = new Guard(workspace.fs, root);
  const fs = confinedFs(guard);
  confinements.set(fs, { fs: workspace.fs, root });
  return {
    fs,
    sessionId,
    assets: assets && {
      // A client of the application's own opens the file itself, so the path is checked beforehand too.
      share: async (path, options) => assets.share(await guard.check(path), forGuest({ ...options })),
    },
  };
}

function confinedFs(guard: Guard): ToolFs {
  const readFile: (...args: Parameters<ToolFs["readFile"]>) => unknown = (path, options) =>
    guard.use(path, (fs, at) => fs.readFile(at, options));
  return {
    readFile: readFile as ToolFs["readFile"],
    writeFile: (path, content, options) => guard.use(path, (fs, at) => fs.writeFile(at, content, options)),
    mkdir: (path, options) => guard.use(path, (fs, at) => fs.mkdir(at, options)),
    stat: (path) => guard.use(path, (fs, at) => fs.stat(at)),
    lstat: (path) => guard.use(path, (fs, at) => fs.lstat(at)),
    readlink: (path) => guard.use(path, (fs, at) => fs.readlink(at)),
    readdir: (path, options) => guard.use(path, (fs, at) => fs.readdir(at, options)),
    find: (path, glob, options) => guard.search(path, (fs, at) => fs.find(at, glob, options)),
    grep: (pattern, path, options) => guard.search(path, (fs, at) => fs.grep(pattern, at, options)),
    async rm(path, options) {
      // An empty path would otherwise stand for the whole root.
      if (path === "") throw fsError("EINVAL", "The path is empty.", path);
      // `rm` does not follow a link at the end of its path, so it would not refuse one.
      await guard.check(path);
      await guard.use(path, (fs, at) => fs.rm(at, options));
    },
  };
}

type Call<Result> = (fs: ToolFs, path: string) => Promise<Result>;

class Guard {
  readonly #fs: ToolFs;
  /** Refuses links in the transaction of each call. An `fs` that the application wrote has none. */
  readonly #linkless: ToolFs | undefined;
  readonly #root: string;

  constructor(fs: ToolFs, root: string) {
    const twin = withoutLinks(fs);
    this.#fs = fs;
    this.#linkless = twin === fs ? undefined : twin;
    this.#root = root;
  }

  async use<Result>(path: string, call: Call<Result>): Promise<Result> {
    if (!this.#linkless) return call(this.#fs, await this.check(path));
    try {
      return await call(this.#linkless, this.#absolute(path));
    } catch (error) {
      if (codeOf(error) !== "ERR_PATH_SYMLINK") throw error;
      // The link may be on the way to the root, which is the application's own choice.
      return call(this.#linkless, await this.check(path));
    }
  }

  /** As `use`, with results that are spelled from the root even if that is reached through a link. */
  search<Found extends { path: string }>(path: string, call: Call<Found[]>): Promise<Found[]> {
    return this.use(path, async (fs, at) => {
      const [found, start] = [await call(fs, at), this.#absolute(path)];
      if (start === at) return found;
      return found.map((item) => ({ ...item, path: posix.join(start, posix.relative(at, item.path)) }));
    });
  }

  /** Throws for a path that is refused. Otherwise gives a spelling of it that the link-free `fs` accepts. */
  async check(path: string): Promise<string> {
    const names = namesIn(posix.relative(this.#root, this.#absolute(path)));
    let reached = this.#root;
    for (const name of names) {
      reached = posix.join(reached, name);
      if (!(await this.#isLink(reached))) continue;
      throw fsError("ERR_PATH_SYMLINK", `${reached} is a symbolic link, which this tool refuses.`, path);
    }
    return this.#linkless ? posix.join(await this.#realRoot(), names.join("/")) : reached;
  }

  #absolute(path: string): string {
    const absolute = posix.resolve(this.#root, path);
    if (isWithin(this.#root, absolute)) return absolute;
    throw fsError("ERR_PATH_OUTSIDE_ROOT", `${path} is outside ${this.#root}.`, path);
  }

  async #isLink(path: string): Promise<boolean> {
    try {
      return (await this.#fs.lstat(path)).isSymbolicLink;
    } catch (error) {
      if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return false;
      throw error;
    }
  }

  async #realRoot(): Promise<string> {
    const pending = namesIn(this.#root);
    let real = "/";
    let links = 0;
    for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
      const next = posix.join(real, name);
      if (!(await this.#isLink(next))) {
        real = next;
        continue;
      }
      if (++links > MAX_LINKS) throw fsError("ELOOP", `${this.#root} follows too many links.`, this.#root);
      const target = await this.#fs.readlink(next);
      pending.unshift(...namesIn(target));
      if (target.startsWith("/")) real = "/";
    }
    return real;
  }
}

function namesIn(path: string): string[] {
  return path.split("/").filter(Boolean);
}
