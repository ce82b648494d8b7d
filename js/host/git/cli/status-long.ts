import { statusOf } from "../repo/changes.js";
import type { Conflict } from "../repo/index-file.js";
import type { Status, UnstagedChange } from "../repo/status.js";
import { lines } from "../repo/text.js";
import type { Worktree } from "../repo/worktree.js";
import { type Head, headLines, hint } from "./status-head.js";

const CHANGES: Record<string, string> = {
  A: "new file",
  D: "deleted",
  M: "modified",
  R: "renamed",
  T: "typechange",
};
const CONFLICTS: Record<string, string> = {
  DD: "both deleted",
  AU: "added by us",
  UD: "deleted by them",
  UA: "added by them",
  DU: "deleted by us",
  AA: "both added",
  UU: "both modified",
};

export function conflictCode([base, ours, theirs]: Conflict): string {
  if (ours && theirs) return base ? "UU" : "AA";
  if (base) return ours ? "UD" : theirs ? "DU" : "DD";
  return ours ? "AU" : "UA";
}

export interface Report {
  tree: Worktree;
  head: Head;
  status: Status;
  /** A path as it is printed. */
  shown(path: string): string;
  listsUntracked: boolean;
  /** Set when `git commit` explains why it made none. */
  refusedBy?: "commit" | "amend";
  /** The index is compared with nothing. */
  isInitial: boolean;
}

function changeLine(change: UnstagedChange, shown: Report["shown"]): string {
  const { path, renamed, submodule } = change;
  const notes = [
    submodule?.hasNewCommits && "new commits",
    submodule?.isModified && "modified content",
    submodule?.hasUntracked && "untracked content",
  ].filter(Boolean);
  const name = (renamed ? `${shown(renamed.from)} -> ` : "") + shown(path);
  return `\t${`${CHANGES[statusOf(change)]}:`.padEnd(12)}${name}${submodule ? ` (${notes.join(", ")})` : ""}`;
}

function resolutionHint(codes: string[]): string {
  const isPlain = !codes.some((code) => code.includes("D"));
  if (isPlain) return hint('use "git add <file>..." to mark resolution');
  if (codes.every((code) => code === "DD")) return hint('use "git rm <file>..." to mark resolution');
  return hint('use "git add/rm <file>..." as appropriate to mark resolution');
}

function verdict({ status, listsUntracked, refusedBy, isInitial }: Report): [text: string, advice?: string] {
  if (refusedBy === "amend") return ["No changes"];
  if (status.unstaged.length + status.unmerged.length > 0)
    return ["no changes added to commit", 'use "git add" and/or "git commit -a"'];
  if (status.untracked.length > 0)
    return ["nothing added to commit but untracked files present", 'use "git add" to track'];
  if (isInitial) return ["nothing to commit", 'create/copy files and use "git add" to track'];
  return listsUntracked
    ? ["nothing to commit, working tree clean"]
    : ["nothing to commit", "use -u to show untracked files"];
}

export async function longStatus(report: Report): Promise<string> {
  const { tree, head, status, shown, refusedBy, isInitial } = report;
  const { staged, unstaged, unmerged, untracked, ignored } = status;
  const { repo } = tree;
  const top = await headLines(repo, head, unmerged.length > 0, refusedBy !== undefined);
  const hasHints = repo.config.boolean("advice.statusHints") ?? true;
  const withoutHints = (rows: string[]) => (hasHints ? rows : rows.filter((row) => !row.startsWith("  (")));
  const advised = (text: string, advice?: string) => `${text}${advice && hasHints ? ` (${advice})` : ""}\n`;
  const section = (title: string, hints: string[], rows: string[]) =>
    rows.length > 0 ? lines([`${title}:`, ...withoutHints(hints), ...rows, ""]) : "";
  const listing = (title: string, command: string, paths: string[]) =>
    section(
      title,
      [hint(`use "git ${command} <file>..." to include in what will be committed`)],
      paths.map((path) => `\t${shown(path)}`),
    );

  const unstage = top.isConcluding
    ? []
    : [hint(`use "git ${isInitial ? "rm --cached" : "restore --staged"} <file>..." to unstage`)];
  const codes = unmerged.map((path) => conflictCode(tree.index.conflicts.get(path) as Conflict));
  const conflictRows = unmerged.map(
    (path, at) => `\t${`${CONFLICTS[codes[at] as string]}:`.padEnd(17)}${shown(path)}`,
  );
  const unstagedHints = [
    hint(
      `use "git ${unstaged.every(({ after }) => after) ? "add" : "add/rm"} <file>..." to update what will be committed`,
    ),
    hint('use "git restore <file>..." to discard changes in working directory'),
  ];
  if (unstaged.some(({ submodule }) => submodule?.isModified || submodule?.hasUntracked))
    unstagedHints.push(hint("commit or discard the untracked or modified content in submodules"));

  const text =
    lines(withoutHints(top.lines)) +
    (isInitial ? `\n${refusedBy ? "Initial commit" : "No commits yet"}\n\n` : "") +
    section(
      "Changes to be committed",
      unstage,
      staged.map((change) => changeLine(change, shown)),
    ) +
    section("Unmerged paths", [...unstage, resolutionHint(codes)], conflictRows) +
    section(
      "Changes not staged for commit",
      unstagedHints,
      unstaged.map((change) => changeLine(change, shown)),
    ) +
    listing("Untracked files", "add", untracked) +
    listing("Ignored files", "add -f", ignored);
  if (staged.length === 0 && !(top.isMerging && unmerged.length === 0))
    return text + advised(...verdict(report));
  return (
    text +
    (report.listsUntracked
      ? ""
      : advised("Untracked files not listed", "use -u option to show untracked files"))
  );
}
