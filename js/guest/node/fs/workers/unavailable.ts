// The parts of Node's `fs` that a guest lacks. Each says what to write in its place.
// `native/gate/src/hints.rs` does the same for one that is imported by name.

import { typeError } from "./arguments.js";
import promises from "./promises.js";

/** Each also stands for its twin that ends in `Sync`. */
const REPLACEMENTS = new Map([
  ["exists", "access"],
  ["createReadStream", "readFile"],
  ["createWriteStream", "writeFile"],
  ["open", "readFile"],
  ["close", "readFile"],
  ["read", "readFile"],
  ["write", "writeFile"],
  ["truncate", "writeFile"],
  ["fstat", "stat"],
  ["realpath", "lstat"],
  ["opendir", "readdir"],
  ["glob", "readdir"],
  ["mkdtemp", "mkdir"],
  ["cp", "copyFile"],
  ["link", "copyFile"],
]);

function refusal(problem: string, replacement: string): TypeError {
  return typeError(
    "ERR_FS_ASYNC_ONLY",
    `${problem}. Files are async only: \`import fs from "node:fs/promises"\`, ` +
      `then \`await fs.${replacement}(...)\` inside the default function.`,
  );
}

export function callbackRefusal(name: string): TypeError {
  return refusal(`fs.${name} takes no callback`, name);
}

/** A function that throws, if this names one that is left out. */
export function standIn(name: string | symbol): (() => never) | undefined {
  if (typeof name !== "string") return undefined;
  const base = name.replace(/Sync$/, "");
  const hasPromiseForm = Object.hasOwn(promises, base) && typeof promises[base] === "function";
  const replacement = hasPromiseForm ? base : REPLACEMENTS.get(base);
  if (replacement === undefined) return undefined;
  return () => {
    throw refusal(`fs.${name} is not available`, replacement);
  };
}
