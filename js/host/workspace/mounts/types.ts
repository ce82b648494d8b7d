/** Whether the files of a mount may be changed. Changes are never written back. */
export type MountMode = "read-only" | "read-write";

/** How much a mount may copy. Passing a limit fails `ready()`. */
export interface MountLimits {
  /** The total size of its files. */
  maxBytes?: number;
  /** The number of its `writeFile` and `mkdir` calls. */
  maxEntries?: number;
}

/** What a mount fills its root through. A path outside the root is refused. */
export interface MountWriter {
  readonly root: string;
  /** Writes the file at an absolute path, and creates its parents. */
  writeFile(path: string, content: ReadableStream<Uint8Array> | Uint8Array, mode?: number): Promise<void>;
  /** Creates the directory at an absolute path, and its parents. */
  mkdir(path: string, mode?: number): Promise<void>;
}

/** Outside content that is copied into the tree before its first use. */
export interface Mount extends MountLimits {
  /** Names the kind of source. */
  kind: string;
  strategy: "eager";
  mode: MountMode;
  /** The root is filled again when this differs from the stored one. Without it, the root is filled once. */
  version?: string | (() => Promise<string>);
  /** Fills the root, which is empty. If it fails, the root is removed. */
  materialize(api: MountWriter): Promise<void>;
}

/** Builds a mount, in the constructor of its workspace. */
export type MountFactory = (context: { sessionId: string; root: string }) => Mount;
