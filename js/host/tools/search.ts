// What `ls`, `find` and `grep` share: their options, their paging and their globs.

import { messageOf } from "../base/errors.js";
import { isWithin, WORKSPACE_ROOT } from "../base/paths.js";
import { checkOptionNames } from "../base/validate.js";
import type { ToolFailure } from "./definition.js";
import { z } from "./peers.js";
import { checkWorkspace, type ToolFs, type ToolWorkspace } from "./store.js";

export interface SearchToolOptions {
  workspace: ToolWorkspace;
}

export interface PageInput {
  limit?: number | undefined;
  offset?: number | undefined;
}

export interface Page {
  /** The number of results in this page. */
  count: number;
  /** Present only when there are more results. */
  nextOffset?: number;
}

export interface Range {
  limit: number;
  offset: number;
}

export type Globs = string | readonly string[] | undefined;

const DEFAULT_LIMIT = 200;

export const PAGING = "If the result has nextOffset, there is more: pass it as offset to get the next page.";

export function fsOf(tool: string, options: SearchToolOptions): ToolFs {
  checkOptionNames(tool, options, ["workspace"]);
  checkWorkspace(options.workspace);
  return options.workspace.fs;
}

/** Where a search without a path starts. A `root` that would refuse the usual place takes over from it. */
export function defaultDirectory(root = "/"): string {
  return isWithin(root, WORKSPACE_ROOT) ? WORKSPACE_ROOT : root;
}

export function pageFields() {
  return {
    limit: z
      .int()
      .min(1)
      .max(1000)
      .optional()
      .describe(`The most results to return. Default ${DEFAULT_LIMIT}.`),
    offset: z.int().min(0).optional().describe("How many results to skip."),
  };
}

export function globsField(description: string) {
  return z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe(description);
}

export function excludeField() {
  return globsField('Globs to leave out, such as "**/node_modules". An excluded directory is not entered.');
}

/** The globs that are not blank, or `undefined` if there are none. */
export function globList(globs: Globs): string[] | undefined {
  const list = [globs ?? []].flat().filter((glob) => glob.trim() !== "");
  return list.length > 0 ? list : undefined;
}

/** Fetches one result more than was asked for, to learn whether another page follows. */
export async function paged<Item, Output>(
  { limit = DEFAULT_LIMIT, offset = 0 }: PageInput,
  fetch: (range: Range) => Promise<Item[]>,
  present: (items: Item[], count: number) => Output,
): Promise<(Output & Pick<Page, "nextOffset">) | ToolFailure> {
  try {
    const found = await fetch({ limit: limit + 1, offset });
    const items = found.slice(0, limit);
    return {
      ...present(items, items.length),
      ...(found.length > limit ? { nextOffset: offset + limit } : {}),
    };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
