// Resource limits bind one process or one file, and the one on processes does not bind root.
// So the totals are measured from outside, while a command runs.

import { readdir, readFile, statfs } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunError } from "../../workspace/runs/types.js";
import type { DiskGauge } from "./disk-gauge.js";
import { type Limits, MIB } from "./limits.js";

const INTERVAL_MS = 100;
const IN_MEMORY = ["tmp", "run", "dev/shm"];

/** Calls `onExcess` if the sandbox whose first process is `init` passes a limit before `signal` aborts. */
export function watchSandbox(
  init: number,
  limits: Limits,
  disk: DiskGauge,
  signal: AbortSignal,
  onExcess: (excess: RunError) => void,
): void {
  async function repeat(check: () => Promise<RunError | undefined>): Promise<void> {
    while (await sleep(INTERVAL_MS, true, { signal }).catch(() => false)) {
      // A sandbox that is ending cannot be read.
      const excess = await check().catch(() => undefined);
      if (excess && !signal.aborted) return onExcess(excess);
    }
  }
  // Apart, since measuring a large copy takes long.
  repeat(() => checkProcesses(`/proc/${init}/root`, limits));
  // A command that starts with a full copy has to be left to delete.
  const tolerated = disk.isFull ? disk.bytes : 0;
  repeat(async () => {
    const excess = await disk.check();
    return disk.bytes > tolerated ? excess : undefined;
  });
}

async function checkProcesses(root: string, limits: Limits): Promise<RunError | undefined> {
  const { maxProcesses, maxMemoryMb } = limits;
  const tooMany = {
    name: "Error",
    code: "ERR_PROCESS_LIMIT",
    message: `The command had more than ${maxProcesses} processes and threads (maxProcesses).`,
  };
  const pids = (await readdir(`${root}/proc`)).filter((name) => /^\d+$/.test(name));
  if (pids.length - 1 > maxProcesses) return tooMany;
  const status = await totalsOf(root, pids, "status");
  if (status("Threads") - 1 > maxProcesses) return tooMany;

  let files = 0;
  for (const name of IN_MEMORY) {
    const { blocks, bfree, bsize } = await statfs(`${root}/${name}`);
    files += (blocks - bfree) * bsize;
  }
  // A file in memory that is mapped shows as shared memory too.
  const fits = (ownKib: number, sharedKib: number) =>
    ownKib * 1024 + Math.max(sharedKib * 1024, files) <= maxMemoryMb * MIB;
  if (fits(status("RssAnon") + status("VmSwap"), status("RssShmem"))) return undefined;
  // Slower to read, but a page that processes share counts once.
  const shares = await totalsOf(root, pids, "smaps_rollup");
  if (fits((shares("Pss_Anon") || shares("Pss")) + shares("SwapPss"), shares("Pss_Shmem"))) return undefined;
  const message = `The command used more than ${maxMemoryMb} MB of memory (maxMemoryMb).`;
  return { name: "Error", code: "ERR_MEMORY_LIMIT", message };
}

/** Gives the sum of a field over the processes. One file is read at a time, to leave Node's threads free. */
async function totalsOf(root: string, pids: string[], file: string): Promise<(field: string) => number> {
  const totals = new Map<string, number>();
  for (const pid of pids) {
    const text = await readFile(`${root}/proc/${pid}/${file}`, "latin1").catch(() => "");
    for (const [, field = "", value] of text.matchAll(/^(\w+):\s+(\d+)/gm)) {
      totals.set(field, (totals.get(field) ?? 0) + Number(value));
    }
  }
  return (field) => totals.get(field) ?? 0;
}
