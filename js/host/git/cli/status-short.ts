// The forms of `git status` that have a line for each path.

import { statusOf } from "../repo/changes.js";
import type { Conflict } from "../repo/index-file.js";
import { sorted } from "../repo/paths.js";
import { NO_OID } from "../repo/reflog.js";
import type { Status, UnstagedChange } from "../repo/status.js";
import { type Entry, Mode } from "../repo/trees.js";
import type { Head } from "./status-head.js";
import { conflictCode, type Report } from "./status-long.js";

export interface Layout {
  withBranch: boolean;
  /** `-z` */
  isRaw: boolean;
  isPorcelain: boolean;
}

interface Row {
  path: string;
  staged?: UnstagedChange;
  unstaged?: UnstagedChange;
}

function rowsOf({ staged, unstaged }: Status, more: string[] = []): Row[] {
  const [inIndex, inFiles] = [staged, unstaged].map(
    (changes) => new Map(changes.map((each) => [each.path, each])),
  );
  const paths = sorted(new Set([...[...staged, ...unstaged].map(({ path }) => path), ...more]));
  return paths.map((path) => ({ path, staged: inIndex?.get(path), unstaged: inFiles?.get(path) }));
}

function branchLine({ oid, branch, upstream }: Head): string {
  const start = `## ${oid ? "" : "No commits yet on "}${branch ?? "HEAD (no branch)"}`;
  if (!upstream) return start;
  const notes = Object.entries(upstream.counts ?? {}).flatMap(([word, count]) =>
    count ? `${word} ${count}` : [],
  );
  if (!upstream.counts) notes.push("gone");
  return `${start}...${upstream.name}${notes.length > 0 ? ` [${notes.join(", ")}]` : ""}`;
}

export function shortStatus(
  { tree, head, status, shown }: Report,
  { withBranch, isRaw, isPorcelain }: Layout,
): string[] {
  const name = (path: string) => {
    const text = shown(path);
    return !isRaw && text.includes(" ") && text[0] !== '"' ? `"${text}"` : text;
  };
  const letter = (change: UnstagedChange | undefined) => {
    const inner = isPorcelain ? undefined : change?.submodule;
    if (inner && !inner.hasNewCommits) return inner.isModified ? "m" : "?";
    return change ? statusOf(change) : " ";
  };
  const tracked = rowsOf(status, status.unmerged).map(({ path, staged, unstaged }) => {
    const conflict = tree.index.conflicts.get(path);
    const code = conflict ? conflictCode(conflict) : letter(staged) + letter(unstaged);
    const from = (staged?.renamed ?? unstaged?.renamed)?.from;
    if (from === undefined) return `${code} ${name(path)}`;
    return isRaw ? `${code} ${path}\0${from}` : `${code} ${name(from)} -> ${name(path)}`;
  });
  return [
    ...(withBranch ? [branchLine(head)] : []),
    ...tracked,
    ...status.untracked.map((path) => `?? ${name(path)}`),
    ...status.ignored.map((path) => `!! ${name(path)}`),
  ];
}

function branchHeaders({ oid, branch, upstream }: Head): string[] {
  const headers = [`oid ${oid ?? "(initial)"}`, `head ${branch ?? "(detached)"}`];
  if (upstream) headers.push(`upstream ${upstream.name}`);
  if (upstream?.counts) headers.push(`ab +${upstream.counts.ahead} -${upstream.counts.behind}`);
  return headers.map((header) => `# branch.${header}`);
}

/** Whether it is a submodule, the modes of the stored versions and of the file, and the oids of the stored ones. */
function details(
  stored: (Entry | undefined)[],
  file: Entry | undefined,
  inner?: UnstagedChange["submodule"],
): string {
  const all = [...stored, file];
  const flags = `${inner?.hasNewCommits ? "C" : "."}${inner?.isModified ? "M" : "."}${inner?.hasUntracked ? "U" : "."}`;
  return [
    all.some((entry) => entry?.mode === Mode.submodule) ? `S${flags}` : "N...",
    ...all.map((entry) => (entry?.mode ?? 0).toString(8).padStart(6, "0")),
    ...stored.map((entry) => entry?.oid ?? NO_OID),
  ].join(" ");
}

export async function statusV2(
  { tree, head, status, shown }: Report,
  { withBranch, isRaw }: Layout,
): Promise<string[]> {
  const changed = rowsOf(status).map(({ path, staged, unstaged }) => {
    const code = [staged, unstaged].map((change) => (change ? statusOf(change) : ".")).join("");
    const inIndex = unstaged ? unstaged.before : staged?.after;
    const fields = details(
      [staged ? staged.before : inIndex, inIndex],
      unstaged ? unstaged.after : inIndex,
      unstaged?.submodule,
    );
    const renamed = staged?.renamed ?? unstaged?.renamed;
    if (!renamed) return `1 ${code} ${fields} ${shown(path)}`;
    return `2 ${code} ${fields} R${renamed.similarity} ${shown(path)}${isRaw ? "\0" : "\t"}${shown(renamed.from)}`;
  });
  const files = await tree.look(status.unmerged);
  const unmerged = status.unmerged.map((path) => {
    const conflict = tree.index.conflicts.get(path) as Conflict;
    return `u ${conflictCode(conflict)} ${details(conflict, files.get(path))} ${shown(path)}`;
  });
  return [
    ...(withBranch ? branchHeaders(head) : []),
    ...changed,
    ...unmerged,
    ...status.untracked.map((path) => `? ${shown(path)}`),
    ...status.ignored.map((path) => `! ${shown(path)}`),
  ];
}
