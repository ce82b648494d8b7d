// The tables in which fetch and push say what became of each ref.

import type { RefChange } from "../remote/fetch.js";
import { shortName } from "../repo/refs.js";
import { shownUrl, sourceOf } from "../repo/urls.js";

const start = ({ flag, summary }: RefChange) => ` ${flag} ${summary.padEnd(17)} `;

export function fetchTable(url: string, changes: RefChange[]): string {
  const width = changes.reduce((most, { from = "" }) => Math.max(most, shortName(from).length), 10);
  const rows = changes.map((change) => {
    const { from = "", to, reason } = change;
    return `${start(change)}${shortName(from).padEnd(width)} -> ${shortName(to)}${reason ? `  (${reason})` : ""}\n`;
  });
  return rows.length > 0 ? `From ${sourceOf(url)}\n${rows.join("")}` : "";
}

export function pushTable(url: string, changes: RefChange[]): string {
  const rows = changes.map((change) => {
    const { from, to, reason } = change;
    return `${start(change)}${from ? `${shortName(from)} -> ` : ""}${shortName(to)}${reason ? ` (${reason})` : ""}\n`;
  });
  return rows.length > 0 ? `To ${shownUrl(url)}\n${rows.join("")}` : "";
}
