import { toBytes } from "../../base/bytes.js";
import type { GitCommit, GitObject, GitTreeEntry } from "../../workspace/clients/git.js";
import { readIndex } from "../repo/index-file.js";
import { blobOid, readCommit, readObject, writeObject } from "../repo/objects.js";
import { relativeTo, sorted } from "../repo/paths.js";
import { type Call, Repository } from "../repo/repository.js";
import { findInTree, resolveAs, resolveCommit, resolveRevision } from "../repo/revisions.js";
import { Mode, readTree, snapshotOf } from "../repo/trees.js";
import { walk } from "../repo/walk.js";
import { depthLimit, type Options } from "./options.js";

export async function log(repo: Repository, { ref = "HEAD", depth }: Options<"log">): Promise<GitCommit[]> {
  const limit = depthLimit(depth) ?? Number.POSITIVE_INFINITY;
  const commits: GitCommit[] = [];
  for await (const commit of walk(repo, [await resolveCommit(repo, ref)]))
    if (commits.push(commit) >= limit) break;
  return commits;
}

export async function show(repo: Repository, { ref }: Options<"show">): Promise<GitCommit> {
  return readCommit(repo, await resolveRevision(repo, ref));
}

export function revParse(repo: Repository, { ref }: Options<"revParse">): Promise<string> {
  return resolveRevision(repo, ref);
}

export async function lsFiles(repo: Repository, { ref }: Options<"lsFiles">): Promise<string[]> {
  if (ref === undefined) return sorted((await readIndex(repo)).paths());
  return sorted((await snapshotOf(repo, await resolveRevision(repo, ref))).keys());
}

/** The oid of what a commit or tree has at `path`. */
async function oidAt(repo: Repository, revision: string, path: string): Promise<string> {
  const entry = await findInTree(repo, await resolveAs(repo, revision, "tree"), relativeTo(repo.dir, path));
  if (!entry) throw new Error(`'${path}' does not exist in '${revision}'`);
  return entry.oid;
}

export async function lsTree(
  repo: Repository,
  { ref, path = "" }: Options<"lsTree">,
): Promise<GitTreeEntry[]> {
  const types: Record<number, GitTreeEntry["type"]> = { [Mode.tree]: "tree", [Mode.submodule]: "commit" };
  return (await readTree(repo, await oidAt(repo, ref, path))).map(({ mode, name, oid }) => ({
    mode: mode.toString(8).padStart(6, "0"),
    path: name,
    oid,
    type: types[mode] ?? "blob",
  }));
}

export async function hashObject(call: Call, { content, write }: Options<"hashObject">): Promise<string> {
  const bytes = toBytes(content);
  return write ? writeObject(await Repository.open(call), "blob", bytes) : blobOid(bytes);
}

export async function catFile(
  repo: Repository,
  { oid: name, filepath }: Options<"catFile">,
): Promise<GitObject> {
  const oid = await (filepath === undefined ? resolveRevision(repo, name) : oidAt(repo, name, filepath));
  const { type, bytes } = await readObject(repo, oid);
  return { oid, bytes: new Uint8Array(bytes), type };
}
