// Finds what a child is to run, so that one which cannot start fails as it does in Node.

import { builtin } from "../../core/index.js";
import { constants } from "../os/constants.js";
import { posix } from "../path/posix-paths.js";
import { callSync } from "./link.js";
import type { Plan } from "./plan.js";

interface Files {
  statSync(path: string): { mode: number; isDirectory(): boolean };
}

/** Where programs expect the shell's commands to be. `process.execPath` is among them. */
const SYSTEM_DIRECTORY = /^(\/usr(\/local)?)?\/bin\//;

/** With `reason`, the failure comes from a rule of the workspace. */
export function failure(syscall: string, { file, args }: Plan, code: string, reason?: string): Error {
  const message = reason
    ? `child_process.${syscall} cannot run ${JSON.stringify(args[0] === "-c" ? args[1] : file)}: ${reason}`
    : `${syscall} ${file} ${code}`;
  const errno = -((constants.errno as Record<string, number>)[code] ?? constants.errno.ENOTSUP);
  const fields = { errno, code, syscall: `${syscall} ${file}`, path: file, spawnargs: args };
  return Object.assign(new Error(message), fields);
}

export function refusal(syscall: string, plan: Plan, thrown: unknown): Error {
  const { code = "EAGAIN", message } = thrown as { code?: string; message: string };
  return failure(syscall, plan, code, message);
}

function statOf(path: string) {
  try {
    return (builtin("node:fs") as unknown as Files).statSync(path);
  } catch {
    return undefined;
  }
}

/** The name or path to give the shell, or else the error. */
export function findProgram(syscall: string, plan: Plan): string | Error {
  const { file, cwd, env } = plan;
  const name = file.replace(SYSTEM_DIRECTORY, "");
  let isCommand: boolean;
  try {
    isCommand = callSync("has", name);
  } catch (thrown) {
    return refusal(syscall, plan, thrown);
  }
  const place = statOf(cwd);
  if (!place?.isDirectory()) return failure(syscall, plan, place ? "ENOTDIR" : "ENOENT");
  const directories = file.includes("/") ? [""] : (env.PATH?.split(":") ?? []);
  let code = "ENOENT";
  for (const directory of directories) {
    const path = posix.resolve(cwd, directory, file);
    const stat = statOf(path);
    if (stat && !stat.isDirectory() && stat.mode & 0o111) return file.includes("/") ? file : path;
    if (stat) code = "EACCES";
  }
  return isCommand ? name : failure(syscall, plan, code);
}

/** The arguments of `start`. The host keeps the time only for a caller that cannot. */
export const startOf = (pid: number, program: string, { args, cwd, env }: Plan, timeout = 0) =>
  [pid, "sh", [`${timeout}`, program, ...args], cwd, env] as const;
