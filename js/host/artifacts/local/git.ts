import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { devNull } from "node:os";
import { hasCode } from "../../base/errors.js";
import { unlessAborted } from "../../workspace/runs/abort.js";
import { BindingError } from "./errors.js";

/** Given through the environment, so that they outrank a repository's own and stay out of `ps`. */
const SETTINGS = {
  "core.hooksPath": devNull,
  "init.defaultBranch": "main",
  "receive.fsckObjects": "true",
  "uploadpack.allowFilter": "true",
  // A detached process would outlive `close()`.
  "gc.autoDetach": "false",
  "maintenance.autoDetach": "false",
};

const KEPT_STDERR = 4096;

export interface GitOptions {
  settings?: Record<string, string>;
  env?: NodeJS.ProcessEnv;
  /** Work for an HTTP client, which does not keep Node alive. */
  background?: boolean;
}

export interface GitProcess extends Pick<ChildProcessWithoutNullStreams, "stdin" | "stdout"> {
  /** Rejects if git did not start. */
  ended: Promise<{ ok: boolean; stderr: string }>;
  stop(): void;
}

/** Runs the host's git, with no shell and none of the host's git configuration. */
export class Git {
  readonly #running = new Set<GitProcess>();
  #closed = false;

  start(args: string[], { settings, env, background }: GitOptions = {}): GitProcess {
    if (this.#closed) throw new BindingError("INTERNAL_ERROR", "Local Artifacts is closed.");
    // In a group of its own, so that stopping it also stops the programs that it starts.
    const child = spawn("git", args, { cwd: "/", env: { ...env, ...environment(settings) }, detached: true });
    if (!child.stderr) {
      child.on("error", () => {});
      throw new BindingError("INTERNAL_ERROR", "Git did not start: there are too many open files.");
    }
    const ended = endOf(child).finally(() => this.#running.delete(started));
    const pipes = [child.stdin, child.stdout, child.stderr] as Socket[];
    const started: GitProcess = {
      // Git may exit without reading its input, and its exit code says so.
      stdin: child.stdin.on("error", () => {}),
      stdout: child.stdout,
      ended,
      stop: () => {
        if (!this.#running.has(started)) return;
        child.ref();
        killGroup(child.pid);
        for (const pipe of pipes) pipe.destroy();
      },
    };
    if (background) for (const handle of [child, ...pipes]) handle.unref();
    this.#running.add(started);
    return started;
  }

  /** Runs git to its end, with no input. `signal` stops it. */
  async attempt(
    args: string[],
    { signal, ...options }: GitOptions & { signal?: AbortSignal | undefined } = {},
  ) {
    const { stdin, stdout, ended, stop } = this.start(args, options);
    unlessAborted(ended, signal).catch(stop);
    const chunks: Buffer[] = [];
    stdin.end();
    stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
    return { ...(await ended), stdout: Buffer.concat(chunks) };
  }

  /** The output of a command that has to succeed. */
  async output(args: string[], options?: GitOptions): Promise<Buffer> {
    const { ok, stdout, stderr } = await this.attempt(args, options);
    if (ok) return stdout;
    throw new BindingError("INTERNAL_ERROR", "Git failed in a local repository.", {
      cause: new Error(stderr),
    });
  }

  /** Stops every process, and starts no more. */
  async close(): Promise<void> {
    this.#closed = true;
    const running = [...this.#running];
    for (const { stop } of running) stop();
    await Promise.allSettled(running.map(({ ended }) => ended));
  }
}

function environment(extraSettings: Record<string, string> = {}): NodeJS.ProcessEnv {
  const settings = Object.entries({ ...SETTINGS, ...extraSettings });
  const env: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    HOME: devNull,
    LC_ALL: "C",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: devNull,
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: "http:https",
    GIT_CONFIG_COUNT: String(settings.length),
  };
  for (const [index, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${index}`] = key;
    env[`GIT_CONFIG_VALUE_${index}`] = value;
  }
  return env;
}

function endOf(child: ChildProcessWithoutNullStreams): GitProcess["ended"] {
  return new Promise((resolve, reject) => {
    let stderr = "";
    child.on("error", (error) => reject(hasCode(error, "ENOENT") ? gitMissing() : error));
    child.on("close", (code) => resolve({ ok: code === 0, stderr }));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-KEPT_STDERR);
    });
  });
}

function gitMissing(): BindingError {
  return new BindingError(
    "INTERNAL_ERROR",
    "Local Artifacts needs git on the PATH. Install git 2.32 or later.",
  );
}

function killGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGTERM");
  } catch {
    // It has just ended.
  }
}
