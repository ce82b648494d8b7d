// File errors in Node's shapes and words.

import { define } from "../../core/index.js";
import { codedError } from "../../shared/errors.js";
import type { Site } from "./tasks.js";

/** Linux's numbers and libuv's words. */
const ERRNOS = {
  EPERM: [1, "operation not permitted"],
  ENOENT: [2, "no such file or directory"],
  EIO: [5, "i/o error"],
  EBADF: [9, "bad file descriptor"],
  ENOMEM: [12, "not enough memory"],
  EACCES: [13, "permission denied"],
  EBUSY: [16, "resource busy or locked"],
  EEXIST: [17, "file already exists"],
  ENOTDIR: [20, "not a directory"],
  EISDIR: [21, "illegal operation on a directory"],
  EINVAL: [22, "invalid argument"],
  EMFILE: [24, "too many open files"],
  EFBIG: [27, "file too large"],
  ENOSPC: [28, "no space left on device"],
  EROFS: [30, "read-only file system"],
  ENAMETOOLONG: [36, "name too long"],
  ENOTEMPTY: [39, "directory not empty"],
  ELOOP: [40, "too many symbolic links encountered"],
  ESTALE: [116, "stale file handle"],
  EDQUOT: [122, "disk quota exceeded"],
} as const;

type Code = keyof typeof ERRNOS;

/** These come from a rule of the workspace, which the reader cannot guess from Node's words. */
const EXPLAINED = ["EPERM", "EIO", "EACCES", "EMFILE", "EFBIG", "EROFS", "ESTALE", "EDQUOT"];

/** More than the tasks of any one call stack up. */
const OWN_FRAMES = 32;

/** Our frames are left out of a stack only after V8 has cut it, and would leave no room for the guest's. */
function errorBeneathTasks(message: string): Error {
  const limit: unknown = Reflect.get(Error, "stackTraceLimit");
  if (typeof limit !== "number" || limit <= 0) return new Error(message);
  Reflect.set(Error, "stackTraceLimit", limit + OWN_FRAMES);
  try {
    return new Error(message);
  } finally {
    Reflect.set(Error, "stackTraceLimit", limit);
  }
}

export function errnoError(code: Code, [syscall, path, dest]: Site, reason?: string): Error {
  const [number, words] = ERRNOS[code];
  let message = `${code}: ${words}, ${syscall}`;
  if (path !== undefined) message += ` '${path}'`;
  if (dest !== undefined) message += ` -> '${dest}'`;
  const error = errorBeneathTasks(reason && reason !== words ? `${message} (${reason})` : message);
  define(error, "errno", -number);
  define(error, "code", code);
  define(error, "syscall", syscall);
  if (path !== undefined) define(error, "path", path);
  if (dest !== undefined) define(error, "dest", dest);
  return error;
}

/** An error of the gate's as Node would report it, if Node has its code. */
export function asNodeReports(error: unknown, site: Site): unknown {
  const { code, message, path } = error as { code?: Code; message: string; path?: string };
  if (!code || !Object.hasOwn(ERRNOS, code)) return error;
  if (!EXPLAINED.includes(code)) return errnoError(code, site);
  return errnoError(code, site, message.replace(`${code}: `, "").replace(`, '${path}'`, ""));
}

const SYSTEM_ERRORS = {
  ERR_FS_EISDIR: ["EISDIR", "Path is a directory"],
  ERR_FS_CP_EINVAL: ["EINVAL", "Invalid src or dest"],
  ERR_FS_CP_EEXIST: ["EEXIST", "Target already exists"],
  ERR_FS_CP_DIR_TO_NON_DIR: ["EISDIR", "Cannot overwrite non-directory with directory"],
  ERR_FS_CP_NON_DIR_TO_DIR: ["ENOTDIR", "Cannot overwrite directory with non-directory"],
} as const;

class SystemError extends Error {}
define(SystemError.prototype, "name", "SystemError", false);

/** What `rm` and `cp` raise by themselves. */
export function systemError(
  kind: keyof typeof SYSTEM_ERRORS,
  syscall: string,
  path: string,
  message: string,
) {
  const [code, title] = SYSTEM_ERRORS[kind];
  const [errno] = ERRNOS[code];
  const error = codedError(SystemError, kind, `${title}: ${syscall} returned ${code} (${message}) ${path}`);
  return Object.assign(error, { info: { code, message, path, syscall, errno }, errno, syscall, path });
}
