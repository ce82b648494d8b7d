import type { GitDiffSummaryEntry } from "../../workspace/clients/git.js";
import { quotePath } from "../repo/quote.js";

const WIDEST_BAR = 50;

export function lines(items: readonly string[]): string {
  return items.map((item) => `${item}\n`).join("");
}

export function abbreviate(oid: string): string {
  return oid.slice(0, 7);
}

export { quotePath };

/** A message's lines, without white space at their ends or blank ones around them. */
export function messageRows(message: string): string[] {
  const rows = message.split("\n").map((row) => row.replace(/(?<![ \t\r])[ \t\r]+$/, ""));
  return rows.slice(rows.findIndex(Boolean), rows.findLastIndex(Boolean) + 1);
}

/** The subject is the first paragraph, on one line. */
export function splitMessage(message: string): { subject: string; body: string } {
  const rows = message.split("\n");
  const next = (from: number, hasText: boolean) => {
    const found = rows.findIndex((row, at) => at >= from && /[^ \t\r]/.test(row) === hasText);
    return found < 0 ? rows.length : found;
  };
  const end = next(next(0, true), false);
  return {
    subject: messageRows(rows.slice(0, end).join("\n")).join(" "),
    body: rows.slice(next(end, true)).join("\n"),
  };
}

export function diffStat(entries: readonly GitDiffSummaryEntry[]): string {
  if (entries.length === 0) return "";
  let [nameWidth, most, added, removed] = [0, 0, 0, 0];
  for (const { path, insertions, deletions } of entries) {
    nameWidth = Math.max(nameWidth, quotePath(path).length);
    most = Math.max(most, insertions + deletions);
    added += insertions;
    removed += deletions;
  }
  const bar = (sign: string, count: number) => sign.repeat(Math.ceil(count * Math.min(1, WIDEST_BAR / most)));
  const rows = entries.map(({ path, insertions, deletions }) => {
    const count = String(insertions + deletions).padStart(String(most).length);
    return ` ${quotePath(path).padEnd(nameWidth)} | ${count} ${bar("+", insertions)}${bar("-", deletions)}`.trimEnd();
  });
  const counted = (count: number, noun: string) => ` ${count} ${noun}${count === 1 ? "" : "s"}`;
  const totals = [`${counted(entries.length, "file")} changed`];
  if (added > 0 || removed === 0) totals.push(`${counted(added, "insertion")}(+)`);
  if (removed > 0 || added === 0) totals.push(`${counted(removed, "deletion")}(-)`);
  return lines([...rows, totals.join(",")]);
}
