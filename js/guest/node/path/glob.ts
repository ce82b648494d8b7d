import { minimatch } from "minimatch";

/** Matches with the options that Node gives the same library. */
export function matchesGlob(path: string, pattern: string, platform: "linux" | "win32"): boolean {
  return minimatch(path, pattern, {
    platform,
    windowsPathsNoEscape: true,
    nonegate: true,
    nocomment: true,
    optimizationLevel: 2,
    nocaseMagicOnly: true,
  });
}
