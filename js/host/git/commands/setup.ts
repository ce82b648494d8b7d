import { posix } from "node:path";
import { AlreadyInitializedError, NotARepositoryError } from "../errors.js";
import { remoteNames } from "../remote/remotes.js";
import { checkedKey } from "../repo/config.js";
import { sorted } from "../repo/paths.js";
import { readReflog, writeReflog } from "../repo/reflog.js";
import * as refs from "../repo/refs.js";
import { type Call, findGitdir, Repository } from "../repo/repository.js";
import { trackedRef, writeUpstream } from "../repo/upstream.js";
import type { Options } from "./options.js";

export async function createRepository(call: Call, { defaultBranch, bare = false }: Options<"init">) {
  const { files, dir, settings } = call;
  if (await findGitdir(files, dir)) throw new AlreadyInitializedError(dir);
  const own = (name: string) => posix.join(dir, bare ? "" : ".git", name);
  const configured = settings?.findLast(([key]) => key.toLowerCase() === "init.defaultbranch")?.[1];
  const head = `ref: ${refs.branchRef(defaultBranch ?? configured ?? "main")}\n`;
  for (const name of ["objects/pack", "refs/heads", "refs/tags"]) await files.mkdir(own(name));
  const logs = bare ? "" : "\tlogallrefupdates = true\n";
  const config = `[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = ${bare}\n${logs}`;
  for (const [name, content] of Object.entries({ config, HEAD: head })) {
    if (!(await files.create(own(name), content))) throw new Error(`${own(name)} already exists`);
  }
  return Repository.open(call);
}

export async function init(call: Call, options: Options<"init">): Promise<void> {
  await createRepository(call, options);
}

export async function repoRoot({ files, dir }: Call): Promise<string> {
  for (let at = dir; ; at = posix.dirname(at)) {
    if (await files.lstat(posix.join(at, ".git"))) return at;
    // A command in a bare repository must not act on a working one around it.
    if (at === files.root) throw new NotARepositoryError(dir);
  }
}

export async function configGet({ config }: Repository, { path, all }: Options<"configGet">) {
  const values = config.all(checkedKey(path));
  return all ? values : values.at(-1);
}

export function configSet(repo: Repository, { path, value, append }: Options<"configSet">): Promise<void> {
  return repo.configure(path, value?.toString(), append);
}

export function checkedUrl(url: string): string {
  if (url === "" || /[\n\r\0]/.test(url)) throw new Error("a remote's URL must be one line, and not empty");
  return url;
}

export function branchesRefspec(remote: string, branch = "*"): string {
  return `+${refs.BRANCHES}${branch}:${refs.REMOTES}${remote}/${branch}`;
}

export async function remoteAdd(repo: Repository, { name, url, force }: Options<"remoteAdd">): Promise<void> {
  refs.checkedName("remote", name);
  if (!force && remoteNames(repo.config).includes(name)) throw new Error(`remote '${name}' already exists`);
  await repo.configure(`remote.${name}.url`, checkedUrl(url));
  await repo.configure(`remote.${name}.fetch`, branchesRefspec(name));
}

/** The settings, outside its own section, that name a remote. */
function mentionsOf({ config }: Repository, name: string): string[] {
  const keys = config
    .subsections("branch")
    .flatMap((branch) => [`branch.${branch}.remote`, `branch.${branch}.pushRemote`]);
  return [...keys, "remote.pushDefault"].filter((key) => config.get(key) === name);
}

export async function remoteRemove(repo: Repository, { name }: Options<"remoteRemove">): Promise<void> {
  const names = remoteNames(repo.config);
  if (!names.includes(name)) throw new Error(`no such remote '${name}'`);
  for (const ref of (await refs.readRefs(repo, refs.REMOTES)).keys()) {
    const owners: string[] = [];
    for (const each of names) if (await trackedRef(repo, each, ref)) owners.push(each);
    if (owners.length === 1 && owners[0] === name) await refs.deleteRef(repo, ref);
  }
  for (const key of mentionsOf(repo, name)) {
    const branch = /^branch\.(.*)\.remote$/.exec(key)?.[1];
    await (branch ? writeUpstream(repo, branch, undefined) : repo.configure(key, undefined));
  }
  await repo.config.edit((file) => file.moveSection(`remote.${name}`, undefined));
}

export async function renameRemote(repo: Repository, from: string, to: string): Promise<void> {
  const [before, after] = [`${refs.REMOTES}${from}/`, `${refs.REMOTES}${refs.checkedName("remote", to)}/`];
  const specs = repo.config.all(`remote.${from}.fetch`);
  await repo.config.edit((file) => {
    file.moveSection(`remote.${from}`, `remote.${to}`);
    file.unset(`remote.${to}.fetch`);
    for (const spec of specs)
      file.add(
        `remote.${to}.fetch`,
        spec.replace(`:${before}`, () => `:${after}`),
      );
  });
  for (const key of mentionsOf(repo, from)) await repo.configure(key, to);
  if (!specs.some((spec) => spec.includes(`:${before}`))) return;
  const renamed = (ref: string) => (ref.startsWith(before) ? after + ref.slice(before.length) : ref);
  for (const [ref, oid] of await refs.readRefs(repo, before)) {
    const [target, log] = [await refs.symbolicTarget(repo, ref), await readReflog(repo, ref)];
    await refs.deleteRef(repo, ref);
    await refs.writeRef(repo, renamed(ref), target ? `ref: ${renamed(target)}` : oid);
    if (log.length > 0) await writeReflog(repo, renamed(ref), log);
  }
}

export async function remoteList({ config }: Repository) {
  return sorted(remoteNames(config)).flatMap((name) =>
    config
      .all(`remote.${name}.url`)
      .slice(0, 1)
      .map((url) => ({ name, url })),
  );
}
