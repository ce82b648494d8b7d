import { isBytes } from "../../base/bytes.js";
import { invalid, isObject } from "../../base/validate.js";
import type { GitClient } from "../../workspace/clients/git.js";

export type Method = Exclude<keyof GitClient, "cli">;
export type Options<Name extends Method> = NonNullable<Parameters<GitClient[Name]>[0]>;

/** Limits `clean` to what one directory holds. A symbol, since only the command line may give it. */
export const UNDER = Symbol("under");
export type CleanOptions = Options<"clean"> & { [UNDER]?: string };

/** Has `repoRoot` find nothing from a directory that is missing. Also for the command line only. */
export const MUST_EXIST = Symbol("must exist");
export type RepoRootOptions = Options<"repoRoot"> & { [MUST_EXIST]?: boolean };

const isString = (value: unknown) => typeof value === "string";

/** An option has the same type in every method that takes it. */
const KINDS: [names: string, expected: string, accepts: (value: unknown) => boolean][] = [
  ["dir url ref to message name startPoint object remote remoteRef theirs ours", "a string", isString],
  ["oid filepath path defaultBranch corsProxy", "a string", isString],
  ["paths", "an array of strings", (value) => Array.isArray(value) && value.every(isString)],
  ["depth index", "a number", (value) => typeof value === "number"],
  ["author committer env headers", "an object", isObject],
  ["onAuth onProgress onMessage", "a function", (value) => typeof value === "function"],
  ["content", "a string or Uint8Array", (value) => isString(value) || isBytes(value)],
  ["value", "a string, number or boolean", (value) => ["string", "number", "boolean"].includes(typeof value)],
  [
    "bare singleBranch noTags force all trackedOnly amend fullname checkout tags prune delete " +
      "fastForward fastForwardOnly write symbolic append hard directories dryRun",
    "a boolean",
    (value) => typeof value === "boolean",
  ],
];

const CHECKS = new Map(KINDS.flatMap(([names, ...check]) => names.split(" ").map((name) => [name, check])));

/** A checked copy of `given`. A `null`, which is how JSON says "absent", is left out. */
export function checkedOptions(given: unknown, required: readonly string[]): { dir?: string } {
  if (!isObject(given)) throw invalid("the options", "an object", given);
  const options: Record<string, unknown> = { ...given };
  for (const name of Object.keys(options)) if (options[name] == null) delete options[name];
  for (const name of new Set([...required, ...Object.keys(options)])) {
    const check = CHECKS.get(name);
    if (check && !check[1](options[name])) throw invalid(name, check[0], options[name]);
  }
  return options;
}

/** A depth that is not positive and finite means all of the history. */
export function depthLimit(depth: number | undefined): number | undefined {
  return depth !== undefined && depth > 0 && Number.isFinite(depth) ? Math.ceil(depth) : undefined;
}
