// A `worker_threads` worker from the inside. It runs and ends as a Node program does.

import { abort, type Entry, exit, fail, linkEntry, load, op, settings } from "../../core/index.js";
import { pack } from "../../shared/clone.js";
import * as endpoint from "../../web/worker/endpoint.js";
import { type Report, self } from "./self.js";

/** Node's exit code for a top-level `await` that nothing is left to settle. */
const UNSETTLED = 13;

let port = 0;
let hasSettled = false;

const report = (...message: Report) => endpoint.post(port, message, []);

function canClone(value: unknown): boolean {
  try {
    pack(value);
    return true;
  } catch {
    return false;
  }
}

function reportThrown(thrown: unknown): void {
  if (thrown instanceof Error && canClone(thrown)) {
    const fields = Object.entries(thrown).filter(([, value]) => canClone(value));
    report("error", thrown, `${thrown.name}`, Object.fromEntries(fields));
  } else if (canClone(thrown)) report("error", thrown);
  else report("error", load<typeof import("../../shared/uncaught.js")>("shared/uncaught").printed(thrown));
}

function die(thrown: unknown): never {
  reportThrown(thrown);
  settings.exitCode = 1;
  try {
    settings.listeners?.emitExit();
  } catch {
    // It is lost behind the first failure.
  }
  return exit(settings.exitCode ?? 1);
}

export async function runWorker(_name: string, ownPort: number): Promise<void> {
  port = ownPort;
  op("port.adopt", port);
  settings.isWorker = true;
  settings.intercept = (thrown, isRejection) =>
    settings.listeners?.uncaught(thrown, isRejection) || die(thrown);
  const briefing = endpoint.receive(port);
  if (briefing?.type !== "message") return abort(briefing?.data);
  Object.assign(self, briefing.data);
  report("online");

  let entry: Entry;
  try {
    entry = linkEntry();
  } catch (error) {
    return abort(error, "", "ERR_LINK");
  }
  if (self.argv.length > 0)
    load<typeof import("../process.js")>("node/process").process.argv.push(...self.argv);
  try {
    // Node evaluates an ES module inside a microtask, so its promises go before its ticks.
    if (!entry.isCommonJs) await undefined;
    const evaluation = entry.run();
    if (!entry.isCommonJs) await evaluation;
  } catch (error) {
    fail(error, !entry.isCommonJs);
  }
  hasSettled = true;
}

export function interceptRejection(promise: Promise<unknown>, reason: unknown): boolean {
  if (settings.listeners?.rejection(reason, promise)) return true;
  return die(load<typeof import("../process/listeners.js")>("node/process/listeners").asError(reason));
}

/** The event loop has nothing left to wait for. */
export function finish(): void {
  if (!hasSettled) settings.exitCode ??= UNSETTLED;
  try {
    settings.listeners?.emitExit();
  } catch (error) {
    fail(error);
  }
  exit(settings.exitCode ?? 0);
}
