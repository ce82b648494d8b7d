import { inBatches } from "../../base/batches.js";
import type { Change } from "../repo/changes.js";
import { compare } from "../repo/patch.js";
import { asBytes } from "../repo/paths.js";
import type { Repository } from "../repo/repository.js";

const FAULTS: [description: string, pattern: RegExp][] = [
  ["trailing whitespace", /[ \t\r]\n?$/],
  ["space before tab in indent", /^\t* +\t[ \t]*[^ \t\r\n]/],
];

/** How many lines come before the blank ones at the end. */
const lengthOfText = (lines: string[]) => lines.findLastIndex((line) => /[^ \t\r\n]/.test(line)) + 1;

/** What `--check` prints: the added lines that hold a conflict marker or stray white space. */
export async function checkChanges(repo: Repository, changes: Change[]): Promise<string> {
  if (repo.config.get("core.whitespace")) throw new Error("--check with core.whitespace is not supported");
  const reports = await inBatches(changes, async (change) => {
    if (change.isUnmerged) return "";
    const { before, after, edits } = await compare(repo, change);
    const place = (at: number) => `${asBytes(change.path)}:${at + 1}:`;
    let report = "";
    for (const { newStart, newEnd } of edits) {
      for (let at = newStart; at < newEnd; at++) {
        const line = (after[at] as string).replace(/\n?$/, "\n");
        if (/^([<=>|])\1{6}\s/.test(line)) report += `${place(at)} leftover conflict marker\n`;
        const faults = FAULTS.filter(([, pattern]) => pattern.test(line)).map(([description]) => description);
        if (faults.length > 0) report += `${place(at)} ${faults.join(", ")}.\n+${line}`;
      }
    }
    const gainsBlanks = after.length - lengthOfText(after) > before.length - lengthOfText(before);
    return gainsBlanks ? `${report}${place(lengthOfText(after))} new blank line at EOF.\n` : report;
  });
  return reports.join("");
}
