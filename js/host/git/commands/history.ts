import { toBytes } from "../../base/bytes.js";
import type { GitCommit, GitObject, GitTreeEntry } from "../../workspace/clients/git.js";
import { readIndex } from "../repo/index-file.js";
import { blobOid, readCommit, readObject, writeObject } from "../repo/objects.js";
import { breathe } from "../repo/pace.js";
import { relativeTo, sorted } from "../repo/paths.js";
import { resolveRevision } from "../repo/refs.js";
import { type Call, Repository } from "../repo/repository.js";
import { Mode, readTree, snapshotOf } from "../repo/trees.js";
import { depthLimit, type Options } from "./options.js";

export async function log(repo: Repository, { ref = "HEAD", depth }: Options<"log">): Promise<GitCommit[]> {
  const limit = depthLimit(depth) ?? Number.POSITIVE_INFINITY;
  const shallow = new Set((await repo.files.readText(repo.own("shallow"))).split("\n"));
  const newestFirst = [await show(repo, { ref })];
  const seen = new Set<string>();
  const commits: GitCommit[] = [];
  for (let next = newestFirst.shift(); next && commits.length < limit; next = newestFirst.shift()) {
    commits.push(next);
    for (const oid of shallow.has(next.oid) ? [] : next.parent) {
      if (seen.has(oid)) continue;
      seen.add(oid);
      newestFirst.push(await readCommit(repo, oid));
    }
    newestFirst.sort((a, b) => b.committer.timestamp - a.committer.timestamp);
    await breathe();
  }
  return commits;
}

export async function show(repo: Repository, { ref }: Options<"show">): Promise<GitCommit> {
  return readCommit(repo, await resolveRevision(repo, ref));
}

export function revParse(repo: Repository, { ref }: Options<"revParse">): Promise<string> {
  return resolveRevision(repo, ref);
}

export async function lsFiles(repo: Repository, { ref }: Options<"lsFiles">): Promise<string[]> {
  const files = ref === undefined ? readIndex(repo) : snapshotOf(repo, await resolveRevision(repo, ref));
  return sorted((await files).keys());
}

/** The oid of what a commit or tree has at `path`. */
async function findInTree(repo: Repository, revision: string, path: string): Promise<string> {
  let oid = await resolveRevision(repo, revision);
  if ((await readObject(repo, oid)).type !== "tree") oid = (await readCommit(repo, oid)).tree;
  for (const segment of relativeTo(repo.dir, path).split("/").filter(Boolean)) {
    const entry = (await readTree(repo, oid)).find(({ name }) => name === segment);
    if (!entry) throw new Error(`'${path}' does not exist in '${revision}'`);
    oid = entry.oid;
  }
  return oid;
}

export async function lsTree(
  repo: Repository,
  { ref, path = "" }: Options<"lsTree">,
): Promise<GitTreeEntry[]> {
  const types: Record<number, GitTreeEntry["type"]> = { [Mode.tree]: "tree", [Mode.submodule]: "commit" };
  return (await readTree(repo, await findInTree(repo, ref, path))).map(({ mode, name, oid }) => ({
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
  const oid = await (filepath === undefined ? resolveRevision(repo, name) : findInTree(repo, name, filepath));
  const { type, bytes } = await readObject(repo, oid);
  return { oid, bytes: new Uint8Array(bytes), type };
}
