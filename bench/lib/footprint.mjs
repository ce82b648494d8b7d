// What this process and its children hold, as Linux reports it.
import { readdirSync, readFileSync } from "node:fs";

const fieldOf = (status, name) => Number(status.match(new RegExp(`^${name}:\\s*(\\d+)`, "m"))?.[1] ?? 0);

/** Nothing for a process that has just ended, or that belongs to someone else. */
function readProcess(pid) {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "utf8");
    if (pid !== process.pid && fieldOf(status, "PPid") !== process.pid) return [];
    const descriptors = readdirSync(`/proc/${pid}/fd`).length;
    return [
      {
        pid,
        rssMb: (fieldOf(status, "VmRSS") * 1024) / 1e6,
        threads: fieldOf(status, "Threads"),
        descriptors,
      },
    ];
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return [];
    throw error;
  }
}

function total(processes) {
  const sum = (name) => processes.reduce((sofar, one) => sofar + one[name], 0);
  const pids = processes.map(({ pid }) => pid);
  return { pids, rssMb: sum("rssMb"), threads: sum("threads"), descriptors: sum("descriptors") };
}

export function footprint() {
  const others = readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && pid !== process.pid);
  return { application: total(readProcess(process.pid)), helpers: total(others.flatMap(readProcess)) };
}
