// `node:child_process` where there is no shell. Each function fails as Node's does when a program cannot start.

import { define } from "../../core/index.js";
import { codedError } from "../../shared/errors.js";
import { nextTick } from "../../shared/ticks.js";
import { validateString } from "../../shared/validate.js";
import EventEmitter from "../events.js";
import type { Readable, Writable } from "../stream/library.js";
import Stream from "../stream.js";

type Done = (error: Error, stdout: string, stderr: string) => void;

/** Minus ENOTSUP, which Node gives as the exit code of a child that never started. */
const ERRNO = -95;

function refusal(call: string, command: unknown, args?: unknown): Error {
  validateString(command, "command");
  const message = `child_process.${call} cannot run ${JSON.stringify(command)}: this workspace has no shell.`;
  return Object.assign(codedError(Error, "ERR_NOT_SUPPORTED", message), {
    errno: ERRNO,
    syscall: `${call} ${command}`,
    path: command,
    spawnargs: Array.isArray(args) ? args : [],
  });
}

const emptyOutput = () =>
  new Stream.Readable({
    read() {
      (this as unknown as Readable).push(null);
    },
  });

class ChildProcess extends EventEmitter {
  pid = undefined;
  connected = false;
  killed = false;
  exitCode: number | null = null;
  signalCode = null;
  stdin: Writable = new Stream.Writable({ write: (_chunk, _encoding, callback) => callback() });
  stdout = emptyOutput();
  stderr = emptyOutput();
  stdio = [this.stdin, this.stdout, this.stderr];

  spawn({ file, args }: { file: string; args?: string[] }): void {
    failSoon(this, refusal("spawn", file, args));
  }

  kill(): boolean {
    return false;
  }

  ref(): void {}

  unref(): void {}
}

function failSoon(child: ChildProcess, error: Error): ChildProcess {
  nextTick(() => {
    child.exitCode = ERRNO;
    child.emit("error", error);
    child.stdout.resume();
    child.stderr.resume().on("close", () => child.emit("close", ERRNO, null));
  });
  return child;
}

const streaming = (call: string) => (command: string, args?: unknown) =>
  failSoon(new ChildProcess(), refusal(call, command, args));

function buffering(call: string) {
  function run(command: string, ...rest: unknown[]): ChildProcess {
    const done = rest.find((item) => typeof item === "function") as Done | undefined;
    const error = Object.assign(refusal(call, command, rest[0]), { cmd: command });
    return failSoon(new ChildProcess(), error).on("error", () => done?.(error, "", ""));
  }
  function promised(command: string, ...rest: unknown[]) {
    let reject: (error: Error) => void;
    const child = run(command, ...rest, (error: Error) =>
      reject(Object.assign(error, { stdout: "", stderr: "" })),
    );
    return Object.assign(
      new Promise((_, fail) => {
        reject = fail;
      }),
      { child },
    );
  }
  define(run, Symbol.for("nodejs.util.promisify.custom"), promised, false);
  return run;
}

const NO_RESULT = { status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null };

const throwing = (call: string) => (command: string, args?: unknown) => {
  throw Object.assign(refusal(call, command, args), NO_RESULT);
};

export default {
  ChildProcess,
  spawn: streaming("spawn"),
  fork: (module: string | object, args?: unknown) => streaming("fork")(`${module}`, args),
  exec: buffering("exec"),
  execFile: buffering("execFile"),
  execSync: throwing("execSync"),
  execFileSync: throwing("execFileSync"),
  spawnSync: (command: string, args?: unknown) => ({
    error: refusal("spawnSync", command, args),
    ...NO_RESULT,
  }),
};
