// The messages that git proposes for a merge.

import { shownDate } from "../repo/commit.js";
import { abbreviate, parseTag, readObject } from "../repo/objects.js";
import { BRANCHES, headRef, REMOTES, readRef, shortName, TAGS } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { findRefName, resolveRevision } from "../repo/revisions.js";
import { listCommits } from "../repo/walk.js";

/** `what` is such as `branch 'main' of https://example.com/a`. */
export async function mergeTitle(repo: Repository, what: string): Promise<string> {
  const into = shortName((await headRef(repo)) ?? "HEAD");
  const unnamed = repo.config.all("merge.suppressDest");
  return `Merge ${what}${(unnamed.length > 0 ? unnamed : ["main", "master"]).includes(into) ? "" : ` into ${into}`}`;
}

async function describe(repo: Repository, name: string, tagName: string | undefined): Promise<string> {
  const ref = await findRefName(repo, name);
  const shown = ref && name.includes("@{") ? shortName(ref) : name;
  if (ref?.startsWith(BRANCHES)) return `branch '${shown}'`;
  if (ref?.startsWith(TAGS)) return `tag '${shown}'`;
  if (ref?.startsWith(REMOTES)) return `remote-tracking branch '${shown}'`;
  const [, branch, steps] = /^([^~^]+)(\^+|~\d*)$/.exec(name) ?? [];
  if (branch && (await readRef(repo, BRANCHES + branch)))
    return `branch '${branch}'${/^~0+$/.test(steps ?? "") ? "" : " (early part)"}`;
  return `${tagName === undefined ? "commit" : "tag"} '${name}'`;
}

/** The message for merging the revision `name`, and whether it is a tag that only a merge commit would record. */
export async function proposeMerge(repo: Repository, name: string) {
  const oid = await resolveRevision(repo, name);
  const { type, bytes } = await readObject(repo, oid);
  const tag = type === "tag" ? parseTag(oid, bytes) : undefined;
  if (tag && /^-----BEGIN \w+ (SIGNATURE|MESSAGE)-----$/m.test(tag.message))
    throw new Error(`merging a signed tag is not supported: merge '${name}^0'`);
  const title = await mergeTitle(repo, await describe(repo, name, tag?.name));
  return {
    message: tag?.message ? `${title}\n\n${tag.message.replace(/\n$/, "")}` : title,
    isStrayTag: tag !== undefined && (await readRef(repo, TAGS + tag.name)) !== oid,
  };
}

export async function squashMessage(repo: Repository, ours: string, theirs: string): Promise<string> {
  let text = "Squashed commit of the following:\n";
  for (const { oid, parent, author, message } of await listCommits(repo, [theirs], { exclude: [ours] })) {
    text += `\ncommit ${oid}\n`;
    if (parent.length > 1)
      text += `Merge: ${(await Promise.all(parent.map((each) => abbreviate(repo, each)))).join(" ")}\n`;
    text += `Author: ${author.name} <${author.email}>\nDate:   ${shownDate(author)}\n\n`;
    for (const line of message.trimEnd().split("\n")) text += `    ${line}\n`;
  }
  return text;
}
