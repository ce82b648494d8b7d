// What `write`, `edit` and `delete` have in common.

import type { ZodType } from "zod";
import { messageOf } from "../base/errors.js";
import { checkInteger, checkOptionNames, invalid, isObject } from "../base/validate.js";
import type { ToolFailure } from "./definition.js";
import { withLock } from "./locks.js";
import { z } from "./peers.js";
import type { FileStore } from "./store.js";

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

/** Makes a change under the lock of its path. Whatever it throws becomes a failure for the model. */
export async function change<Output>(
  store: FileStore,
  path: string,
  scope: "path" | "subtree",
  work: () => Promise<Output>,
): Promise<Output | ToolFailure> {
  try {
    if (typeof path !== "string") throw invalid("path", "a string", path);
    return await withLock(store, path, scope, work);
  } catch (error) {
    return { error: messageOf(error) };
  }
}

export function orFailure(output: ZodType): ZodType {
  return z.union([output, z.object({ error: z.string() })]);
}
