// One run from the command line, from attaching its directory to closing its workspace.

import type { ExecOptions, RunError } from "../../workspace/runs/types.js";
import { attach } from "../attach.js";
import type { Sandbox, SandboxFlags } from "../sandbox-flags.js";
import { report } from "../terminal.js";
import { refusalOf } from "./failures.js";
import type { Entry } from "./input.js";
import { type Handle, printRefusal } from "./output.js";
import { forwardSignals } from "./signals.js";
import { lazyStdin } from "./stdin.js";

interface Plan {
  options: ExecOptions;
  readsStdin: boolean;
  /** Whether the first signal goes to the run by name, instead of cancelling it. */
  passesSignal: boolean;
  print(run: Handle): Promise<number>;
}

/** Resolves to the exit code. */
export async function follow(
  { workspace, env }: Sandbox,
  flags: SandboxFlags & { json?: boolean },
  entry: Entry,
  { options, readsStdin, passesSignal, print }: Plan,
): Promise<number> {
  const stdin = readsStdin ? lazyStdin() : undefined;
  let stopForwarding: (() => void) | undefined;
  try {
    const project = flags.dir === undefined ? undefined : await attach(workspace, flags.dir);
    // Even an empty `env` would hide the environment that --allow-env grants.
    const surroundings = { env: flags.env.length > 0 ? env : undefined, stdin };
    const starting = workspace.runtime.exec(entry.source, { ...options, ...surroundings });
    stopForwarding = forwardSignals(starting, passesSignal);
    let run: Handle;
    try {
      run = await starting;
    } catch (error) {
      return await printRefusal(refusalOf(error as RunError, entry), flags.json ?? false);
    }
    const exitCode = await print(run);
    // Nothing can ask for this run again, and its record holds all of its output.
    await workspace.runtime.disposeExec(run.id, { backend: run.backend }).catch(() => {});
    if (project && !flags.storage && (await project.changes()).length > 0) {
      report(`The changes to ${flags.dir} are not kept. To review and apply them, add --storage <db>.`);
    }
    return exitCode;
  } finally {
    await workspace.close();
    stdin?.close();
    stopForwarding?.();
  }
}
