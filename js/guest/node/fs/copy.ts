// `cp`.

import { errors, validateBoolean, validateFunction, validateObject } from "../../shared/validate.js";
import { posix } from "../path/posix-paths.js";
import { pathOf } from "./arguments.js";
import { copyFile } from "./contents.js";
import { mkdir, scan, symlink, unlink } from "./directories.js";
import type { Stats } from "./entries.js";
import { systemError } from "./failures.js";
import { chmod, lstat, nativeRealpath, readlink, stat, utimes } from "./metadata.js";
import { type Task, unless } from "./tasks.js";

const DEFAULTS = {
  dereference: false,
  errorOnExist: false,
  force: true,
  preserveTimestamps: false,
  recursive: false,
  verbatimSymlinks: false,
};

type Settings = typeof DEFAULTS & { filter?: (from: string, to: string) => unknown; mode?: unknown };

function settingsOf(given: unknown = {}): Settings {
  validateObject(given, "options");
  const settings: Settings = { ...DEFAULTS, ...given };
  for (const name of Object.keys(DEFAULTS))
    validateBoolean(settings[name as keyof Settings], `options.${name}`);
  if (settings.filter !== undefined) validateFunction(settings.filter, "options.filter");
  if (settings.dereference && settings.verbatimSymlinks) {
    const message = 'Option "dereference" cannot be used in combination with option "verbatimSymlinks"';
    throw errors().codedError(TypeError, "ERR_INCOMPATIBLE_OPTION_PAIR", message);
  }
  return settings;
}

function* isWanted(from: string, to: string, { filter }: Settings): Task<unknown> {
  if (!filter) return true;
  const now = () => {
    const answer = filter(from, to);
    if (answer instanceof Promise) throw errors().invalidReturnValue("boolean", "filter", answer);
    return answer;
  };
  return yield { now, later: () => filter(from, to) };
}

const isWithin = (path: string, directory: string) =>
  `${path}/`.startsWith(directory === "/" ? "/" : `${directory}/`);

/** The real path that something not yet made would have. */
function* realPlaceOf(path: string): Task<string> {
  const real = yield* unless(["ENOENT"], nativeRealpath(path));
  return (
    (real as string | undefined) ?? posix.join(yield* realPlaceOf(posix.dirname(path)), posix.basename(path))
  );
}

function checkKinds(from: string, source: Stats, to: string, existing: Stats): void {
  if (source.ino === existing.ino)
    throw systemError("ERR_FS_CP_EINVAL", "cp", to, "src and dest cannot be the same");
  if (source.isDirectory() === existing.isDirectory()) return;
  throw source.isDirectory()
    ? systemError(
        "ERR_FS_CP_DIR_TO_NON_DIR",
        "cp",
        to,
        `cannot overwrite non-directory ${to} with directory ${from}`,
      )
    : systemError(
        "ERR_FS_CP_NON_DIR_TO_DIR",
        "cp",
        to,
        `cannot overwrite directory ${to} with non-directory ${from}`,
      );
}

function* copyLink(from: string, to: string, existing: Stats | undefined, settings: Settings): Task {
  const written = (yield* readlink(from)) as string;
  const target = settings.verbatimSymlinks ? written : posix.resolve(posix.dirname(from), written);
  if (existing?.isSymbolicLink()) yield* unlink(to);
  yield* symlink(target, to);
}

function* copyDirectory(from: string, to: string, mode: number | undefined, settings: Settings): Task {
  if (mode !== undefined) yield* mkdir(to);
  for (const [name] of yield* scan(from, "opendir")) {
    yield* copyEntry(posix.join(from, name), posix.join(to, name), settings, false);
  }
  if (mode !== undefined) yield* chmod(to, mode);
}

function* copyEntry(from: string, to: string, settings: Settings, isTop: boolean): Task {
  if (!(yield* isWanted(from, to, settings))) return;
  const describe = settings.dereference ? stat : lstat;
  const source = yield* describe(from);
  const existing = yield* unless(["ENOENT"], describe(to));
  if (existing) checkKinds(from, source, to, existing);
  if (isTop && source.isDirectory()) {
    if (isWithin(yield* realPlaceOf(posix.resolve(to)), (yield* nativeRealpath(from)) as string)) {
      throw systemError("ERR_FS_CP_EINVAL", "cp", to, `cannot copy ${from} to a subdirectory of self ${to}`);
    }
    if (!settings.recursive)
      throw systemError("ERR_FS_EISDIR", "cp", from, `${from} is a directory (not copied)`);
  }
  if (isTop && !existing) yield* mkdir(posix.dirname(to), { recursive: true });

  if (source.isDirectory())
    return yield* copyDirectory(from, to, existing ? undefined : source.mode, settings);
  if (source.isSymbolicLink()) return yield* copyLink(from, to, existing, settings);
  if (existing && !settings.force) {
    if (settings.errorOnExist) throw systemError("ERR_FS_CP_EEXIST", "cp", to, `${to} already exists`);
    return;
  }
  // A link is replaced, and not written through. A file is overwritten, so that a failure leaves it whole.
  if (existing && (yield* lstat(to)).isSymbolicLink()) yield* unlink(to);
  yield* copyFile(from, to, existing ? undefined : settings.mode);
  if (settings.preserveTimestamps) yield* utimes(to, new Date(source.atimeMs), new Date(source.mtimeMs));
}

export function* cp(source: unknown, destination: unknown, options?: unknown): Task {
  yield* copyEntry(pathOf(source, "src"), pathOf(destination, "dest"), settingsOf(options), true);
}
