import { signatures } from "./identity.js";
import { personLine } from "./objects.js";
import { parentsOf } from "./paths.js";
import type { Repository } from "./repository.js";

export const NO_OID = "0".repeat(40);

/** Git asks for no identity to move a ref. */
const NOBODY = { name: "unknown", email: "unknown@localhost" };

export interface ReflogEntry {
  old: string;
  oid: string;
  /** `Name <email> seconds zone` */
  signature: string;
  message: string;
}

const fileOf = (repo: Repository, ref: string) => repo.own(`logs/${ref}`);

function encode({ old, oid, signature, message }: ReflogEntry): string {
  return `${old} ${oid} ${signature}${message && `\t${message}`}\n`;
}

/** Newest first, so that `ref@{n}` is entry `n`. `ref` is a full name. */
export async function readReflog(repo: Repository, ref: string): Promise<ReflogEntry[]> {
  const text = await repo.files.readText(fileOf(repo, ref));
  const rows = text.matchAll(/^([0-9a-f]{40}) ([0-9a-f]{40}) ([^>\n]*> \d+ [-+]\d{4})\t?([^\n]*)/gm);
  return Array.from(rows, ([, old = "", oid = "", signature = "", message = ""]) => {
    return { old, oid, signature, message };
  }).reverse();
}

export function writeReflog(repo: Repository, ref: string, entries: ReflogEntry[]): Promise<void> {
  return repo.files.write(fileOf(repo, ref), entries.map(encode).reverse().join(""));
}

function startsLog(repo: Repository, ref: string): boolean {
  const setting = repo.config.get("core.logAllRefUpdates")?.toLowerCase();
  if (ref === "refs/stash" || (setting === "always" && ref.startsWith("refs/"))) return true;
  const isOn = setting === undefined ? !repo.isBare : !["false", "no", "off", "0"].includes(setting);
  return isOn && /^(HEAD$|refs\/(heads|remotes|notes)\/)/.test(ref);
}

/** Notes a move of `ref`, if git keeps a log for it. */
export async function appendReflog(
  repo: Repository,
  ref: string,
  old: string | undefined,
  oid: string,
  reason: string,
): Promise<void> {
  const before = await repo.files.read(fileOf(repo, ref));
  if (!before && !startsLog(repo, ref)) return;
  const signature = personLine((await signatures(repo, {}, NOBODY)).committer);
  const message = reason.replace(/[ \t\n\r]+/g, " ").replace(/^ | $/g, "");
  const row = Buffer.from(encode({ old: old ?? NO_OID, oid, signature, message }));
  await repo.files.write(fileOf(repo, ref), before ? Buffer.concat([before, row]) : row);
}

export async function deleteReflog(repo: Repository, ref: string): Promise<void> {
  if (!(await repo.files.lstat(fileOf(repo, ref)))?.isFile) return;
  await repo.files.remove(fileOf(repo, ref));
  for (const parent of parentsOf(ref).slice(2).reverse()) await repo.files.prune(fileOf(repo, parent));
}

/** The branch or oid that was checked out `steps` switches ago: `@{-1}`, or `-`. */
export async function previousCheckout(repo: Repository, steps: number): Promise<string | undefined> {
  const entries = await readReflog(repo, "HEAD");
  return entries.flatMap(({ message }) => /^checkout: moving from (\S+) to /.exec(message)?.[1] ?? [])[
    steps - 1
  ];
}
