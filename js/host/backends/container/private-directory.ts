import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pidNamespaceOf, signalSandbox, statusOf } from "./processes.js";
import { outputOf, SYSTEM_PATH } from "./programs.js";

const PREFIX = "workcell-container";
const OWNER = new RegExp(`^${PREFIX}-(\\d+)-(\\d+)-(\\d+)-\\w{6}$`);
const EXIT_WAIT_MS = 2000;

/** Unlike `fs.rm`, this copes with directories that are unreadable or nested past the longest path. */
function removal(path: string): string[] {
  return ["-c", 'rm -rf "$1" 2>/dev/null || { chmod -R u+rwx "$1" 2>/dev/null; rm -rf "$1"; }', "sh", path];
}

/** A status can also be missing for lack of descriptors, and a live copy must never be swept. */
function mayBeAlive(pid: number, startTime: string | undefined): boolean {
  const status = statusOf(pid);
  return status ? status.startTime === startTime : existsSync(`/proc/${pid}`);
}

/** Where a connection keeps its files on the host. Only the user can enter it, and it goes with the process. */
export class PrivateDirectory {
  static readonly #open = new Set<PrivateDirectory>();
  readonly path: string;
  /** The first process of each sandbox that is using it. */
  readonly users = new Set<number>();

  constructor() {
    const owner = `${pidNamespaceOf("self")}-${process.pid}-${statusOf(process.pid)?.startTime}`;
    this.path = mkdtempSync(join(realpathSync(tmpdir()), `${PREFIX}-${owner}-`));
    if (PrivateDirectory.#open.size === 0) process.on("exit", PrivateDirectory.#removeAll);
    PrivateDirectory.#open.add(this);
  }

  async remove(): Promise<void> {
    await outputOf("/bin/sh", removal(this.path));
    PrivateDirectory.#open.delete(this);
    if (PrivateDirectory.#open.size === 0) process.off("exit", PrivateDirectory.#removeAll);
  }

  /** Removes the directories that this user's killed processes left beside this one. What fails is left. */
  async sweep(): Promise<void> {
    const parent = dirname(this.path);
    const namespace = pidNamespaceOf("self");
    const removals = (await readdir(parent).catch(() => [])).map(async (name) => {
      const [, ownerNamespace, pid, startTime] = OWNER.exec(name) ?? [];
      // A pid from another namespace says nothing about whether its process lives.
      if (!pid || ownerNamespace !== namespace || mayBeAlive(Number(pid), startTime)) return;
      const path = join(parent, name);
      const stats = await lstat(path);
      if (stats.isDirectory() && stats.uid === process.geteuid?.()) await outputOf("/bin/sh", removal(path));
    });
    await Promise.allSettled(removals);
  }

  static #removeAll(): void {
    const deadline = Date.now() + EXIT_WAIT_MS;
    const pause = new Int32Array(new SharedArrayBuffer(4));
    for (const { path, users } of PrivateDirectory.#open) {
      for (const init of users) signalSandbox(init, "SIGKILL");
      while ([...users].some(statusOf) && Date.now() < deadline) Atomics.wait(pause, 0, 0, 1);
      spawnSync("/bin/sh", removal(path), { cwd: "/", env: { PATH: SYSTEM_PATH }, stdio: "ignore" });
    }
  }
}
