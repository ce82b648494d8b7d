// Where each function's task is. A unit is loaded when one of its functions is first called.

import { load } from "../../core/index.js";
import { errors } from "../../shared/validate.js";
import type { Task } from "./tasks.js";

export type Operation = (...args: unknown[]) => Task<unknown>;

export const contents = () => load<typeof import("./contents.js")>("node/fs/contents");
export const descriptors = () => load<typeof import("./descriptors.js")>("node/fs/descriptors");
export const directories = () => load<typeof import("./directories.js")>("node/fs/directories");
export const metadata = () => load<typeof import("./metadata.js")>("node/fs/metadata");
export const copying = () => load<typeof import("./copy.js")>("node/fs/copy");
export const globbing = () => load<typeof import("./glob.js")>("node/fs/glob");
export const dir = () => load<typeof import("./dir.js")>("node/fs/dir");

export function operation<Name extends string>(unit: () => Record<Name, unknown>, name: Name): Operation {
  return (...args) => (unit()[name] as Operation)(...args);
}

export function operations<Unit extends object>(unit: () => Unit, names: (keyof Unit & string)[]) {
  const found: Record<string, Operation> = Object.create(null);
  for (let index = 0; index < names.length; index++)
    found[names[index] as string] = operation(unit, names[index] as keyof Unit & string);
  return found;
}

export function unsupported(name: string): () => never {
  return () => {
    throw errors().notSupported(`fs.${name}`);
  };
}

/** Those that are the same in all three forms. */
export const COMMON: Record<string, Operation> = {
  __proto__: null as never,
  ...operations(contents, ["copyFile"]),
  ...operations(descriptors, ["truncate"]),
  ...operations(directories, ["mkdir", "mkdtemp", "rename", "rm", "rmdir", "symlink", "unlink"]),
  ...operations(metadata, [
    "access",
    "chmod",
    "chown",
    "lchown",
    "lstat",
    "lutimes",
    "readlink",
    "stat",
    "utimes",
  ]),
  ...operations(copying, ["cp"]),
  ...operations(dir, ["opendir"]),
};
