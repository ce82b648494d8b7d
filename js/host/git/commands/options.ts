import type { GitClient } from "../../workspace/clients/git.js";
import type { Method } from "../methods.js";

export type Options<Name extends Method> = NonNullable<Parameters<GitClient[Name]>[0]>;

/** A depth that is not positive and finite means all of the history. */
export function depthLimit(depth: number | undefined): number | undefined {
  return depth !== undefined && depth > 0 && Number.isFinite(depth) ? Math.ceil(depth) : undefined;
}
