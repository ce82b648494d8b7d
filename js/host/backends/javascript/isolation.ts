// What each isolation mode needs from Node.

import { addon, addonPath } from "../../native/addon.js";
import type { Helper } from "../../native/generated.js";

type NodeProcess = NodeJS.Process & { reallyExit(code: number): never };

/** Readies this thread for isolates. */
export function attachToNode(): void {
  const { attachToNode, noteExitCode } = addon();
  const nodeProcess = attachToNode() as NodeProcess | null;
  if (nodeProcess && (require("node:worker_threads") as typeof import("node:worker_threads")).isMainThread) {
    reportExitCode(nodeProcess, noteExitCode);
  }
}

/** If an isolate cannot be stopped, the addon ends the process itself, with the code that Node would have. */
function reportExitCode(nodeProcess: NodeProcess, note: (code: number) => void): void {
  const onExit = (code: number) => {
    note(Number(nodeProcess.exitCode ?? code));
    // `process.exit` calls this next, after listeners that may yet change the code.
    const { reallyExit } = nodeProcess;
    nodeProcess.reallyExit = (final) => {
      note(Number(final ?? 0));
      return reallyExit.call(nodeProcess, final);
    };
  };
  nodeProcess.on("exit", onExit);
  // The other ways out have no such last step, so there we go behind the other listeners.
  const goLast = () => nodeProcess.off("exit", onExit).on("exit", onExit);
  nodeProcess.on("beforeExit", goLast).on("uncaughtExceptionMonitor", goLast);
}

/** Runs in the helper. ICU reads the zone now, while there are files and an environment. */
const HELPER_SCRIPT = `const [, addon, locale, settings] = process.argv, helper = { exports: {} };
Object.assign(process.env, JSON.parse(settings));
new Date().toLocaleString(); new Date().toString();
process.dlopen(helper, addon);
helper.exports.serveAsHelper(locale, parseInt(process.versions.icu));`;

/** The command that makes Node a helper. It needs no file of ours but the addon, so bundlers cannot lose it. */
export function helperCommand(): Helper {
  const { TZ, WORKCELL_NODE_SNAPSHOT } = process.env;
  const { locale } = new Intl.NumberFormat().resolvedOptions();
  const settings = JSON.stringify({ TZ, WORKCELL_NODE_SNAPSHOT });
  return { program: process.execPath, args: ["--eval", HELPER_SCRIPT, "--", addonPath(), locale, settings] };
}
