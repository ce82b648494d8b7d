// What a repository's config says of its remotes.

import type { Config } from "../repo/config.js";
import { BRANCHES, headRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";

export interface Remote {
  /** The URL itself, for one that has no name. */
  name: string;
  isNamed: boolean;
  url: string;
}

export function remoteNames(config: Config): string[] {
  return config.subsections("remote");
}

/** Applies the longest `url.<base>.<key>` that fits. */
function rewritten(config: Config | undefined, url: string, key: string): string | undefined {
  const rules = config
    ?.subsections("url")
    .flatMap((base) => config.all(`url.${base}.${key}`).map((start) => ({ base, start })));
  const [rule] = (rules ?? [])
    .filter(({ start }) => url.startsWith(start))
    .sort((a, b) => b.start.length - a.start.length);
  return rule && rule.base + url.slice(rule.start.length);
}

/** A name that is no remote's is taken for a URL. */
export function urlsOf(config: Config | undefined, name: string, direction: "fetch" | "push"): string[] {
  const plain = (url: string) => rewritten(config, url, "insteadOf") ?? url;
  const own = config?.all(`remote.${name}.url`) ?? [];
  const urls = own.length > 0 ? own : [name];
  if (direction === "fetch") return urls.map(plain);
  const pushUrls = config?.all(`remote.${name}.pushurl`) ?? [];
  if (pushUrls.length > 0) return pushUrls.map(plain);
  return urls.map((url) => rewritten(config, url, "pushInsteadOf") ?? plain(url));
}

export function findRemote(config: Config | undefined, name: string, direction: "fetch" | "push"): Remote {
  const [url = name, ...others] = urlsOf(config, name, direction);
  if (direction === "push" && others.length > 0)
    throw new Error("pushing to a remote with several URLs is not supported");
  if (url === name && /^[\w-]+$/.test(name)) throw new Error(`no such remote '${name}'`);
  return { name, url, isNamed: config !== undefined && remoteNames(config).includes(name) };
}

export async function currentBranch(repo: Repository): Promise<string | undefined> {
  return (await headRef(repo))?.slice(BRANCHES.length);
}

/** The remote that a command on `branch` means when it names none. */
export function defaultRemote(
  { config }: Repository,
  branch: string | undefined,
  direction: "fetch" | "push",
): string {
  const own = (key: string) => (branch === undefined ? undefined : config.get(`branch.${branch}.${key}`));
  const forPush = direction === "push" ? (own("pushRemote") ?? config.get("remote.pushDefault")) : undefined;
  const [only = "origin", ...others] = remoteNames(config);
  return forPush ?? own("remote") ?? (others.length === 0 ? only : "origin");
}
