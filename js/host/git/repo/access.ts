import { posix } from "node:path";
import type { WorkspaceFs } from "../../fs/types.js";
import { GitError } from "../errors.js";
import { remembered } from "./pace.js";
import { isWithin, parentsOf } from "./paths.js";

export function codeOf(error: unknown): unknown {
  return (error as { code?: unknown } | null | undefined)?.code;
}

/** For `catch`: turns the failures with these codes into `undefined`. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(codeOf(error) as string)) throw error;
  };
}

export const ifMissing = ignoring("ENOENT", "ENOTDIR");

/** Whether a call acts on what a final symbolic link leads to, or on the link. */
export type Reach = "target" | "entry";

/** The one way from git to the file tree. */
export interface Access {
  /** Where the search for a repository ends. */
  readonly root: string;
  use<Result>(
    path: string,
    reach: Reach,
    call: (fs: WorkspaceFs, path: string) => Promise<Result>,
  ): Promise<Result>;
}

export function openAccess(fs: WorkspaceFs): Access {
  return { root: "/", use: (path, _reach, call) => call(fs, path) };
}

/** Refuses every path that is outside `root` or leads through a symbolic link. */
export function confinedAccess(fs: WorkspaceFs, root: string): Access {
  // Calls made together share their probes. One that has been sent is never reused.
  const unsent = new Map<string, Promise<boolean>>();
  const isLink = (path: string) =>
    remembered(unsent, path, async () => {
      await new Promise((resolve) => process.nextTick(resolve));
      unsent.delete(path);
      return (await fs.lstat(path).catch(ifMissing))?.isSymbolicLink === true;
    });

  async function check(path: string, reach: Reach): Promise<void> {
    const relative = posix.relative(root, path);
    const steps = parentsOf(relative);
    if (reach === "target" && relative) steps.push(relative);
    // In order, so that nothing that lies beyond a link decides the error.
    const probes = await Promise.allSettled(steps.map((step) => isLink(posix.join(root, step))));
    for (const probe of probes) {
      if (probe.status === "rejected") throw probe.reason;
      if (probe.value) throw new GitError("EPATHOUTSIDE", `'${path}' leads through a symbolic link`);
    }
  }

  return {
    root,
    async use(given, reach, call) {
      const path = posix.resolve("/", given);
      if (!isWithin(root, path)) throw new GitError("EPATHOUTSIDE", `a path leads outside ${root}`);
      await check(path, reach);
      // The second check is queued right behind the call, and voids it if a link has appeared.
      const [outcome, recheck] = await Promise.allSettled([call(fs, path), check(path, reach)]);
      if (recheck.status === "rejected") throw recheck.reason;
      if (outcome.status === "rejected") throw outcome.reason;
      return outcome.value;
    },
  };
}
