// The root of all tests, which ties them to the process: its uncaught errors, its end and its exit code.

import { setImmediate } from "../../web/timers.js";
import { process } from "../process.js";
import { TestContext } from "./context.js";
import { reportEnd, reportStart, reportTest } from "./report.js";
import { running, Test } from "./tree.js";

const STILL_PENDING = "Promise resolution is still pending but the event loop has already resolved";

export const root = new Test("test", "<root>", undefined, {});
root.context = new TestContext(root);
root.open();

let reported = 0;
let hasStarted = false;
let hasStrayError = false;

function reportEnded(): void {
  if (!hasStarted) reportStart();
  hasStarted = true;
  for (let test = root.children[reported]; test?.hasEnded; test = root.children[reported]) {
    reportTest(test, ++reported);
  }
}

/** Follows a test at the top. The `after` hooks run when the last has ended, as they may close what holds the run. */
export async function follow(test: Test): Promise<void> {
  await test.ended;
  setImmediate(() => {
    if (root.hasEnded) return;
    if (reported < root.children.length && root.children.at(-1)?.hasEnded)
      root.runAfterHooks().then(reportEnded);
    else reportEnded();
  });
}

function blame(event: string, error: unknown): void {
  const test = running.getStore() as Test | undefined;
  if (test && !test.hasEnded) {
    test.stop(event, error);
    return;
  }
  const source = test ? `Test "${test.name}" at ${test.location}` : "Code outside any test";
  root.diagnostics.push(`Error: ${source} caused an ${event} that no running test could take: "${error}"`);
  hasStrayError = true;
}

function finish(): void {
  if (root.hasEnded) return;
  root.end(STILL_PENDING);
  reportEnded();
  reportEnd(root);
  if (root.failure || hasStrayError) process.exitCode = 1;
}

for (const event of ["uncaughtException", "unhandledRejection"]) {
  process.on(event, (error: unknown) => blame(event, error));
}
process.once("beforeExit", () => root.runAfterHooks());
process.on("exit", finish);
