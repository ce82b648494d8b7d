// The two ways to show a run. Each resolves to its exit code.

import { withoutBytes } from "../../base/bytes.js";
import type { ExecHandle, ExecResult, JsonValue, RunError } from "../../workspace/runs/types.js";
import { printable, write, writeLast } from "../terminal.js";
import { bytesWithEntryName, detailsOf, withEntryName } from "./failures.js";

export type Handle = ExecHandle<JsonValue, string | Uint8Array>;

const NEWLINE = 0x0a;

/** The value of a script that returns nothing is `null`, and Node would print nothing for it. */
export async function printLive(run: Handle, entryName: string, printsNull: boolean): Promise<number> {
  const isMidLine = { stdout: false, stderr: false };
  const printLines = (name: "stdout" | "stderr", lines: string[]) =>
    writeLast(process[name], `${isMidLine[name] ? "\n" : ""}${lines.join("\n")}\n`);
  let lastOnStderr: Buffer | undefined;

  for await (const event of run) {
    if (event.name !== "exit") {
      if (event.value.length > 0) isMidLine[event.name] = event.value.at(-1) !== NEWLINE;
      if (event.name === "stdout") await write(process.stdout, event.value);
      else {
        lastOnStderr = bytesWithEntryName(event.value as Uint8Array, entryName);
        await write(process.stderr, lastOnStderr);
      }
      continue;
    }
    const details = event.error ? detailsOf(withEntryName(event.error, entryName), `${lastOnStderr}`) : [];
    if (details.length > 0) await printLines("stderr", details.map(printable));
    const hasValue = event.result !== undefined && (event.result !== null || printsNull);
    if (hasValue) await printLines("stdout", [JSON.stringify(withoutBytes(event.result))]);
    return event.code;
  }
  throw new Error("The run ended without an exit code.");
}

export async function printResult(run: Handle, entryName: string): Promise<number> {
  const result = await run.result();
  await printJson({ ...result, error: result.error && withEntryName(result.error, entryName) });
  return result.exitCode;
}

/** With `--json`, a run that never started has a result too, so that a script reads one shape. */
export async function printRefusal(error: RunError, asJson: boolean): Promise<number> {
  const lines = error.message.split("\n").map((line) => line.split("\t").map(printable).join("\t"));
  await writeLast(process.stderr, `workcell: ${lines.join("\n")}\n`);
  if (asJson) {
    await printJson({
      status: "failed",
      exitCode: 1,
      stdout: "",
      stderr: `${error.message}\n`,
      changes: [],
      calls: [],
      pushed: 0,
      pulled: 0,
      skipped: [],
      sync: { status: "complete", applied: 0, skipped: [] },
      error,
    });
  }
  return 1;
}

function printJson(result: ExecResult<JsonValue, string | Uint8Array>): Promise<void> {
  return writeLast(process.stdout, `${JSON.stringify(withoutBytes(result))}\n`);
}
