import { GLOBSTAR, Minimatch } from "minimatch";

export { GLOBSTAR };

/** With the options that Node gives the same library. */
export function compileGlob(pattern: string, platform: "linux" | "win32" = "linux"): Minimatch {
  return new Minimatch(pattern, {
    platform,
    windowsPathsNoEscape: true,
    nonegate: true,
    nocomment: true,
    optimizationLevel: 2,
    nocaseMagicOnly: true,
  });
}

export function matchesGlob(path: string, pattern: string, platform: "linux" | "win32"): boolean {
  return compileGlob(pattern, platform).match(path);
}
