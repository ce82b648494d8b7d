// What is known of an entry: its kind, mode, owner and times, and where it really is.

import { validateInt32, validateInteger } from "../../shared/validate.js";
import {
  absolute,
  encodeName,
  fdOf,
  isDevice,
  modeOf,
  NULL_FD,
  type Options,
  optionsOf,
  pathOf,
  paths,
  targetOf,
  toUnixTimestamp,
} from "./arguments.js";
import { accessTimes, OWNER, type StatRow, type Stats, toStats } from "./entries.js";
import { call, codeOf, failures, type Site, type Task, unless } from "./tasks.js";

/** What a function acts on, and how its errors name that. */
type Subject = [target: string | number, site: Site];

function atPath(given: unknown, syscall: string): Subject {
  const path = pathOf(given);
  return [targetOf(path), [syscall, path]];
}

const atDescriptor = (fd: unknown, syscall: string): Subject => [fdOf(fd), [syscall]];

function* describe([target, site]: Subject, name: "stat" | "lstat", options?: unknown): Task<Stats> {
  const row: StatRow = isDevice(target)
    ? ["", target === NULL_FD ? "device" : "pipe", target as number, 0o666, 0, 0]
    : yield* call<StatRow>(name, [target], site);
  return toStats(row, (options as Options | undefined)?.bigint);
}

export const stat = (path: unknown, options?: unknown) => describe(atPath(path, "stat"), "stat", options);
export const lstat = (path: unknown, options?: unknown) => describe(atPath(path, "lstat"), "lstat", options);
export const fstat = (fd: unknown, options?: unknown) => describe(atDescriptor(fd, "fstat"), "stat", options);

const isQuiet = (options: unknown) => (options as Options | undefined)?.throwIfNoEntry === false;

export const statIfThere = (path: unknown, options?: unknown) =>
  unless(isQuiet(options) ? ["ENOENT", "ENOTDIR"] : [], stat(path, options));

export const lstatIfThere = (path: unknown, options?: unknown) =>
  unless(isQuiet(options) ? ["ENOENT"] : [], lstat(path, options));

export function* access(path: unknown, given?: unknown): Task {
  const [[target, site], mode] = [atPath(path, "access"), given ?? 0];
  validateInt32(mode, "mode", 0, 7);
  if (!isDevice(target)) yield* call("access", mode ? [target, mode] : [target], site);
}

export function* exists(path: unknown): Task<boolean> {
  try {
    yield* access(path);
    return true;
  } catch (error) {
    // A limit or a missing permission says nothing about the file.
    if (error instanceof TypeError || (error as { errno?: number }).errno) return false;
    throw error;
  }
}

function* setMode([target, site]: Subject, given: unknown): Task {
  const mode = modeOf(given);
  if (isDevice(target)) throw failures().errnoError("EPERM", site);
  yield* call("chmod", [target, mode], site);
}

export const chmod = (path: unknown, mode: unknown) => setMode(atPath(path, "chmod"), mode);
export const fchmod = (fd: unknown, mode: unknown) => setMode(atDescriptor(fd, "fchmod"), mode);

/** As for any user but root, a file cannot be given away. */
function* setOwner(subject: Subject, name: "stat" | "lstat", uid: unknown, gid: unknown): Task {
  validateInteger(uid, "uid", -1, 2 ** 32 - 1);
  validateInteger(gid, "gid", -1, 2 ** 32 - 1);
  yield* describe(subject, name);
  if ([uid, gid].some((id) => id !== OWNER && (id | 0) !== -1))
    throw failures().errnoError("EPERM", subject[1]);
}

export const chown = (path: unknown, uid: unknown, gid: unknown) =>
  setOwner(atPath(path, "chown"), "stat", uid, gid);
export const lchown = (path: unknown, uid: unknown, gid: unknown) =>
  setOwner(atPath(path, "lchown"), "lstat", uid, gid);
export const fchown = (fd: unknown, uid: unknown, gid: unknown) =>
  setOwner(atDescriptor(fd, "fchown"), "stat", uid, gid);

function* setTimes([target, site]: Subject, isLink: boolean, atime: unknown, mtime: unknown): Task {
  const [atimeMs, mtimeMs] = [atime, mtime].map((time) => Math.round(toUnixTimestamp(time) * 1000));
  if (!Number.isSafeInteger(atimeMs) || !Number.isSafeInteger(mtimeMs))
    throw failures().errnoError("EINVAL", site);
  if (isDevice(target)) throw failures().errnoError("EPERM", site);
  accessTimes.set(yield* call<number>("utimes", [target, mtimeMs, isLink], site), atimeMs as number);
}

export const utimes = (path: unknown, atime: unknown, mtime: unknown) =>
  setTimes(atPath(path, "utime"), false, atime, mtime);
export const lutimes = (path: unknown, atime: unknown, mtime: unknown) =>
  setTimes(atPath(path, "lutime"), true, atime, mtime);
export const futimes = (fd: unknown, atime: unknown, mtime: unknown) =>
  setTimes(atDescriptor(fd, "futime"), false, atime, mtime);

export function* readlink(given: unknown, options?: unknown): Task<string | Uint8Array> {
  const [{ encoding }, path] = [optionsOf(options), pathOf(given)];
  return encodeName(yield* call<string>("readlink", [absolute(path)], ["readlink", path]), encoding);
}

export function* nativeRealpath(given: unknown, options?: unknown): Task<string | Uint8Array> {
  const [{ encoding }, [target, site]] = [optionsOf(options), atPath(given, "realpath")];
  return encodeName(
    isDevice(target) ? pathOf(given) : yield* call<string>("realpath", [target], site),
    encoding,
  );
}

/** Node's own `realpath` works `..` out as text first, and reports the first step that fails. */
export function* realpath(given: unknown, options?: unknown): Task<string | Uint8Array> {
  const path = paths().resolve(pathOf(given));
  try {
    return yield* nativeRealpath(path, options);
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "ELOOP"].includes(codeOf(error) as string)) throw error;
    let reached = "";
    for (const name of path.slice(1).split("/")) {
      reached += `/${name}`;
      if (!(yield* lstat(reached)).isSymbolicLink()) continue;
      yield* stat(reached);
      reached = (yield* nativeRealpath(reached)) as string;
    }
    throw error;
  }
}
