import type { ExecHandle, RunError } from "../../workspace/runs/types.js";
import { attach } from "../attach.js";
import { defineCommand } from "../command.js";
import { parsePermissions, planSandbox, SANDBOX_FLAGS } from "../sandbox-flags.js";
import { report } from "../terminal.js";
import { refusalOf } from "./failures.js";
import { parseJson, readEntry } from "./input.js";
import { type Handle, printLive, printRefusal, printResult } from "./output.js";
import { lazyStdin } from "./stdin.js";

export const command = defineCommand({
  summary: 'Run a Node program from a file, or from stdin for "-", and print any value as JSON',
  operands: ["<file | ->", "[arguments...]"],
  flags: {
    input: { value: "json", help: "Call the default export with this" },
    json: { help: "Print only the whole result, as JSON, once the run has ended" },
    ...SANDBOX_FLAGS,
  },

  async run(flags, [file = "-", ...args]) {
    const input = parseJson("--input", flags.input, '{"n":1}');
    const open = planSandbox(flags, { output: false });
    const entry = await readEntry(file);
    const stdin = file === "-" ? undefined : lazyStdin();
    const { workspace, env } = open();
    let stopForwarding: (() => void) | undefined;
    try {
      const project = flags.dir === undefined ? undefined : await attach(workspace, flags.dir);
      const starting = workspace.runtime.exec(entry.source, {
        input,
        language: entry.language,
        // Even an empty `env` would hide the environment that --allow-env grants.
        env: flags.env.length > 0 ? env : undefined,
        args,
        stdin,
        encoding: flags.json ? "utf8" : undefined,
      });
      stopForwarding = forwardSignals(starting, parsePermissions(flags).includes("signals"));
      let run: Handle;
      try {
        run = await starting;
      } catch (error) {
        return await printRefusal(refusalOf(error as RunError, entry), flags.json);
      }
      const exitCode = await (flags.json
        ? printResult(run, entry.name)
        : printLive(run, entry.name, flags.profile === "workers"));
      // Nothing can ask for this run again, and its record holds all of its output.
      await workspace.runtime.disposeExec(run.id).catch(() => {});
      if (project && !flags.storage && (await project.changes()).length > 0) {
        report(`The changes to ${flags.dir} are not kept. To review and apply them, add --storage <db>.`);
      }
      return exitCode;
    } finally {
      await workspace.close();
      stdin?.close();
      stopForwarding?.();
    }
  },
});

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const CANCELLED = 130;
const FLUSH_MS = 1000;

/**
 * Passes this process's signals to a run. A guest that may handle them gets the first, and any other
 * cancels it. Gives the function that stops listening.
 */
function forwardSignals(starting: Promise<Pick<ExecHandle, "kill">>, guestMayHandle: boolean): () => void {
  let isGuestsTurn = guestMayHandle;
  const listener = async (signal: (typeof SIGNALS)[number]) => {
    const cancels = !isGuestsTurn;
    isGuestsTurn = false;
    // A run that did not start, or whose storage fails, is reported by whoever awaits it.
    await starting.then((run) => run.kill(cancels ? undefined : signal)).catch(() => {});
    // A reader that has stalled must not keep a cancelled command alive.
    if (cancels) setTimeout(() => process.exit(CANCELLED), FLUSH_MS).unref();
  };
  for (const signal of SIGNALS) process.on(signal, listener);
  return () => {
    for (const signal of SIGNALS) process.off(signal, listener);
  };
}
