import { quotedForPatch } from "../../base/paths.js";
import type { Repository } from "./repository.js";

/** A path as git prints it by default: in quotes, with escapes, unless it is plain ASCII. */
export function quotePath(path: string): string {
  return quotedForPatch(path, true);
}

/** As `quotePath`, but heeds `core.quotePath`. */
export function pathQuoter(repo: Repository): (path: string) => string {
  const escapesAll = repo.config.boolean("core.quotePath") ?? true;
  return (path) => quotedForPatch(path, escapesAll);
}
