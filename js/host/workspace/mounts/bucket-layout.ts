// A bucket is flat, so it can hold keys that no tree can: `data` beside `data/x`, or `a//b` beside `a/b`.

import { posix } from "node:path";

export interface Listed {
  key: string;
  size: number;
}

export interface Placement {
  key: string;
  /** From the mount's root. */
  path: string;
  isDirectory: boolean;
}

/** Gives each object a path of its own. A directory keeps its name, and a file in its way gets `~file` added. */
export function* placeObjects(objects: readonly Listed[], prefix: string): Generator<Placement> {
  const named = objects.map(({ key, size }) => {
    const name = key.slice(prefix.length);
    // Consoles of object stores make such keys to stand for folders.
    const isFolder = key.endsWith("/");
    return { key, size, name, isFolder, path: posix.join(".", name).replace(/\/$/, "") };
  });
  const directories = new Set(["."]);
  for (const { path, isFolder } of named) {
    for (let at = isFolder ? path : posix.dirname(path); !directories.has(at); at = posix.dirname(at)) {
      directories.add(at);
    }
  }
  const owners = new Map<string, string>();
  for (const { key, name, path } of named) if (name === path || !owners.has(path)) owners.set(path, key);

  for (const { key, size, isFolder, path: wanted } of named) {
    // Some tools mark a folder with an empty object of its name.
    const isDirectory = isFolder || (size === 0 && directories.has(wanted));
    let path = wanted;
    while (!isDirectory && (directories.has(path) || (owners.get(path) ?? key) !== key)) path += "~file";
    if (!isDirectory) owners.set(path, key);
    yield { key, path, isDirectory };
  }
}
