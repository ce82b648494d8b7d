// What `ls`, `find` and `grep` share: their options, their fields and their paging.

import { posix } from "node:path";
import { isWithin } from "../base/paths.js";
import { checkOptionNames } from "../base/validate.js";
import { homeOf } from "../workspace/storage.js";
import { firstThatFit, RESULT_BYTES } from "./fit.js";
import { z } from "./peers.js";
import { storedPath } from "./spelling.js";
import { checkWorkspace, resolveFrom, type ToolFs, type ToolWorkspace } from "./store.js";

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
  /** Why there are fewer results than the model may expect, and how to get the rest. */
  note?: string;
}

export interface Range {
  limit: number;
  offset: number;
}

const DEFAULT_LIMIT = 200;

export const PAGING = "If the result has nextOffset, there is more: pass it as offset to get the next page.";

export const SKIPPING = "It skips .git and what .gitignore names, unless the path or a glob names them.";

export function fsOf(tool: string, options: SearchToolOptions): ToolFs {
  checkOptionNames(tool, options, ["workspace"]);
  checkWorkspace(options.workspace);
  return options.workspace.fs;
}

/** Where a search without a path starts. A `root` that would refuse the usual place takes over from it. */
export function defaultDirectory(fs: ToolFs, root = "/"): string {
  return isWithin(root, homeOf(fs)) ? homeOf(fs) : root;
}

/** The absolute path that a model means by `path`. */
export async function absolutePath(fs: ToolFs, path: string, root = homeOf(fs)): Promise<string> {
  return posix.resolve(resolveFrom(root, (await storedPath(fs, root, path)) || "."));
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

export function skippingFields() {
  return {
    exclude: globsField(
      'Globs to leave out, such as "vendor" or "*.min.js". One with no "/" holds at any depth.',
    ),
    includeIgnored: z.boolean().optional().describe("Also search .git and what .gitignore names."),
  };
}

/** Fetches one result more than was asked for, to learn whether another page follows. */
export async function paged<Item, Shown>(
  { limit = DEFAULT_LIMIT, offset = 0 }: PageInput,
  fetch: (range: Range) => Promise<Item[]>,
  present: (item: Item) => Shown,
): Promise<Page & { items: Shown[] }> {
  const found = await fetch({ limit: limit + 1, offset });
  function* presented() {
    for (const item of found.slice(0, limit)) yield present(item);
  }
  const items = firstThatFit(presented(), RESULT_BYTES);
  const count = items.length;
  if (count === found.length) return { count, items };
  const cut = count < limit && {
    note: `This page was cut for its size. Pass nextOffset as offset to go on.`,
  };
  return { count, items, nextOffset: offset + count, ...cut };
}

/** The `note` of a result, if there is anything to say. */
export function noteOf(...sentences: (string | false | undefined)[]): Pick<Page, "note"> {
  const note = sentences.filter(Boolean).join(" ");
  return note ? { note } : {};
}
