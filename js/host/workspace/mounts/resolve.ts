import { checkChoice, checkDirectoryPath, checkInteger, invalid, isObject } from "../../base/validate.js";
import type { Mount, MountFactory } from "./types.js";

export const MOUNT_MODES = ["read-only", "read-write"];

/** Checks the `mounts` option, and calls its factories. */
export function resolveMounts(
  option: Readonly<Record<string, Mount | MountFactory>> | undefined,
  sessionId: string,
): Map<string, Mount> {
  const mounts = new Map<string, Mount>();
  if (option === undefined) return mounts;
  // A Map has no keys of its own, and would pass for no mounts at all.
  if (!isObject(option) || Symbol.iterator in option)
    throw invalid("mounts", "a record of mounts by root", option);
  const roots = Object.keys(option);
  for (const root of roots) {
    checkDirectoryPath("A mount root", root);
    const outer = roots.find((other) => root.startsWith(`${other}/`));
    if (outer !== undefined) throw new Error(`Mounts cannot nest, but "${root}" is inside "${outer}".`);
  }
  for (const [root, value] of Object.entries(option)) {
    const mount = typeof value === "function" ? value({ sessionId, root }) : value;
    checkMount(`mounts["${root}"]`, mount);
    mounts.set(root, mount);
  }
  return mounts;
}

export function readOnlyRoots(mounts: ReadonlyMap<string, Mount>): string[] {
  return [...mounts].filter(([, mount]) => mount.mode === "read-only").map(([root]) => root);
}

function checkMount(name: string, mount: Mount): void {
  if (typeof mount?.materialize !== "function")
    throw invalid(name, "an object with a materialize method", mount);
  checkChoice(`${name}.strategy`, mount.strategy, ["eager"]);
  // No default: a mount that was meant to be read-only must not turn out writable.
  checkChoice(`${name}.mode`, mount.mode ?? null, MOUNT_MODES);
  checkInteger(`${name}.maxBytes`, mount.maxBytes, 0);
  checkInteger(`${name}.maxEntries`, mount.maxEntries, 0);
  if (!["undefined", "string", "function"].includes(typeof mount.version)) {
    throw invalid(`${name}.version`, "a string or a function", mount.version);
  }
}
