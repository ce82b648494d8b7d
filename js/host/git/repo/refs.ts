import { inBatches } from "../../base/batches.js";
import { parentsOf, sorted, sortedBy } from "./paths.js";
import { appendReflog, deleteReflog } from "./reflog.js";
import type { Repository } from "./repository.js";

export const BRANCHES = "refs/heads/";
export const TAGS = "refs/tags/";
export const REMOTES = "refs/remotes/";

const NOT_IN_A_REF = /[^!-~\u0080-\uffff]|[~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock($|\/)|^[/-]|[/.]$/;
const MAX_SYMBOLIC_DEPTH = 5;
/** What goes before and after a short name, in the order in which git tries them. */
export const EXPANSIONS = [[""], ["refs/"], [TAGS], [BRANCHES], [REMOTES], [REMOTES, "/HEAD"]] as const;

export function isRefName(name: string): boolean {
  return name !== "" && name !== "@" && !NOT_IN_A_REF.test(name);
}

/** Outside refs/, only names such as HEAD and ORIG_HEAD are refs. */
function isFullRefName(name: string): boolean {
  return name.startsWith("refs/") ? isRefName(name) : /^([A-Z_]*HEAD|AUTO_MERGE)$/.test(name);
}

/** Gives `name`, if git allows it for a `kind` such as a branch. */
export function checkedName(kind: string, name: string): string {
  if (!isRefName(name) || name === "HEAD") throw new Error(`'${name}' is not a valid ${kind} name`);
  return name;
}

/** The full name of a branch that is given by its short or its full name. */
export function branchRef(name: string): string {
  return BRANCHES + checkedName("branch", name.startsWith(BRANCHES) ? name.slice(BRANCHES.length) : name);
}

export function shortName(ref: string): string {
  return ref.replace(/^refs\/(heads|tags|remotes)\//, "");
}

const packedByRepository = new WeakMap<Repository, Promise<Map<string, string>>>();

function packedRefs(repo: Repository): Promise<Map<string, string>> {
  const packed =
    packedByRepository.get(repo) ??
    repo.files.readText(repo.own("packed-refs")).then((text) => {
      const rows = [...text.matchAll(/^([0-9a-f]{40}) (refs\/.*)$/gm)];
      return new Map(rows.map(([, oid = "", ref = ""]) => [ref, oid]));
    });
  packedByRepository.set(repo, packed);
  return packed;
}

/** Gives a new repository all of its refs in one file. */
export async function writePackedRefs(repo: Repository, all: Map<string, string>): Promise<void> {
  for (const ref of all.keys()) {
    const clash = parentsOf(ref).find((parent) => all.has(parent));
    if (clash) throw new Error(`cannot lock ref '${ref}': '${clash}' exists; cannot create '${ref}'`);
  }
  const rows = sortedBy(all, ([ref]) => ref).map(([ref, oid]) => `${oid} ${ref}\n`);
  if (rows.length > 0) await repo.files.write(repo.own("packed-refs"), rows.join(""));
  packedByRepository.set(repo, Promise.resolve(all));
}

/** What a ref itself holds: an oid, or the name of another. */
async function readValue(repo: Repository, ref: string): Promise<{ oid?: string; target?: string }> {
  if (!isFullRefName(ref)) return {};
  const text = (await repo.files.read(repo.own(ref)))?.toString();
  if (text === undefined) return ref.startsWith("refs/") ? { oid: (await packedRefs(repo)).get(ref) } : {};
  const target = /^ref:\s*(.*)/.exec(text)?.[1]?.trim();
  if (target === undefined) return { oid: /^[0-9a-f]{40}(?!\S)/i.exec(text)?.[0].toLowerCase() };
  if (!isFullRefName(target)) throw new Error(`${ref} is damaged`);
  return { target };
}

/** The ref at the end of any symbolic ones, which need not exist. */
export async function followRef(repo: Repository, start: string): Promise<{ ref: string; oid?: string }> {
  for (let [ref, depth] = [start, 0]; depth < MAX_SYMBOLIC_DEPTH; depth++) {
    const { oid, target } = await readValue(repo, ref);
    if (!target) return { ref, oid };
    ref = target;
  }
  throw new Error(`${start} leads through too many symbolic refs`);
}

/** The oid of a ref that is given by its full name. */
export async function readRef(repo: Repository, ref: string): Promise<string | undefined> {
  return (await followRef(repo, ref)).oid;
}

/** The ref that a symbolic one names. */
export async function symbolicTarget(repo: Repository, ref: string): Promise<string | undefined> {
  return (await readValue(repo, ref)).target;
}

/** Every ref that a short name can mean, the preferred one first. */
export async function meaningsOf(repo: Repository, name: string): Promise<{ ref: string; oid: string }[]> {
  const found = await inBatches(EXPANSIONS, async ([before, after = ""]) => {
    const oid = await readRef(repo, before + name + after);
    return oid ? [{ ref: before + name + after, oid }] : [];
  });
  return found.flat();
}

/** The ref that a name such as `main`, `v1` or `origin` means. */
export async function expandRef(repo: Repository, name: string) {
  return (await meaningsOf(repo, name)).at(0);
}

/** The shortest name that means `ref` and nothing else. */
export async function unambiguousName(repo: Repository, ref: string): Promise<string> {
  for (const [before, after = ""] of EXPANSIONS.toReversed()) {
    const name = ref.slice(before.length, ref.length - after.length);
    if (before + name + after !== ref) continue;
    if ((await meaningsOf(repo, name)).every((meaning) => meaning.ref === ref)) return name;
  }
  return ref;
}

/** The ref that HEAD names, which need not exist yet, or `undefined` when HEAD is detached. */
export async function headRef(repo: Repository): Promise<string | undefined> {
  const { ref } = await followRef(repo, "HEAD");
  return ref === "HEAD" ? undefined : ref;
}

async function looseRefs(repo: Repository, prefix: string): Promise<string[]> {
  const found: string[] = [];
  const directories = [prefix];
  for (const directory of directories) {
    for (const { name, isDirectory } of await repo.files.list(repo.own(directory.slice(0, -1)))) {
      if (isDirectory) directories.push(`${directory}${name}/`);
      else found.push(directory + name);
    }
  }
  return found;
}

/** The oid of each ref under `prefix`, which ends in a slash, by full name and in git's order. */
export async function readRefs(repo: Repository, prefix = "refs/"): Promise<Map<string, string>> {
  const all = new Map(
    [...(await packedRefs(repo))].filter(([ref]) => ref.startsWith(prefix) && isRefName(ref)),
  );
  await inBatches(await looseRefs(repo, prefix), async (ref) => {
    const oid = await readRef(repo, ref);
    if (oid) all.set(ref, oid);
    else all.delete(ref);
  });
  return new Map(sortedBy(all, ([ref]) => ref));
}

/** The names under `prefix`, which ends in a slash, without it. */
export async function listRefs(repo: Repository, prefix: string): Promise<string[]> {
  return Array.from((await readRefs(repo, prefix)).keys(), (ref) => ref.slice(prefix.length));
}

/** Refs are files, so `a` and `a/b` cannot both exist. Empty directories give way. */
async function makeRoom(repo: Repository, ref: string): Promise<void> {
  let [clash] = (await readRefs(repo, `${ref}/`)).keys();
  for (const parent of parentsOf(ref).slice(1)) if (await readRef(repo, parent)) clash = parent;
  if (clash) throw new Error(`cannot lock ref '${ref}': '${clash}' exists; cannot create '${ref}'`);
  for (const top of [ref, `logs/${ref}`]) {
    if (!(await repo.files.lstat(repo.own(top)))?.isDirectory) continue;
    const directories = [top];
    for (const directory of directories) {
      for (const { name } of await repo.files.list(repo.own(directory)))
        directories.push(`${directory}/${name}`);
    }
    for (const directory of sorted(directories).reverse()) await repo.files.prune(repo.own(directory));
  }
}

/** Sets the ref itself, and logs nothing. `value` is an oid, or `ref: ` and a name. */
export async function writeRef(repo: Repository, ref: string, value: string): Promise<void> {
  if (!isFullRefName(ref)) throw new Error(`refusing to update ref with bad name '${ref}'`);
  if (ref.startsWith("refs/") && !(await readRef(repo, ref))) await makeRoom(repo, ref);
  await repo.files.write(repo.own(ref), `${value}\n`);
}

/** Moves the ref that `name` leads to, and logs it. For "HEAD" that is the current branch, or a detached HEAD. */
export async function updateRef(repo: Repository, name: string, oid: string, reason: string): Promise<void> {
  const { ref, oid: old } = await followRef(repo, name);
  const logged = new Set(name === ref ? [] : [name]);
  if (old !== oid) {
    await writeRef(repo, ref, oid);
    logged.add(ref);
  }
  if (name.startsWith(BRANCHES) && ref === (await headRef(repo))) logged.add("HEAD");
  for (const each of logged) await appendReflog(repo, each, old, oid, reason);
}

/** Makes `ref` itself, such as HEAD, name the ref or hold the oid `to`, and logs it. */
export async function pointRef(repo: Repository, ref: string, to: string, reason: string): Promise<void> {
  const isSymbolic = to.startsWith("refs/");
  if (!isSymbolic && (await readValue(repo, ref)).oid === to) return;
  const [old, oid] = [await readRef(repo, ref), isSymbolic ? await readRef(repo, to) : to];
  await writeRef(repo, ref, isSymbolic ? `ref: ${to}` : to);
  if (oid) await appendReflog(repo, ref, old, oid, reason);
}

/** Deletes the ref itself, and its log. */
export async function deleteRef(repo: Repository, ref: string): Promise<void> {
  if (!isFullRefName(ref)) throw new Error(`refusing to delete ref with bad name '${ref}'`);
  if ((await packedRefs(repo)).delete(ref)) {
    const file = repo.own("packed-refs");
    // A row that starts with ^ belongs to the one before it.
    const rows = (await repo.files.readText(file)).split(/(?<=\n)(?!\^)/);
    await repo.files.write(file, rows.filter((row) => !row.startsWith(` ${ref}\n`, 40)).join(""));
  }
  if (await repo.files.read(repo.own(ref))) await repo.files.remove(repo.own(ref));
  for (const parent of parentsOf(ref).slice(2).reverse()) await repo.files.prune(repo.own(parent));
  await deleteReflog(repo, ref);
}
