// What /proc says about the host's processes, and about this one's descriptors.

import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { KillSignal } from "../../workspace/runs/types.js";

const O_CLOEXEC = 0o2000000;

/** A process or a descriptor can go at any moment, and another user's cannot be read. */
function unlessGone<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** `undefined` once the process has ended. */
export function statusOf(pid: number): { group: number; startTime: string } | undefined {
  const line = unlessGone(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  const fields = line?.slice(line.lastIndexOf(")") + 2).split(" ");
  if (!fields || fields[0] === "Z") return undefined;
  return { group: Number(fields[2]), startTime: fields[19] as string };
}

export function pidNamespaceOf(pid: number | "self"): string | undefined {
  return unlessGone(() => readlinkSync(`/proc/${pid}/ns/pid`))?.replace(/\D/g, "");
}

/** Signals each process of the sandbox whose first process is `init`, once. */
export function signalSandbox(init: number, signal: KillSignal): void {
  const send = (pid: number) => void unlessGone(() => process.kill(pid, signal));
  // The kernel ends the others with it.
  if (signal === "SIGKILL") return void send(init);
  const namespace = pidNamespaceOf(init);
  send(-init);
  if (namespace === undefined || namespace === pidNamespaceOf("self")) return;
  for (const pid of readdirSync("/proc").map(Number).filter(Number.isInteger)) {
    if (pidNamespaceOf(pid) === namespace && statusOf(pid)?.group !== init) send(pid);
  }
}

/** The descriptors that a child would inherit. Node leaves those of its own parent open, past the first few. */
export function inheritableDescriptors(): number[] {
  return readdirSync("/proc/self/fdinfo")
    .map(Number)
    .filter((fd) => {
      const info = unlessGone(() => readFileSync(`/proc/self/fdinfo/${fd}`, "latin1"));
      const flags = info?.match(/^flags:\s*(\d+)/m)?.[1];
      return flags !== undefined && (Number.parseInt(flags, 8) & O_CLOEXEC) === 0;
    });
}
