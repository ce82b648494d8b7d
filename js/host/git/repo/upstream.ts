import { expandRef } from "./refs.js";
import type { Repository } from "./repository.js";

export interface Upstream {
  /** A remote's name, or `.` for a local branch. */
  remote: string;
  /** The branch's full name on the remote. */
  merge: string;
  /** The ref that stands for it here, which need not exist. */
  ref?: string;
}

/** What `name` becomes when it is carried from one side of a refspec to the other. */
export function carry(name: string, from: string, to: string): string | undefined {
  const [before = "", after] = from.split("*");
  if (after === undefined) return name === from ? to : undefined;
  const middle = name.slice(before.length, name.length - after.length);
  return before + middle + after === name ? to.replace("*", () => middle) : undefined;
}

async function fetchSpecs(repo: Repository, remote: string): Promise<[there: string, here: string][]> {
  const specs = repo.config.all(`remote.${remote}.fetch`).map((spec) => spec.replace(/^\+/, "").split(":"));
  return specs.flatMap(([there, here]) => (there && here ? [[there, here]] : []));
}

/** The ref that stands here for `ref` of `remote`. */
export async function trackingRef(
  repo: Repository,
  remote: string,
  ref: string,
): Promise<string | undefined> {
  if (remote === ".") return (await expandRef(repo, ref))?.ref ?? ref;
  return (await fetchSpecs(repo, remote)).map(([there, here]) => carry(ref, there, here)).find(Boolean);
}

/** The branch of `remote` that a remote-tracking ref stands for. */
export async function trackedRef(repo: Repository, remote: string, ref: string): Promise<string | undefined> {
  return (await fetchSpecs(repo, remote)).map(([there, here]) => carry(ref, here, there)).find(Boolean);
}

/** `branch` is a short name. */
export async function upstreamOf(repo: Repository, branch: string): Promise<Upstream | undefined> {
  const remote = repo.config.get(`branch.${branch}.remote`);
  const [merge] = repo.config.all(`branch.${branch}.merge`);
  return remote && merge ? { remote, merge, ref: await trackingRef(repo, remote, merge) } : undefined;
}

export async function writeUpstream(repo: Repository, branch: string, upstream: Upstream | undefined) {
  await repo.configure(`branch.${branch}.remote`, upstream?.remote);
  await repo.configure(`branch.${branch}.merge`, upstream?.merge);
}
