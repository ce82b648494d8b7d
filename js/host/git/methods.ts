// The client's methods, and the checks on their options, which come before an isolate is started.

import { isBytes } from "../base/bytes.js";
import { invalid, isObject } from "../base/validate.js";
import type { GitClient } from "../workspace/clients/git.js";

export type Method = Exclude<keyof GitClient, "cli">;

/** The code is that of a failure with none of its own. */
type Traits = [code: string, access: "read" | "write", ...required: string[]];

export const TRAITS: Record<Method, Traits> = {
  init: ["EINITFAIL", "write"],
  clone: ["EFETCHFAIL", "write", "url"],
  status: ["ESTATUSFAIL", "read"],
  diff: ["ESTATUSFAIL", "read"],
  diffSummary: ["ESTATUSFAIL", "read"],
  add: ["EADDFAIL", "write"],
  rm: ["ERMFAIL", "write", "paths"],
  commit: ["ECOMMITFAIL", "write"],
  log: ["ELOGFAIL", "read"],
  show: ["ESHOWFAIL", "read", "ref"],
  revParse: ["EREVPARSEFAIL", "read", "ref"],
  repoRoot: ["EREVPARSEFAIL", "read"],
  currentBranch: ["ECURRENTBRANCHFAIL", "read"],
  lsFiles: ["ELSFILESFAIL", "read"],
  lsTree: ["ELSTREEFAIL", "read", "ref"],
  branch: ["EBRANCHFAIL", "write", "name"],
  branchDelete: ["EBRANCHFAIL", "write", "name"],
  branchList: ["EBRANCHFAIL", "read"],
  tag: ["ETAGFAIL", "write", "name"],
  tagDelete: ["ETAGFAIL", "write", "name"],
  tagList: ["ETAGFAIL", "read"],
  checkout: ["ECHECKOUTFAIL", "write", "ref"],
  fetch: ["EFETCHFAIL", "write"],
  push: ["EPUSHFAIL", "write"],
  pull: ["EPULLFAIL", "write"],
  merge: ["EMERGEFAIL", "write", "theirs"],
  remoteAdd: ["EREMOTEFAIL", "write", "name", "url"],
  remoteRemove: ["EREMOTEFAIL", "write", "name"],
  remoteList: ["EREMOTEFAIL", "read"],
  hashObject: ["EHASHFAIL", "write", "content"],
  catFile: ["ECATFILEFAIL", "read", "oid"],
  updateRef: ["EUPDATEREFFAIL", "write", "ref", "value"],
  configGet: ["ECONFIGFAIL", "read", "path"],
  configSet: ["ECONFIGFAIL", "write", "path"],
  stashPush: ["ESTASHFAIL", "write"],
  stashList: ["ESTASHFAIL", "read"],
  stashPop: ["ESTASHFAIL", "write"],
  reset: ["ERESETFAIL", "write"],
  clean: ["ECLEANFAIL", "write"],
};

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
export function checkedOptions(given: unknown, required: readonly string[]): Record<string, unknown> {
  if (!isObject(given)) throw invalid("the options", "an object", given);
  const options: Record<string, unknown> = { ...given };
  for (const name of Object.keys(options)) if (options[name] == null) delete options[name];
  for (const name of new Set([...required, ...Object.keys(options)])) {
    const check = CHECKS.get(name);
    if (check && !check[1](options[name])) throw invalid(name, check[0], options[name]);
  }
  return options;
}
