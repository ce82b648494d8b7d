// What `stat` and `readdir` give. The methods are not enumerable, so a guest can return either as it is.

type Kind = "file" | "dir" | "symlink";

export type StatRow = [name: string, kind: Kind, inode: number, mode: number, mtime: number, size: number];
export type DirentRow = [name: string, parentPath: string, kind: Kind];

function methodsOf(kind: Kind): PropertyDescriptorMap {
  const method = (answer: boolean) => ({ value: () => answer, writable: true, configurable: true });
  return {
    isFile: method(kind === "file"),
    isDirectory: method(kind === "dir"),
    isSymbolicLink: method(kind === "symlink"),
  };
}

const METHODS = { file: methodsOf("file"), dir: methodsOf("dir"), symlink: methodsOf("symlink") };

export function toStats([name, kind, inode, mode, mtime, size]: StatRow): object {
  return Object.defineProperties({ name, inode, mode, mtime, mtimeMs: mtime, size }, METHODS[kind]);
}

export function toDirent([name, parentPath, kind]: DirentRow): object {
  return Object.defineProperties({ name, parentPath }, METHODS[kind]);
}
