// The host's own programs, which set a sandbox up and clear it away.

import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { type CodedError, codedError } from "../../base/errors.js";

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export function unavailable(message: string): CodedError {
  return codedError("ERR_CONTAINER_UNAVAILABLE", message);
}

export function findBubblewrap(): string {
  if (process.platform !== "linux") {
    throw unavailable("ContainerBackend needs bubblewrap, which runs only on Linux. Use a Linux machine.");
  }
  const directories = (process.env.PATH ?? SYSTEM_PATH).split(":").filter(isAbsolute);
  const found = directories.map((directory) => join(directory, "bwrap")).find(isProgram);
  if (found) return found;
  throw unavailable(
    "ContainerBackend needs bubblewrap, and there is no bwrap on the PATH. Install it, for example with `apt install bubblewrap` or `dnf install bubblewrap`.",
  );
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Runs `program` with none of the application's environment, and gives what it prints. */
export async function outputOf(program: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd: "/", env: { PATH: SYSTEM_PATH } })).stdout;
}
