import { posix } from "node:path";
import { codeOf, hasCode } from "../../base/errors.js";
import { isWithin } from "../../base/paths.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";
import { withoutLinks } from "../../workspace/fs/without-links.js";
import { GitError } from "../errors.js";

/** For `catch`: turns the failures with these codes into `undefined`. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}

export const ifMissing = ignoring("ENOENT", "ENOTDIR");

/** The one way from git to the file tree. */
export interface Access {
  /** Where the search for a repository ends. */
  readonly root: string;
  use<Result>(path: string, call: (fs: WorkspaceFs, path: string) => Promise<Result>): Promise<Result>;
}

export function openAccess(fs: WorkspaceFs): Access {
  return { root: "/", use: (path, call) => call(fs, path) };
}

/** Refuses every path that is outside `root` or leads through a symbolic link. */
export function confinedAccess(fs: WorkspaceFs, root: string): Access {
  const linkless = withoutLinks(fs);
  if (linkless === fs) throw new TypeError("Git can be confined only over the `fs` of a workcell Workspace.");
  return {
    root,
    async use(given, call) {
      const path = posix.resolve("/", given);
      if (!isWithin(root, path)) throw new GitError("EPATHOUTSIDE", `a path leads outside ${root}`);
      try {
        return await call(linkless, path);
      } catch (error) {
        if (codeOf(error) !== "ERR_PATH_SYMLINK") throw error;
        throw new GitError("EPATHOUTSIDE", `'${path}' leads through a symbolic link`);
      }
    },
  };
}
