// What `write`, `edit` and `delete` have in common.

import { posix } from "node:path";
import type { ZodType } from "zod";
import { WORKSPACE_ROOT } from "../base/paths.js";
import { checkInteger, checkOptionNames, invalid, isObject } from "../base/validate.js";
import { type LockScope, withPathLock } from "../workspace/locks.js";
import { elsewhereOf } from "../workspace/storage.js";
import type { ToolFailure } from "./definition.js";
import { failureOf } from "./fit.js";
import { z } from "./peers.js";
import { checkPathLength, pathInStore } from "./spelling.js";
import { type FileStore, WorkspaceFileStore } from "./store.js";

export const DEFAULT_MAX_FILE_BYTES = 2 * 1024 * 1024;

/** Throws unless `options` has a store, and otherwise only `limits`, as positive integers. */
export function checkChangeOptions<Options extends { store: FileStore }>(
  tool: string,
  options: Options,
  limits: readonly (keyof Options & string)[],
): void {
  checkOptionNames(`${tool} tool`, options, ["store", ...limits]);
  if (!isObject(options.store)) throw invalid("store", "a file store", options.store);
  for (const limit of limits) checkInteger(`${tool}.${limit}`, options[limit], 1);
}

/** Makes a change to `path` as the store spells it, under its lock. What it throws becomes a failure. */
export async function change<Output>(
  store: FileStore,
  path: string,
  scope: LockScope,
  work: (path: string) => Promise<Output>,
): Promise<Output | ToolFailure> {
  try {
    if (typeof path !== "string") throw invalid("path", "a string", path);
    checkPathLength(path);
    return await withLock(store, path, scope, async () => work(await pathInStore(store, path)));
  } catch (error) {
    return failureOf(error);
  }
}

export function orFailure(output: ZodType): ZodType {
  return z.union([output, z.object({ error: z.string() })]);
}

function withLock<T>(store: FileStore, path: string, scope: LockScope, work: () => Promise<T>): Promise<T> {
  const identity = store.lockIdentity ?? store;
  const directory = store instanceof WorkspaceFileStore ? store.directory : WORKSPACE_ROOT;
  const key = posix.resolve(directory, path).normalize();
  return elsewhereOf(identity)?.withLock(key, scope, work) ?? withPathLock(identity, key, scope, work);
}
