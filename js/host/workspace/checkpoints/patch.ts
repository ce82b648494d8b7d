// Writes changes in the form of `git diff --binary`.

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { codedError } from "../../base/errors.js";
import { extendedHeader } from "../../base/patch-header.js";
import { isWithin, quotedForPatch } from "../../base/paths.js";
import { addon } from "../../native/addon.js";
import { awaited } from "../../native/failure.js";
import type { WorkspaceFs } from "../fs/types.js";
import { binaryLiteral } from "./binary-literal.js";
import type { Change } from "./types.js";

/** What a patch reads of a tree. */
export type PatchSource = Pick<WorkspaceFs, "lstat" | "readlink" | "readFile">;

/** A file or link on one side of a change. */
interface Side {
  fs: PatchSource;
  path: string;
  /** From the patch's root. */
  name: string;
  mode: string;
  size: number;
}

interface Pair {
  old?: Side | undefined;
  next?: Side | undefined;
}

const LINK = "120000";
const NO_FILE = { bytes: Buffer.alloc(0), oid: "0".repeat(40) };

/** For one file and for the whole patch, which has to fit in a string. */
const MAX_BYTES = 256 * 2 ** 20;

/** `git apply` refuses a whole patch that has such a path. */
const GIT_DIRECTORY = /(^|\/)\.git(\/|$)/i;

/**
 * The patch that turns `before` into `after`, for those `changes` that lie under `root`. They must name
 * each file of a directory that was added or deleted. Neither tree may change meanwhile.
 */
export async function writePatch(
  before: PatchSource,
  after: PatchSource,
  changes: readonly Change[],
  root = "/",
): Promise<string> {
  const pairs: Pair[] = [];
  for (const { path, change } of changes) {
    if (path === root || !isWithin(root, path)) continue;
    const name = posix.relative(root, path);
    if (GIT_DIRECTORY.test(name)) continue;
    const old = change === "added" ? undefined : await sideOf(before, path, name);
    const next = change === "deleted" ? undefined : await sideOf(after, path, name);
    if (old || next) pairs.push({ old, next });
  }

  let patch = "";
  for (const { old, next } of await withRenames(pairs)) {
    // To git, a file that becomes a link is one that goes and another that comes.
    const changesKind = old && next && (old.mode === LINK) !== (next.mode === LINK);
    for (const pair of changesKind ? [{ old }, { next }] : [{ old, next }]) {
      const text = await section(pair);
      if (patch.length + text.length > MAX_BYTES) throw tooLarge("The patch");
      patch += text;
    }
  }
  return patch;
}

function tooLarge(what: string): Error {
  return codedError("ERR_PATCH_TOO_LARGE", `${what} exceeds 256 MiB, the limit for a patch.`);
}

async function sideOf(fs: PatchSource, path: string, name: string): Promise<Side | undefined> {
  const { isDirectory, isSymbolicLink, mode, size } = await fs.lstat(path);
  if (isDirectory) return undefined;
  return { fs, path, name, size, mode: isSymbolicLink ? LINK : mode & 0o100 ? "100755" : "100644" };
}

/** Gives the id that git would give the content, and passes each piece of it to `take`. */
async function scan({ fs, path, mode, size }: Side, take?: (piece: Uint8Array) => void): Promise<string> {
  const hash = createHash("sha1").update(`blob ${size}\0`);
  const pieces = mode === LINK ? [Buffer.from(await fs.readlink(path))] : await fs.readFile(path);
  for await (const piece of pieces) {
    hash.update(piece);
    take?.(piece);
  }
  return hash.digest("hex");
}

async function contentOf(side: Side | undefined): Promise<{ bytes: Buffer; oid: string }> {
  if (!side) return NO_FILE;
  if (side.size > MAX_BYTES) throw tooLarge(`The file '${side.path}'`);
  const bytes = Buffer.alloc(side.size);
  let filled = 0;
  const oid = await scan(side, (piece) => {
    bytes.set(piece, filled);
    filled += piece.length;
  });
  return { bytes, oid };
}

/** Joins each deleted file to an added one with the same content. */
async function withRenames(pairs: Pair[]): Promise<Pair[]> {
  const canMove = (side: Side | undefined): side is Side => Boolean(side?.size) && side?.mode !== LINK;
  const addedSizes = new Set(pairs.map(({ old, next }) => !old && next?.size));
  const deletedSizes = new Set<number>();
  const deleted = new Map<string, Pair[]>();
  for (const pair of pairs.toReversed()) {
    if (pair.next || !canMove(pair.old) || !addedSizes.has(pair.old.size)) continue;
    const oid = await scan(pair.old);
    const alike = deleted.get(oid) ?? [];
    alike.push(pair);
    deleted.set(oid, alike);
    deletedSizes.add(pair.old.size);
  }
  for (const pair of pairs) {
    if (pair.old || !canMove(pair.next) || !deletedSizes.has(pair.next.size)) continue;
    const source = deleted.get(await scan(pair.next))?.pop();
    if (source) [pair.old, source.old] = [source.old, undefined];
  }
  return pairs.filter(({ old, next }) => old || next);
}

/** Git would have to guess where a bare name with a space ends. */
function quoted(name: string): string {
  const written = quotedForPatch(name);
  return written === name && name.includes(" ") ? `"${name}"` : written;
}

/** Empty for a change that git cannot express, such as one of a mode's other bits. */
async function section({ old, next }: Pair): Promise<string> {
  const [from, to] = [(old ?? next)?.name as string, (next ?? old)?.name as string];
  const [a, b] = [quoted(`a/${from}`), quoted(`b/${to}`)];
  const header = (oldOid: string, newOid: string) =>
    extendedHeader(
      old && { name: quoted(from), mode: old.mode, oid: oldOid },
      next && { name: quoted(to), mode: next.mode, oid: newOid },
    );
  const title = `diff --git ${a} ${b}\n`;
  if (from !== to) return title + header("", "");

  const [before, after] = [await contentOf(old), await contentOf(next)];
  if (before.oid === after.oid) return old?.mode === next?.mode ? "" : title + header("", "");
  const hunks = await awaited(addon().unifiedHunks(before.bytes, after.bytes));
  // Git takes a binary patch only with whole ids.
  const digits = hunks === null ? 40 : 7;
  const head = title + header(before.oid.slice(0, digits), after.oid.slice(0, digits));
  if (hunks === null) {
    return `${head}GIT binary patch\n${await binaryLiteral(after.bytes)}${await binaryLiteral(before.bytes)}`;
  }
  return hunks === "" ? head : `${head}--- ${old ? a : "/dev/null"}\n+++ ${next ? b : "/dev/null"}\n${hunks}`;
}
