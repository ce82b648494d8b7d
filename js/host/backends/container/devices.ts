// Bubblewrap's /dev has the host's own device nodes. Root owns them, and needs no capability to change their modes.

import { closeSync, existsSync, mkdirSync, openSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { outputOf, SYSTEM_PATH } from "./programs.js";

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);
const REMOUNT = 'mount -o remount,bind,ro /dev && exec "$@"';
const WITH_READ_ONLY_DEV = [
  ...["/usr/bin/env", `PATH=${SYSTEM_PATH}`, "unshare", "--map-root-user", "--mount"],
  ...["/bin/sh", "-c", REMOUNT, "sh"],
];

/** What keeps commands from changing the host's devices: words that go before bubblewrap, or more mounts. */
export async function guardDevices(directory: string): Promise<{ launcher: string[]; mounts: string[] }> {
  if (statSync("/dev/null").uid !== process.geteuid?.()) return { launcher: [], mounts: [] };
  const copies = join(directory, "dev");
  const devices = DEVICES.filter((path) => existsSync(path));
  mkdirSync(copies);
  try {
    await outputOf("cp", ["-a", ...devices, copies]);
    closeSync(openSync(join(copies, "null"), "w"));
    const mounts = devices.flatMap((path) => ["--dev-bind", join(copies, basename(path)), path]);
    return { launcher: [], mounts };
  } catch {
    // The temporary directory takes no devices. This way works there too, but adds programs to every start.
    return { launcher: WITH_READ_ONLY_DEV, mounts: [] };
  }
}
