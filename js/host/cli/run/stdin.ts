// A guest gets all of its stdin at the start, and a silent pipe looks just like a slow one.
// So we wait for stdin only on behalf of code that names it.

import { fstatSync, readFileSync, readSync } from "node:fs";
import { posix } from "node:path";
import { isatty } from "node:tty";
import { DEFAULT_LIMITS } from "../../backends/javascript/options.js";
import { WORKSPACE_ROOT } from "../../base/paths.js";
import type { WorkspaceFs } from "../../workspace/fs/types.js";
import { type Entry, readAll } from "./input.js";

const STDIN = "stdin";

/** A quoted path where an import could have it: after the keyword, or after a comment of either kind. */
const PATH_IMPORT = /(?:\b(?:from|import)[\s(]*|\*\/\s*|^[ \t]*)(["'`])([./].*?)\1/gm;

/** Far more than a run may import. It bounds the search that a hostile entry can ask for. */
const MAX_PATHS = 16 * DEFAULT_LIMITS.maxModules;

export async function stdinForEntry({ source }: Entry): Promise<Uint8Array | undefined> {
  return source.includes(STDIN) ? await readStdin() : undefined;
}

/** For an entry that does not name stdin itself. */
export async function stdinForImports({ source }: Entry, fs: WorkspaceFs): Promise<Uint8Array | undefined> {
  return (await importsNameStdin(source, fs)) ? await readStdin() : peekAtFile();
}

async function importsNameStdin(entry: string, fs: WorkspaceFs): Promise<boolean> {
  const paths = new Set<string>();
  const addImports = (source: string, directory: string) => {
    for (const [, , path = ""] of source.matchAll(PATH_IMPORT)) {
      if (paths.size === MAX_PATHS) return;
      paths.add(posix.resolve(directory, path));
    }
  };
  addImports(entry, WORKSPACE_ROOT);
  let room = DEFAULT_LIMITS.maxSourceBytes;
  // A set's iterator also visits what is added on the way.
  for (const path of paths) {
    // What cannot be read is either no import, or one that `exec` will report.
    const stat = await fs.stat(path).catch(() => undefined);
    if (!stat?.isFile || stat.size > room || path.endsWith(".json")) continue;
    room -= stat.size;
    // Without its NULs, the ASCII of a UTF-16 module reads as it does in UTF-8.
    const source = (await fs.readFile(path, "utf8")).replaceAll("\0", "");
    if (source.includes(STDIN)) return true;
    addImports(source, posix.dirname(path));
  }
  return false;
}

async function readStdin(): Promise<Uint8Array> {
  if (isatty(0) || process.stdin.readableEnded) return new Uint8Array(0);
  return await readAll(STDIN, process.stdin, DEFAULT_LIMITS.maxStdinBytes);
}

/**
 * The rest of a stdin that is a file, which cannot keep us waiting. Its offset stays where it is,
 * because the file may be feeding a shell's `while read` loop around this command.
 */
function peekAtFile(): Uint8Array | undefined {
  try {
    const stat = fstatSync(0);
    if (!stat.isFile()) return undefined;
    // Node has no `lseek`.
    const offset = Number(/^pos:\s*(\d+)/.exec(readFileSync("/proc/self/fdinfo/0", "utf8"))?.[1]);
    const length = stat.size - offset;
    if (!(length > 0 && length <= DEFAULT_LIMITS.maxStdinBytes)) return undefined;
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(0, bytes, 0, length, offset));
  } catch {
    // There is no /proc, or the file is open only for writing. Neither may fail code that did not ask for it.
    return undefined;
  }
}
