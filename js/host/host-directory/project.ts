import { realpathSync, statSync } from "node:fs";
import { posix } from "node:path";
import { causeOf, codedError, codeOf } from "../base/errors.js";
import { WORKSPACE_ROOT } from "../base/paths.js";
import { checkDirectoryPath, checkOptionNames, checkStrings, invalid } from "../base/validate.js";
import { parentsOf } from "../git/repo/paths.js";
import { storageOf } from "../workspace/storage.js";
import type { Workspace } from "../workspace/workspace.js";
import { planSteps } from "./apply-checks.js";
import { writeSteps } from "./apply-writes.js";
import { copyIn } from "./copy-in.js";
import { HostSide } from "./host-side.js";
import { changeOf, patchOf } from "./patch.js";
import {
  type DirectoryRecord,
  dropSpareCheckpoints,
  emptyRecord,
  isWhole,
  loadRecord,
  saveRecord,
} from "./record.js";
import { directoriesNeededBy, findPending, holding, type Pending, Snapshot } from "./snapshot.js";
import type { AttachedDirectory, AttachOptions, HostDirectory } from "./types.js";

/**
 * Copies a directory of the host into the workspace, less `.git` and what git ignores. Called again,
 * it moves only what has changed on the host, and keeps the changes that are not applied.
 */
export async function attachDirectory(
  workspace: Workspace,
  directory: string,
  options: AttachOptions = {},
): Promise<AttachedDirectory> {
  if (!workspace?.checkpoints) throw invalid("workspace", "a Workspace", workspace);
  checkOptionNames("attachDirectory", options, ["at"]);
  const { at = WORKSPACE_ROOT } = options;
  checkDirectoryPath("at", at);
  const real = realDirectory(directory);
  const report = await inTurn(workspace, at, async () => {
    const stored = await loadRecord(workspace, at);
    const record = stored && (await isWhole(workspace, stored)) ? stored : emptyRecord(real);
    return copyIn(workspace, at, hostSide(workspace, real), record);
  });
  return { ...projectOf(workspace, at, real), ...report };
}

/** The directory that the storage has attached at `at`, with nothing copied. */
export async function findAttached(workspace: Workspace, at: string): Promise<HostDirectory | undefined> {
  const record = await loadRecord(workspace, at);
  return record && projectOf(workspace, at, record.directory);
}

export function realDirectory(directory: string): string {
  if (typeof directory !== "string" || directory === "") throw invalid("directory", "a path", directory);
  try {
    const real = realpathSync.native(directory);
    if (statSync(real).isDirectory()) return real;
    throw codedError("ENOTDIR", "it is not a directory");
  } catch (error) {
    throw codedError(String(codeOf(error)), `Cannot attach ${directory}: ${causeOf(error)}.`);
  }
}

const hostSide = (workspace: Workspace, directory: string) =>
  new HostSide(directory, storageOf(workspace.fs).path);

const turns = new WeakMap<Workspace, Promise<unknown>>();

/** Each call reads the record and may replace it, so those of one workspace take turns. */
function inTurn<Result>(workspace: Workspace, at: string, work: () => Promise<Result>): Promise<Result> {
  const earlier = turns.get(workspace) ?? Promise.resolve();
  const result = earlier.then(work).finally(() => dropSpareCheckpoints(workspace, at));
  turns.set(
    workspace,
    result.catch(() => {}),
  );
  return result;
}

function projectOf(workspace: Workspace, at: string, directory: string): HostDirectory {
  function withPending<Result>(
    use: (pending: Pending[], now: Snapshot, record: DirectoryRecord) => Promise<Result>,
  ): Promise<Result> {
    return inTurn(workspace, at, async () => {
      const record = await loadRecord(workspace, at);
      if (record?.directory !== directory) {
        throw codedError("ESTALE", `${directory} is no longer what is attached at ${at}.`);
      }
      if (!(await isWhole(workspace, record))) {
        throw codedError("ESTALE", `A checkpoint of ${directory} has been deleted. Attach it again.`);
      }
      const now = await Snapshot.take(workspace, at);
      return use(await findPending(workspace, at, record, now), now, record);
    });
  }

  return {
    directory,
    at,
    changes: () => withPending(async (pending) => pending.map(changeOf)),
    patch: () => withPending((pending, now) => patchOf(at, pending, now)),
    async apply(options = {}) {
      checkOptionNames("apply", options, ["paths"]);
      checkStrings("paths", options.paths);
      return withPending(async (pending, now, record) => {
        const chosen = options.paths ? choose(at, pending, options.paths) : pending;
        const host = hostSide(workspace, directory);
        // In a directory that is gone, every deletion would seem done.
        host.open(".").close();
        await writeSteps(host, await planSteps(host, chosen));

        const applied = new Set(chosen);
        for (const { path } of chosen) record.stamps.delete(path);
        const held = holding(pending.filter((change) => !applied.has(change)));
        await saveRecord(workspace, at, { ...record, checkpoint: now.id, held });
        return chosen.map(changeOf);
      });
    },
  };
}

/** The changes at or under `paths`, and the new directories that they need. */
function choose(at: string, pending: Pending[], paths: readonly string[]): Pending[] {
  const lineOf = (path: string) => ["", ...parentsOf(path), path];
  const changed = new Set(pending.flatMap(({ path }) => lineOf(path)));
  const wanted = new Set(
    paths.map((given) => {
      if (given === "") throw invalid("Each of paths", "a path", given);
      const path = posix.relative(at, posix.resolve(at, given));
      if (path === "" || changed.has(path)) return path;
      throw codedError("ENOENT", `Nothing was applied: there is no change at ${given}.`);
    }),
  );
  const isWanted = ({ path }: Pending) => lineOf(path).some((part) => wanted.has(part));
  const needed = directoriesNeededBy(pending.filter(isWanted));
  return pending.filter((change) => isWanted(change) || needed.has(change.path));
}
