import type { BackendInfo, OutputLimits } from "../../workspace/runs/types.js";
import { formatSize } from "./output.js";

/** A backend that the model may use. `guidance` is what the application says about it. */
export interface OfferedBackend extends BackendInfo {
  guidance: string | undefined;
}

const FILE_TOOLS =
  "To look at or change a file, prefer the file tools: read, ls, find, grep, write and edit.";
const READING_TOOLS = "To look at a file, prefer the file tools: read, ls, find and grep.";

/** The description of an `exec` that is offered beside only the tools that read. */
export function besideReadingTools(description: string): string {
  return description.replace(FILE_TOOLS, READING_TOOLS);
}

const WAITING =
  "A result with `waiting` means that the run is paused, and that those calls have not been made yet. " +
  "Do not run the code again, which would repeat what it has done.";
const TELL_THE_USER = "Tell the user what waits for an answer.";

/** The description of an `exec` that is offered beside `resume`. */
export function besideResume(description: string): string {
  return description.replace(
    TELL_THE_USER,
    "Call `resume` with each entry, which asks the user to approve it.",
  );
}

/** The description of an `exec` whose caller gets the approvals before it gives a result. */
export function askingMeanwhile(description: string): string {
  return description.replace(
    `${WAITING} ${TELL_THE_USER}`,
    "Some calls pause while the user is asked to approve them. One that is refused rejects with ERR_NOT_APPROVED.",
  );
}

export function describeExec(backends: readonly OfferedBackend[], limits: Required<OutputLimits>): string {
  const output =
    `stdout and stderr each show their last ${limits.maxLines} lines or ${formatSize(limits.maxBytes)}, ` +
    "whichever is less. A note follows output that was cut, and names the file with all of it if one was saved.";
  const [only] = backends;
  const paragraphs = only && backends.length === 1 ? describeOne(only) : describeSeveral(backends);
  const waiting = backends.some(({ canWait }) => canWait) ? [`${WAITING} ${TELL_THE_USER}`] : [];
  return [...paragraphs, ...waiting, `${output} ${FILE_TOOLS}`].join("\n\n");
}

/** What the `command` field holds. */
export function describeCommand(backends: readonly BackendInfo[]): string {
  if (backends.every(takesSource)) return "The source code to run.";
  if (!backends.some(takesSource)) return "The shell command to run.";
  return "Source code or a shell command, whichever the backend takes.";
}

function describeOne(backend: OfferedBackend): string[] {
  return [
    `Run ${takesSource(backend) ? "code" : "a shell command"} in the workspace.`,
    describeBackend(backend),
    ...(backend.callable ? [`The code is callable. ${INPUT_AND_RESULT}`] : []),
  ];
}

function describeSeveral(backends: readonly OfferedBackend[]): string[] {
  const entry = (backend: OfferedBackend) =>
    `- ${JSON.stringify(backend.id)}${backend.callable ? " (callable)" : ""}: ${describeBackend(backend)}`;
  return [
    "Run a command or code in the workspace. Name a `backend` on every call. The backends are:",
    ...backends.map(entry),
    ...(backends.some(({ callable }) => callable)
      ? [`Only a callable backend takes \`input\`. ${INPUT_AND_RESULT}`]
      : []),
  ];
}

const INPUT_AND_RESULT =
  "The optional `input` object is the argument of the code's default export. " +
  "A value that the code returns comes back as `result`.";

function describeBackend(backend: OfferedBackend): string {
  const told = [backend.guidance, backend.description].filter((text) => text?.trim()).join("\n\n");
  return told || (takesSource(backend) ? "Takes source code as `command`." : "Takes shell commands.");
}

function takesSource({ callable, protocol }: BackendInfo): boolean {
  return callable || protocol === "module";
}
