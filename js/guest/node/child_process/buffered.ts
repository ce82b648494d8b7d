// `exec` and `execFile`, which gather a child's output for a callback.

import { define } from "../../core/index.js";
import { findCodec } from "../../shared/codecs.js";
import { codedError } from "../../shared/errors.js";
import { validateFunction, validateString } from "../../shared/validate.js";
import { Buffer } from "../buffer.js";
import type { Readable } from "../stream/library.js";
import { ChildProcess, start } from "./child.js";
import { argsAndOptions, DEFAULT_MAX_BUFFER, type Options, planOf } from "./plan.js";

type Done = (error: Error | null, stdout: unknown, stderr: unknown) => void;

function gather(file: string, args: unknown[], options: Options, done: Done | undefined): ChildProcess {
  const { encoding = "utf8", maxBuffer = DEFAULT_MAX_BUFFER } = options;
  const plan = planOf(file, args, { ...options, stdio: "pipe" });
  const child = start(new ChildProcess(), plan, options);
  const isText = Boolean(encoding && findCodec(encoding));
  let failure: Error | undefined;
  let isDone = false;

  function collect(name: "stdout" | "stderr"): () => unknown {
    const stream = child[name] as unknown as Readable & { setEncoding(encoding: unknown): void };
    const chunks: (string | Uint8Array)[] = [];
    let room = maxBuffer ?? Number.POSITIVE_INFINITY;
    if (isText) stream.setEncoding(encoding);
    stream.on("data", (chunk: string | Uint8Array) => {
      const size = Buffer.byteLength(chunk, encoding ?? undefined);
      chunks.push(size > room ? chunk.slice(0, Math.max(room, 0)) : chunk);
      room -= size;
      if (room >= 0) return;
      failure ??= codedError(
        RangeError,
        "ERR_CHILD_PROCESS_STDIO_MAXBUFFER",
        `${name} maxBuffer length exceeded`,
      );
      child.kill(plan.killSignal);
    });
    return () => (isText ? chunks.join("") : Buffer.concat(chunks as Uint8Array[]));
  }
  const [stdout, stderr] = [collect("stdout"), collect("stderr")];

  function finish(code?: number | null, signal?: string | null): void {
    if (isDone) return;
    isDone = true;
    const cmd = [file, ...args].join(" ");
    if (!failure && code !== 0) {
      const error = new Error(`Command failed: ${cmd}\n${stderr()}`);
      failure = Object.assign(error, { code, killed: child.killed, signal });
    }
    done?.(failure ? Object.assign(failure, { cmd }) : null, stdout(), stderr());
  }
  return child.on("close", finish).on("error", (error: Error) => {
    failure = error;
    finish();
  });
}

/** The callback comes after whichever of the other arguments are given. */
function splitCallback(rest: unknown[], most: number): [unknown[], Done | undefined] {
  const at = rest.findIndex((item) => typeof item === "function");
  if (at >= 0) return [rest.slice(0, at), rest[at] as Done];
  if (rest[most] !== undefined && rest[most] !== null) validateFunction(rest[most], "callback");
  return [rest, undefined];
}

export function execFile(file: string, ...rest: unknown[]): ChildProcess {
  const [[args, options], done] = splitCallback(rest, 2);
  return gather(file, ...argsAndOptions(args, options), done);
}

/** The options of `exec` and `execSync`, as those of `execFile`. */
export function inShell(command: unknown, given: unknown): Options {
  validateString(command, "command");
  const options = { ...(given as Options) };
  return { ...options, shell: typeof options.shell === "string" ? options.shell : true };
}

export function exec(command: string, ...rest: unknown[]): ChildProcess {
  const [[options], done] = splitCallback(rest, 1);
  return gather(command, [], inShell(command, options), done);
}

for (const run of [exec, execFile]) {
  const promised = (command: string, ...rest: unknown[]) => {
    let done: Done;
    const promise = new Promise((resolve, reject) => {
      done = (error, stdout, stderr) =>
        error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    });
    const child = run(command, ...rest, (...outcome: Parameters<Done>) => done(...outcome));
    return Object.assign(promise, { child });
  };
  define(run, Symbol.for("nodejs.util.promisify.custom"), promised, false);
}
