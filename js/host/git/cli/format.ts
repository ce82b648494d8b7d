import type { GitCommit, GitDiffSummaryEntry, GitPerson, GitTreeEntry } from "../../workspace/clients/git.js";
import { quotePath } from "../repo/quote.js";

const WIDEST_BAR = 50;

export function lines(items: readonly string[]): string {
  return items.map((item) => `${item}\n`).join("");
}

export function abbreviate(oid: string): string {
  return oid.slice(0, 7);
}

export { quotePath };

/** The subject is the first paragraph, on one line. */
export function splitMessage(message: string): { subject: string; body: string } {
  const rows = message.trim().split("\n");
  const blank = rows.findIndex((row) => row.trim() === "");
  const end = blank < 0 ? rows.length : blank;
  const subject = rows.slice(0, end).map((row) => row.trimEnd());
  return { subject: subject.join(" "), body: lines(rows.slice(end)).replace(/^\s*\n/, "") };
}

/** `timezoneOffset` has the sign of `Date.getTimezoneOffset`, which is the opposite of the printed one. */
function dateOf({ timestamp, timezoneOffset }: GitPerson): string {
  const local = new Date((timestamp - timezoneOffset * 60) * 1000).toJSON() ?? new Date(0).toJSON();
  const minutes = Math.abs(timezoneOffset);
  const zone = String(Math.floor(minutes / 60) * 100 + (minutes % 60)).padStart(4, "0");
  return `${local.slice(0, -5).replace("T", " ")} ${timezoneOffset > 0 ? "-" : "+"}${zone}`;
}

export function commitBlock({ oid, author, message }: GitCommit): string {
  const rows = message.trimEnd().split("\n");
  const head = [`commit ${oid}`, `Author: ${author.name} <${author.email}>`, `Date:   ${dateOf(author)}`, ""];
  return lines([...head, ...rows.map((row) => `    ${row}`)]);
}

/** Fills in the placeholders of `log --format`. Like git, it leaves those that it does not know. */
export function formatCommit(format: string, { oid, author, committer, message }: GitCommit): string {
  const { subject, body } = splitMessage(message);
  const values: Record<string, string> = {
    H: oid,
    h: abbreviate(oid),
    s: subject,
    b: body,
    an: author.name,
    ae: author.email,
    ad: dateOf(author),
    cn: committer.name,
    ce: committer.email,
    cd: dateOf(committer),
    n: "\n",
    "%": "%",
  };
  return format.replace(/%([ac]?.)/g, (placeholder, key: string) => values[key] ?? placeholder);
}

export function treeLine({ mode, type, oid, path }: GitTreeEntry): string {
  return `${mode} ${type} ${oid}\t${quotePath(path)}`;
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
