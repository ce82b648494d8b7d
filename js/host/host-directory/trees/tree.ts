import { isUtf8 } from "node:buffer";

export interface Entry {
  kind: "file" | "directory" | "link" | "special" | "storage";
  mode: number;
  size: number;
  /** On the host: differs after any change to the entry, if that is not within one tick of `changedAt`. */
  stamp?: string;
  changedAt?: number;
}

/** A small file comes whole, and a large one in pieces. */
export type Content = Uint8Array | AsyncIterable<Uint8Array>;

/** Files up to this size are copied several at a time. */
export const SMALL_FILE_BYTES = 256 * 1024;

/** No method follows a link that is the last segment of its path. */
export interface Source {
  /** `undefined` if nothing is there. */
  describe(path: string): Promise<Entry | undefined>;
  readFile(path: string, entry: Entry): Promise<Content>;
  readLink(path: string): Promise<Buffer>;
}

/** One end of a copy. */
export interface Tree extends Source {
  /** As bytes, since a name on the host need not be text. */
  names(directory: string): Promise<Buffer[]>;
  /** `old` is what is there now, and is never a directory. */
  writeFile(path: string, content: Content, mode: number, old: Entry | undefined): Promise<void>;
  writeLink(path: string, target: string, old: Entry | undefined): Promise<void>;
  /** Makes a directory that can be filled, or readies `old`, which is one. */
  openDirectory(path: string, old: Entry | undefined): Promise<void>;
  setMode(directory: string, mode: number): Promise<void>;
}

export interface Place {
  tree: Tree;
  path: string;
}

export function textOf(what: string, bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new Error(`${what} is not UTF-8`);
  return bytes.toString();
}

/** Copies a file or a link. `old` is what is at `to` now, and `watch` sees a file's content on its way. */
export async function copyLeaf(
  source: Source,
  target: Tree,
  { from, to, entry, old }: { from: string; to: string; entry: Entry; old: Entry | undefined },
  watch = (content: Content) => content,
): Promise<void> {
  if (entry.kind === "link")
    await target.writeLink(to, textOf("its target", await source.readLink(from)), old);
  else await target.writeFile(to, watch(await source.readFile(from, entry)), entry.mode, old);
}
