import { webcrypto } from "node:crypto";
import { promisify } from "node:util";
import { deflate } from "node:zlib";
import * as git from "isomorphic-git";
import type { GitCommit, GitObject } from "../../workspace/clients/git.js";
import type { Repository } from "./repository.js";

export type ObjectType = NonNullable<GitObject["type"]>;

const compress = promisify(deflate);

function framed(type: ObjectType, content: Uint8Array): Buffer {
  return Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content]);
}

/** Computed off the Node thread, as compression is. */
export async function sha1(bytes: Uint8Array): Promise<string> {
  return Buffer.from(await webcrypto.subtle.digest("SHA-1", bytes)).toString("hex");
}

export function blobOid(content: Uint8Array): Promise<string> {
  return sha1(framed("blob", content));
}

export async function writeObject(repo: Repository, type: ObjectType, content: Uint8Array): Promise<string> {
  const bytes = framed(type, content);
  const [oid, compressed] = await Promise.all([sha1(bytes), compress(bytes, { level: 1 })]);
  await repo.files.create(repo.own(`objects/${oid.slice(0, 2)}/${oid.slice(2)}`), compressed);
  return oid;
}

export async function readObject(
  repo: Repository,
  oid: string,
): Promise<{ type: ObjectType; bytes: Buffer }> {
  const { type, object } = await git.readObject({ ...repo.library, oid, format: "content" });
  const { buffer, byteOffset, byteLength } = object as Uint8Array;
  return { type: type as ObjectType, bytes: Buffer.from(buffer, byteOffset, byteLength) };
}

export async function readAs(repo: Repository, expected: ObjectType, oid: string): Promise<Buffer> {
  const { type, bytes } = await readObject(repo, oid);
  if (type !== expected) throw new Error(`${oid} is a ${type}, not a ${expected}`);
  return bytes;
}

/** The commit that `oid` is, or that it is a tag of. */
export async function readCommit(repo: Repository, oid: string): Promise<GitCommit> {
  const found = await git.readCommit({ ...repo.library, oid });
  const { message, tree, parent, author, committer } = found.commit;
  return { oid: found.oid, message, tree, parent, author, committer };
}

export function writeCommit(repo: Repository, commit: Omit<GitCommit, "oid">): Promise<string> {
  if (commit.message.includes("\0")) throw new Error("a commit message cannot hold a NUL character");
  // As git does. The library takes quadratic time over a run of blank lines, at every reading.
  const message = commit.message.replaceAll("\r", "").replace(/\n{3,}/g, "\n\n");
  return git.writeCommit({ ...repo.library, commit: { ...commit, message } });
}

export function isBinary(content: Buffer): boolean {
  return content.subarray(0, 8000).includes(0);
}

/** The lines of a text, each with its line break. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}
