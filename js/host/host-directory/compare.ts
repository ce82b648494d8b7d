import { createHash } from "node:crypto";
import type { Content, Entry, Source } from "./trees/tree.js";

/** An entry, and the tree that it is in. */
export interface Version {
  source: Source;
  entry: Entry | undefined;
}

export const isExecutable = ({ mode }: Entry) => (mode & 0o100) !== 0;

/** Compares as git does: by kind, content and whether a file is executable. */
export async function areSame(path: string, one: Version, other: Version): Promise<boolean> {
  const [first, second] = [one.entry, other.entry];
  if (!first || !second || first.kind !== second.kind) return first === second;
  if (first.kind === "directory") return true;
  if (first.kind === "link")
    return (await one.source.readLink(path)).equals(await other.source.readLink(path));
  if (first.size !== second.size || isExecutable(first) !== isExecutable(second)) return false;
  const digest = await digestOf(await one.source.readFile(path, first));
  return digest === (await digestOf(await other.source.readFile(path, second)));
}

async function digestOf(content: Content): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of content instanceof Uint8Array ? [content] : content) hash.update(piece);
  return hash.digest("hex");
}
