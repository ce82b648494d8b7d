export interface Entry {
  kind: "file" | "directory" | "link" | "special" | "storage";
  mode: number;
  size: number;
}

/** A small file comes whole, and a large one in pieces. */
export type Content = Uint8Array | AsyncIterable<Uint8Array>;

/** Files up to this size are copied several at a time. */
export const SMALL_FILE_BYTES = 256 * 1024;

/** One end of a copy. No method follows a link that is the last segment of its path. */
export interface Tree {
  /** As bytes, since a name on the host need not be text. */
  names(directory: string): Promise<Buffer[]>;
  /** `undefined` if nothing is there. */
  describe(path: string): Promise<Entry | undefined>;
  readFile(path: string, entry: Entry): Promise<Content>;
  readLink(path: string): Promise<Buffer>;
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
