import { posix } from "node:path";
import { getConfigAll, type PromiseFsClient, setConfig } from "isomorphic-git";
import type { GitIdentity } from "../../workspace/clients/git.js";
import { NotARepositoryError } from "../errors.js";
import type { Files } from "./files.js";
import { libraryFs } from "./library-fs.js";
import type { Network } from "./network.js";

/** What one call of the client works with. */
export interface Call {
  files: Files;
  dir: string;
  defaultIdentity: GitIdentity | undefined;
  network: Network;
  /** From `-c name=value`. They come after the repository's own. */
  settings?: [name: string, value: string][];
  env?: Record<string, string | undefined>;
}

/** A repository, for the length of one call. `core.worktree` and alternates are never read. */
export class Repository {
  readonly files: Files;
  readonly dir: string;
  readonly gitdir: string;
  readonly defaultIdentity: GitIdentity | undefined;
  readonly network: Network;
  /** The arguments that every call of isomorphic-git takes. */
  readonly library: { fs: PromiseFsClient; gitdir: string; cache: object };

  constructor({ files, dir, defaultIdentity, network }: Call, gitdir: string) {
    this.files = files;
    this.dir = dir;
    this.gitdir = gitdir;
    this.defaultIdentity = defaultIdentity;
    this.network = network;
    this.library = { fs: libraryFs(files, gitdir), gitdir, cache: {} };
  }

  static async open(call: Call): Promise<Repository> {
    const gitdir = await findGitdir(call.files, call.dir);
    if (!gitdir) throw new NotARepositoryError(call.dir);
    return new Repository(call, gitdir);
  }

  get isBare(): boolean {
    return this.gitdir === this.dir;
  }

  /** The absolute path of a file of the git directory. */
  own(name: string): string {
    return posix.join(this.gitdir, name);
  }

  async settings(path: string): Promise<string[]> {
    return (await getConfigAll({ ...this.library, path })).map(String);
  }

  async setting(path: string): Promise<string | undefined> {
    return (await this.settings(path)).at(-1);
  }

  configure(path: string, value: string | undefined, append = false): Promise<void> {
    return setConfig({ ...this.library, path, value, append });
  }
}

/** The git directory of `dir`: its `.git`, what a `.git` file names, or itself when it is bare. */
export async function findGitdir(files: Files, dir: string): Promise<string | undefined> {
  const dotGit = posix.join(dir, ".git");
  const stat = await files.stat(dotGit);
  let gitdir = stat ? dotGit : dir;
  if (stat?.isFile) {
    const named = /^gitdir: (.+)/.exec(await files.readText(dotGit))?.[1];
    if (!named) return undefined;
    gitdir = posix.resolve(dir, named);
  }
  if (!(await files.stat(posix.join(gitdir, "HEAD")))?.isFile) return undefined;
  return stat || (await files.stat(posix.join(gitdir, "objects"))) ? gitdir : undefined;
}
