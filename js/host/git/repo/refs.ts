import * as git from "isomorphic-git";
import { ignoring } from "../../base/errors.js";
import { readCommit } from "./objects.js";
import { parentsOf, sorted } from "./paths.js";
import type { Repository } from "./repository.js";

export const BRANCHES = "refs/heads/";
export const TAGS = "refs/tags/";

export const ifNotFound = ignoring("NotFoundError");

const NOT_IN_A_REF = /[^!-~\u0080-\uffff]|[~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock($|\/)|^[/-]|[/.]$/;

function isRefName(name: string): boolean {
  return name !== "" && name !== "@" && !NOT_IN_A_REF.test(name);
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
  return ref.replace(/^refs\/(heads|tags)\//, "");
}

export async function readRef(repo: Repository, ref: string): Promise<string | undefined> {
  return isRefName(ref) ? await git.resolveRef({ ...repo.library, ref }).catch(ifNotFound) : undefined;
}

/** The ref that HEAD names, which need not exist yet, or `undefined` when HEAD is detached. */
export async function headRef(repo: Repository): Promise<string | undefined> {
  const ref = /^ref: (.*)/.exec(await repo.files.readText(repo.own("HEAD")))?.[1]?.trim();
  if (ref !== undefined && !(ref.startsWith("refs/") && isRefName(ref))) throw new Error("HEAD is damaged");
  return ref;
}

/** The names under `prefix`, which ends in a slash. */
export async function listRefs(repo: Repository, prefix: string): Promise<string[]> {
  const names = await git.listRefs({ ...repo.library, filepath: prefix.slice(0, -1) });
  return sorted(names.filter((name) => isRefName(name) && !name.startsWith("refs/")));
}

/** `value` is an oid, or `ref: ` and a name. */
export async function writeRef(repo: Repository, ref: string, value: string): Promise<void> {
  if (ref.startsWith("refs/") && !(await readRef(repo, ref))) {
    let clash = (await listRefs(repo, `${ref}/`)).length > 0;
    for (const parent of parentsOf(ref).slice(2)) clash ||= (await readRef(repo, parent)) !== undefined;
    if (clash) throw new Error(`'${ref}' cannot exist beside a ref above or below it`);
    await repo.files.prune(repo.own(ref));
  }
  await repo.files.write(repo.own(ref), `${value}\n`);
}

export async function deleteRef(repo: Repository, ref: string): Promise<void> {
  await git.deleteRef({ ...repo.library, ref });
  await repo.files.remove(repo.own(`logs/${ref}`));
  for (const parent of parentsOf(ref).slice(2).reverse()) await repo.files.prune(repo.own(parent));
}

/** Moves the current branch, or a detached HEAD. */
export async function moveHead(repo: Repository, oid: string): Promise<void> {
  await writeRef(repo, (await headRef(repo)) ?? "HEAD", oid);
}

/** The oid of a revision, or `undefined` if there is no such thing. */
export async function findRevision(repo: Repository, revision: string): Promise<string | undefined> {
  const [, base = "", suffixes = ""] = /^([^~^]*)(.*)$/s.exec(revision) ?? [];
  if (suffixes.replace(/[~^]\d*/g, "") !== "") return undefined;
  let oid = await findName(repo, base === "@" ? "HEAD" : base);
  for (const [, kind, digits] of suffixes.matchAll(/([~^])(\d*)/g)) {
    const count = digits ? Number(digits) : 1;
    if (oid && count === 0) oid = (await readCommit(repo, oid)).oid;
    const [steps, parent] = kind === "~" ? [count, 0] : [Math.min(count, 1), count - 1];
    for (let step = 0; oid && step < steps; step++) oid = (await readCommit(repo, oid)).parent[parent];
  }
  return oid && (await findObject(repo, oid));
}

async function findName(repo: Repository, name: string): Promise<string | undefined> {
  const oid = await readRef(repo, name);
  return oid ?? (/^[0-9a-f]{4,40}$/i.test(name) ? await findObject(repo, name.toLowerCase()) : undefined);
}

async function findObject(repo: Repository, prefix: string): Promise<string | undefined> {
  return await git.expandOid({ ...repo.library, oid: prefix }).catch(ifNotFound);
}

export async function resolveRevision(repo: Repository, revision: string): Promise<string> {
  const oid = await findRevision(repo, revision);
  if (oid) return oid;
  throw new Error(
    revision === "HEAD" ? "the current branch has no commits yet" : `unknown revision '${revision}'`,
  );
}

/** As `resolveRevision`, through any tags to a commit. */
export async function resolveCommit(repo: Repository, revision: string): Promise<string> {
  return (await readCommit(repo, await resolveRevision(repo, revision))).oid;
}
