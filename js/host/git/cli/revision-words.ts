// Tells a command line's revisions from its paths, and takes ranges apart.

import { posix } from "node:path";
import { Pathspec } from "../repo/paths.js";
import type { Repository } from "../repo/repository.js";
import { findRevision, peelTo, resolveRevision, splitAtPath } from "../repo/revisions.js";
import { commitAt, mergeBases } from "../repo/walk.js";
import type { Invocation, Place } from "./command.js";

/** An object that a word names. A range names several. */
export interface Named {
  name: string;
  oid: string;
  isExcluded?: boolean;
  /** Its part in `A...B`. */
  role?: "left" | "right" | "base";
}

async function findRange(repo: Repository, word: string): Promise<Named[] | undefined> {
  const [, start, dots, end] = /^(.*?)(\.\.\.?)(.*)$/s.exec(word) ?? [];
  if (!dots || word === "..") return undefined;
  const [from, to] = [start || "HEAD", end || "HEAD"];
  if (splitAtPath(from)[1] === "") return undefined;
  const [a, b] = [await findRevision(repo, from), await findRevision(repo, to)];
  if (!a || !b) return undefined;
  if (dots === "..")
    return [
      { name: from, oid: a, isExcluded: true },
      { name: to, oid: b },
    ];
  const bases = (await mergeBases(repo, a, b)).map(
    (oid): Named => ({ name: oid, oid, isExcluded: true, role: "base" }),
  );
  return [...bases, { name: from, oid: a, role: "left" }, { name: to, oid: b, role: "right" }];
}

/** `A^!`, `A^@` and `A^-n`. */
async function findWithParents(repo: Repository, word: string): Promise<Named[] | undefined> {
  const [, name = "", mark, number] = /^(.+)\^([!@]|-(\d*))$/s.exec(word) ?? [];
  const oid = mark && (await findRevision(repo, name));
  if (!oid) return undefined;
  const { parent } = await commitAt(repo, oid);
  if (mark === "@") return parent.map((each) => ({ name, oid: each }));
  const excluded = mark === "!" ? parent : parent.slice(Number(number || 1) - 1).slice(0, 1);
  if (mark !== "!" && excluded.length === 0) return undefined;
  return [...excluded.map((each) => ({ name, oid: each, isExcluded: true })), { name, oid }];
}

/** What a word names, or `undefined` if it is no revision or range. */
export async function findNamed(repo: Repository, word: string, cwd: string): Promise<Named[] | undefined> {
  const several = (await findRange(repo, word)) ?? (await findWithParents(repo, word));
  if (several) return several;
  const name = word.replace(/^\^/, "");
  const oid = await findRevision(repo, name, cwd);
  return oid ? [{ name, oid, isExcluded: name !== word }] : undefined;
}

/** Without a `--`, only what exists or is a pattern passes for a path. */
export async function requirePath(repo: Repository, { cwd }: Place, word: string): Promise<void> {
  if (/[*?[]|^:[(!^/]/.test(word) && !/[@^]\{/.test(word)) return;
  if (word !== "" && (await repo.files.lstat(posix.resolve(cwd, word)))) return;
  // This says what is wrong with `<revision>:<path>`.
  if (splitAtPath(word)[1] !== undefined) await resolveRevision(repo, word, cwd);
  throw new Error(`ambiguous argument '${word}': unknown revision or path not in the working tree.`);
}

/** `revisions` has a list for each word. */
export async function splitRevisions(repo: Repository, { args, place }: Pick<Invocation, "args" | "place">) {
  const revisions: Named[][] = [];
  for (const word of args.before) {
    const named = await findNamed(repo, word, place.cwd);
    if (!named && args.after) throw new Error(`bad revision '${word}'`);
    if (!named) break;
    const mayBePath = !args.after && !repo.isBare && !word.includes(":");
    if (mayBePath && (await repo.files.lstat(posix.resolve(place.cwd, word))))
      throw new Error(`ambiguous argument '${word}': both revision and filename. Put '--' before paths.`);
    revisions.push(named);
  }
  const unmarked = args.before.slice(revisions.length);
  for (const word of unmarked) await requirePath(repo, place, word);
  const paths = args.after ?? unmarked;
  return { revisions, paths, spec: Pathspec.typed(place, paths) };
}

/** The commits among `named`. Git passes over other objects when it walks. */
export async function commitsOf(repo: Repository, named: readonly Named[]): Promise<Named[]> {
  const commits: Named[] = [];
  for (const each of named) {
    const oid = await peelTo(repo, each.oid, "commit");
    if (oid) commits.push({ ...each, oid });
  }
  return commits;
}
