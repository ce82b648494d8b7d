// Makes a commit on HEAD, which ends any merge, cherry-pick or revert that is under way.

import { posix } from "node:path";
import { inBatches } from "../../base/batches.js";
import type { GitCommit, GitPerson } from "../../workspace/clients/git.js";
import { treeChanges } from "./changes.js";
import { countChanges, formatShortstat, formatSummary } from "./diffstat.js";
import { abbreviate, personLine, readCommit, writeCommit } from "./objects.js";
import { headRef, readRef, shortName, updateRef } from "./refs.js";
import { withRenames } from "./renames.js";
import type { Repository } from "./repository.js";
import { isAncestor } from "./walk.js";

const STATE_FILES =
  "MERGE_HEAD MERGE_MSG MERGE_MODE MERGE_RR SQUASH_MSG AUTO_MERGE CHERRY_PICK_HEAD REVERT_HEAD";

/** The commits that are being merged into HEAD. */
export async function mergeHeads(repo: Repository): Promise<string[]> {
  return (await repo.files.readText(repo.own("MERGE_HEAD"))).match(/^[0-9a-f]{40}/gm) ?? [];
}

/** Forgets a merge, cherry-pick or revert. A series of picks is kept, unless this was its last. */
export async function endOperation(repo: Repository): Promise<void> {
  const { files } = repo;
  const present = new Set((await files.list(repo.gitdir)).map(({ name }) => name));
  if (present.has("MERGE_AUTOSTASH"))
    throw new Error("a merge that was begun with --autostash is not supported");
  const stale = STATE_FILES.split(" ").filter((name) => present.has(name));
  await inBatches(stale, (name) => files.remove(repo.own(name)));
  if (!present.has("sequencer") || !(present.has("CHERRY_PICK_HEAD") || present.has("REVERT_HEAD"))) return;
  if (/\n./s.test(await files.readText(repo.own("sequencer/todo")))) return;
  for (const { name } of await files.list(repo.own("sequencer")))
    await files.remove(repo.own(`sequencer/${name}`));
  await files.prune(repo.own("sequencer"));
}

/** Throws if stock git would run one of `hooks`, which can change or stop what it does. */
export async function refuseHooks(repo: Repository, hooks: readonly string[], advice = ""): Promise<void> {
  const directory = repo.config.get("core.hooksPath") ?? repo.own("hooks");
  // The usual way to turn hooks off, and it lies outside a guest's root.
  if (directory === "/dev/null") return;
  for (const hook of hooks) {
    const stat = await repo.files.stat(posix.resolve(repo.dir, directory, hook));
    if (stat?.isFile && stat.mode & 0o111)
      throw new Error(`the ${hook} hook cannot be run: hooks are not supported${advice}`);
  }
}

export function refuseSigning(repo: Repository): void {
  if (repo.config.boolean("commit.gpgSign"))
    throw new Error("commit.gpgSign is set, and signing is not supported");
}

/** Drops spaces at the ends of lines, repeated and outer blank lines, and the lines that start with `comment`. */
export function cleanMessage(message: string, comment?: string): string {
  let cleaned = "";
  let gap = "";
  for (const line of message.split("\n")) {
    if (comment && line.startsWith(comment)) continue;
    let end = line.length;
    while (end > 0 && " \t\r".includes(line.charAt(end - 1))) end--;
    if (end > 0) cleaned += `${gap}${line.slice(0, end)}\n`;
    gap = end === 0 && cleaned ? "\n" : "";
  }
  return cleaned;
}

/** The first paragraph, on one line. */
export function subjectOf(message: string): string {
  return (cleanMessage(message).split("\n\n", 1)[0] ?? "").trimEnd().replaceAll("\n", " ");
}

export interface NewCommit {
  /** From `writeSnapshot(repo, index)`. */
  tree: string;
  /** Stored as it is. See `cleanMessage`. */
  message: string;
  author: GitPerson;
  committer: GitPerson;
  /** Takes the place of HEAD's commit. */
  amend?: boolean;
  /** For the reflog, before the subject. The default is that of `git commit`. */
  action?: string;
}

/** The parents are HEAD and what MERGE_HEAD names. */
export async function commitOnHead(
  repo: Repository,
  { amend, action, ...fields }: NewCommit,
): Promise<GitCommit> {
  const [head, merged] = await Promise.all([readRef(repo, "HEAD"), mergeHeads(repo)]);
  let [parent, kind]: [string[], string] = [[], " (initial)"];
  if (amend) {
    if (!head) throw new Error("You have nothing to amend.");
    if (merged.length > 0) throw new Error("You are in the middle of a merge -- cannot amend.");
    if (repo.shallow.has(head)) throw new Error("the oldest commit of a shallow clone cannot be amended");
    [parent, kind] = [(await readCommit(repo, head)).parent, " (amend)"];
  } else if (head && merged.length > 0)
    [parent, kind] = [await mergeParents(repo, [head, ...merged]), " (merge)"];
  else if (head) [parent, kind] = [[head], (await readRef(repo, "CHERRY_PICK_HEAD")) ? " (cherry-pick)" : ""];
  const oid = await writeCommit(repo, { ...fields, parent });
  await updateRef(repo, "HEAD", oid, `${action ?? `commit${kind}`}: ${fields.message.split("\n", 1)[0]}`);
  await endOperation(repo);
  return { ...fields, parent, oid };
}

/** A parent that another one holds is left out, unless the merge was `--no-ff`. */
async function mergeParents(repo: Repository, heads: string[]): Promise<string[]> {
  if ((await repo.files.readText(repo.own("MERGE_MODE"))) === "no-ff") return heads;
  const kept = new Set(heads);
  for (const head of kept) {
    for (const other of kept) if (other !== head && (await isAncestor(repo, head, other))) kept.delete(head);
  }
  return [...kept];
}

export function shownDate(person: GitPerson): string {
  const local = new Date((person.timestamp - person.timezoneOffset * 60) * 1000);
  const [weekday = "", day, month, year, time] = local.toUTCString().split(" ");
  return `${weekday.slice(0, 3)} ${month} ${Number(day)} ${time} ${year} ${personLine(person).slice(-5)}`;
}

/** `[main abc1234] subject`, and what changed. Git shows the date when the author's was not made just now. */
export async function commitSummary(repo: Repository, commit: GitCommit, showsDate = false): Promise<string> {
  const { oid, parent, author, committer } = commit;
  const ref = await headRef(repo);
  const where = (ref ? shortName(ref) : "detached HEAD") + (parent.length === 0 ? " (root-commit)" : "");

  let text = `[${where} ${await abbreviate(repo, oid)}] ${subjectOf(commit.message)}\n`;
  if (author.name !== committer.name || author.email !== committer.email)
    text += ` Author: ${author.name} <${author.email}>\n`;
  if (showsDate) text += ` Date: ${shownDate(author)}\n`;
  if (parent.length > 1) return text;
  const before = parent[0] && (await readCommit(repo, parent[0])).tree;
  const changes = await withRenames(repo, await treeChanges(repo, before, commit.tree));
  if (changes.length === 0) return text;
  return text + formatShortstat(await countChanges(repo, changes)) + (await formatSummary(repo, changes));
}
