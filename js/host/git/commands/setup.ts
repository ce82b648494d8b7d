import { posix } from "node:path";
import * as git from "isomorphic-git";
import { AlreadyInitializedError, NotARepositoryError } from "../errors.js";
import { sortedBy } from "../repo/paths.js";
import { branchRef, checkedName, deleteRef, listRefs } from "../repo/refs.js";
import { type Call, findGitdir, Repository } from "../repo/repository.js";
import { MUST_EXIST, type Options, type RepoRootOptions } from "./options.js";

export async function createRepository(
  call: Call,
  { defaultBranch = "main", bare = false }: Options<"init">,
) {
  const { files, dir } = call;
  if (await findGitdir(files, dir)) throw new AlreadyInitializedError(dir);
  const gitdir = bare ? dir : posix.join(dir, ".git");
  const repo = { own: (name: string) => posix.join(gitdir, name) };
  const head = `ref: ${branchRef(defaultBranch)}\n`;
  for (const name of ["objects/pack", "refs/heads", "refs/tags"]) await files.mkdir(repo.own(name));
  const config = `[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = ${bare}\n`;
  for (const [name, content] of Object.entries({ config, HEAD: head })) {
    if (!(await files.create(repo.own(name), content))) throw new Error(`${repo.own(name)} already exists`);
  }
  return Repository.open(call);
}

export async function init(call: Call, options: Options<"init">): Promise<void> {
  await createRepository(call, options);
}

export async function repoRoot({ files, dir }: Call, options: RepoRootOptions): Promise<string> {
  if (options[MUST_EXIST] && !(await files.stat(dir))?.isDirectory) throw new NotARepositoryError(dir);
  for (let at = dir; ; at = posix.dirname(at)) {
    if (await files.lstat(posix.join(at, ".git"))) return at;
    if (at === files.root) throw new NotARepositoryError(dir);
  }
}

function checkedKey(path: string): string {
  if (/^[a-z0-9-]+\.([^\n\r\0"\\]+\.)?[a-z][a-z0-9-]*$/i.test(path)) return path;
  throw new Error(`'${path}' is not a valid key: it takes the form section.name`);
}

export async function configGet(repo: Repository, { path, all }: Options<"configGet">) {
  const values = await repo.settings(checkedKey(path));
  return all ? values : values.at(-1);
}

export async function configSet(
  repo: Repository,
  { path, value, append }: Options<"configSet">,
): Promise<void> {
  checkedKey(path);
  if (value === undefined || !append) {
    // The library acts on the last value alone.
    for (const _ of (await repo.settings(path)).slice(1)) await repo.configure(path, undefined);
  }
  await repo.configure(path, value?.toString(), append);
}

export async function remoteAdd(repo: Repository, { name, url, force }: Options<"remoteAdd">): Promise<void> {
  const key = checkedKey(`remote.${checkedName("remote", name)}.url`);
  if (url === "" || /[\n\r\0]/.test(url)) throw new Error("a remote's URL must be one line, and not empty");
  if (!force && (await repo.setting(key))) throw new Error(`remote '${name}' already exists`);
  await repo.configure(key, url);
  await repo.configure(`remote.${name}.fetch`, `+refs/heads/*:refs/remotes/${name}/*`);
}

export async function remoteRemove(repo: Repository, { name }: Options<"remoteRemove">): Promise<void> {
  const prefix = `refs/remotes/${checkedName("remote", name)}/`;
  if (!(await repo.setting(`remote.${name}.url`))) throw new Error(`no such remote '${name}'`);
  await git.deleteRemote({ ...repo.library, remote: name });
  for (const branch of await listRefs(repo, prefix)) await deleteRef(repo, prefix + branch);
}

export async function remoteList(repo: Repository) {
  const remotes = (await git.listRemotes(repo.library)).filter(({ url }) => url !== undefined);
  return sortedBy(remotes, ({ remote }) => remote).map(({ remote, url }) => ({ name: remote, url }));
}
