import { posix } from "node:path";
import type { GitIdentity } from "../../workspace/clients/git.js";
import { NotARepositoryError } from "../errors.js";
import { ObjectStore } from "../store/store.js";
import { Config, checkedKey } from "./config.js";
import type { Files } from "./files.js";
import type { Network } from "./network.js";

/** What one call of the client works with. */
export interface Call {
  files: Files;
  dir: string;
  /** Where a command line was typed. */
  cwd?: string;
  defaultIdentity: GitIdentity | undefined;
  network: Network;
  /** From `-c name=value`. They come after the repository's own. */
  settings?: [name: string, value: string][];
  env?: Record<string, string | undefined>;
}

/** What all the work trees of a repository have in common, and the exceptions within that. */
const SHARED = /^(objects|refs|logs|info|hooks|worktrees|config|packed-refs|shallow)(\/|$)/;
const NOT_SHARED = /^(logs\/HEAD|info\/sparse-checkout|(logs\/)?refs\/(bisect|worktree|rewritten))(\/|$)/;

/** The values that are understood, for each extension that is. */
const EXTENSIONS = new Map([
  ["objectformat", /^sha1$/],
  ["refstorage", /^files$/],
  ...["noop", "noop-v1", "worktreeconfig", "partialclone", "preciousobjects", "relativeworktrees"].map(
    (name) => [name, /^/] as const,
  ),
]);

/** A repository, for the length of one call. */
export class Repository {
  readonly files: Files;
  readonly dir: string;
  /** Git never removes this directory. */
  readonly cwd: string;
  readonly defaultIdentity: GitIdentity | undefined;
  readonly network: Network;
  readonly objects: ObjectStore;
  readonly env: Record<string, string | undefined>;

  private constructor(
    call: Call,
    readonly gitdir: string,
    /** The same as `gitdir`, except in a linked work tree. */
    readonly commondir: string,
    readonly config: Config,
    /** The commits whose parents a shallow clone lacks. `readCommit` gives them none. */
    readonly shallow: Set<string>,
  ) {
    this.files = call.files;
    this.dir = call.dir;
    this.cwd = call.cwd ?? call.dir;
    this.defaultIdentity = call.defaultIdentity;
    this.network = call.network;
    this.objects = ObjectStore.of(call.files, this.own("objects"));
    this.env = call.env ?? {};
  }

  static async open(call: Call): Promise<Repository> {
    const { files, dir } = call;
    const gitdir = await findGitdir(files, dir);
    if (!gitdir) throw new NotARepositoryError(dir);
    const commondir = posix.resolve(gitdir, (await files.readText(`${gitdir}/commondir`)).trim());
    const [config, shallow, alternates] = await Promise.all([
      Config.read(
        files,
        posix.join(commondir, "config"),
        posix.join(gitdir, "config.worktree"),
        call.settings,
      ),
      files.readText(posix.join(commondir, "shallow")),
      files.readText(posix.join(commondir, "objects/info/alternates")),
    ]);
    checkFormat(config);
    if (/^[^#\s]/m.test(alternates)) {
      throw new Error("a repository that borrows objects through objects/info/alternates is not supported");
    }
    const repo = new Repository(call, gitdir, commondir, config, new Set(shallow.match(/[0-9a-f]{40}/g)));
    const worktree = gitdir === commondir && !repo.isBare ? config.get("core.worktree") : undefined;
    if (worktree !== undefined && posix.resolve(gitdir, worktree) !== dir) {
      throw new Error("a core.worktree that names another directory is not supported");
    }
    return repo;
  }

  get isBare(): boolean {
    return (
      this.gitdir === this.dir ||
      (this.gitdir === this.commondir && this.config.boolean("core.bare") === true)
    );
  }

  /** Whether a server has promised objects that were left out of the clone. */
  get isPartial(): boolean {
    const { config } = this;
    const promises = (remote: string) => config.boolean(`remote.${remote}.promisor`);
    return config.get("extensions.partialClone") !== undefined || config.subsections("remote").some(promises);
  }

  /** The absolute path of a file of the git directory. */
  own(name: string): string {
    return posix.join(SHARED.test(name) && !NOT_SHARED.test(name) ? this.commondir : this.gitdir, name);
  }

  /** Replaces every value of `key`, adds one, or with `undefined` unsets it. */
  configure(key: string, value: string | undefined, append = false): Promise<void> {
    checkedKey(key);
    return this.config.edit((file) =>
      value === undefined ? file.unset(key) : file[append ? "add" : "set"](key, value),
    );
  }
}

function checkFormat({ file }: Config): void {
  const settings = new Map(file.settings);
  const version = Number(settings.get("core.repositoryformatversion") ?? 0);
  if (!(version <= 1)) throw new Error(`Expected git repo version <= 1, found ${version}`);
  for (const [key, value] of settings) {
    if (!key.startsWith("extensions.")) continue;
    const understood = EXTENSIONS.get(key.slice("extensions.".length));
    // Version 0 is older than extensions, and git passes over those that it does not know there.
    if (understood ? understood.test(value ?? "") : version === 0) continue;
    throw new Error(`a repository with ${key} = ${value ?? true} is not supported`);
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
  if (stat) return gitdir;
  const parts = await Promise.all(["objects", "refs"].map((name) => files.stat(posix.join(gitdir, name))));
  return parts.every((part) => part?.isDirectory) ? gitdir : undefined;
}
