// Serves the commands that run in the application. `native/shell/src/hosted.rs` is the other end.
//
// | Call | Arguments | Answer |
// | --- | --- | --- |
// | `start` | id, name, args, cwd, env | The first news |
// | `next` | id, and after `wantsFile` its base64 or null | The next news |
// | `feed` | id, base64 or null at the end | Whether the command wants more, once it does or has ended |
// | `stop` | id | Nothing, once the command has settled |

import { asBuffer, toBytes } from "../../base/bytes.js";
import { codedError, messageOf } from "../../base/errors.js";
import { invalid, isObject } from "../../base/validate.js";
import type { JsonValue } from "../../workspace/runs/types.js";
import { flightOf } from "../javascript/context.js";
import type { HostCallContext, HostModule } from "../javascript/types.js";
import type { ShellCommandContext } from "./types.js";

export const HOSTED_MODULE = "ws:shell";

const PIECE_BYTES = 256 * 1024;
const MAX_RUNNING = 1024;

export interface HostedCall extends ShellCommandContext {
  /** That of the host call which started the command, with the command's signal. */
  readonly host: HostCallContext;
  /** Resolves once the shell has taken the bytes. Rejects if the command has been stopped. */
  write(stream: "stdout" | "stderr", data: string | Uint8Array): Promise<void>;
  /** A file as the script sees it, so also one of `/tmp` or `<( )`. Gives nothing if it cannot be read. */
  readFile(path: string): Promise<Buffer | undefined>;
}

/** Gives the exit code. */
export type HostedCommand = (args: string[], call: HostedCall) => Promise<number>;

type News =
  { stdout: string } | { stderr: string } | { wantsStdin: null } | { wantsFile: string } | { exit: number };

/** One command, from its start until it has settled and the shell knows. */
class Invocation {
  readonly #abort = new AbortController();
  readonly #untold: { news: News; told: () => void }[] = [];
  readonly #settled: Promise<void>;
  #listener: (() => void) | undefined;
  #stdin!: ReadableStreamDefaultController<Uint8Array>;
  #isStdinOpen = true;
  #hasAskedForStdin = false;
  /** Answers the `feed` that is waiting. */
  #wantMore: ((wants: boolean) => void) | undefined;
  #isFed: (() => void) | undefined;
  #takeFile: ((digits?: JsonValue) => void) | undefined;

  constructor(
    name: string,
    run: (call: HostedCall) => Promise<number>,
    place: Place,
    given: HostCallContext,
  ) {
    const { signal } = this.#abort;
    const { resolvePath, fs } = given;
    const stdin = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#stdin = controller;
        },
        pull: () => this.#pull(),
        cancel: () => this.#closeStdin(),
      },
      { highWaterMark: 0 },
    );
    const host = { ...given, signal };
    const call = {
      ...place,
      stdin,
      signal,
      access: given.access,
      resolvePath,
      fs,
      host,
      write: this.#write,
      readFile: this.#readFile,
    };
    this.#settled = run(call)
      .catch((error) => this.#write("stderr", `${name}: ${messageOf(error)}\n`).then(() => 1))
      .catch(() => 1)
      .then((exit) => {
        this.#closeStdin();
        void this.#tell({ exit });
      });
  }

  /** A call of the shell's is in flight until the command has news or has settled, so the run drains with it. */
  async next({ signal }: HostCallContext, file?: JsonValue): Promise<News> {
    if (file !== undefined) this.#takeFile?.(file);
    const stop = () => void this.stop(signal.reason);
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();
    while (!this.#untold[0]) {
      await new Promise<void>((resolve) => {
        this.#listener = resolve;
      });
    }
    signal.removeEventListener("abort", stop);
    if (this.#abort.signal.aborted) return this.#settled.then(() => ({ exit: 1 }));
    const [{ news, told }] = this.#untold.splice(0, 1) as [{ news: News; told: () => void }];
    told();
    return news;
  }

  feed(digits: JsonValue | undefined): Promise<boolean> | boolean {
    if (!this.#isStdinOpen) return false;
    if (typeof digits !== "string") {
      this.#stdin.close();
      this.#closeStdin();
      return false;
    }
    if ((this.#stdin.desiredSize ?? 0) < 0) throw new Error("The command has yet to read its last input");
    const wanted = new Promise<boolean>((resolve) => {
      this.#wantMore?.(false);
      this.#wantMore = resolve;
    });
    this.#stdin.enqueue(new Uint8Array(Buffer.from(digits, "base64")));
    this.#isFed?.();
    return wanted;
  }

  stop(reason: unknown): Promise<void> {
    this.#abort.abort(reason);
    if (this.#isStdinOpen) this.#stdin.error(reason);
    this.#closeStdin();
    this.#takeFile?.();
    for (const { told } of this.#untold) told();
    return this.#settled;
  }

  readonly #write: HostedCall["write"] = async (stream, data) => {
    const bytes = asBuffer(toBytes(data));
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
      this.#abort.signal.throwIfAborted();
      await this.#tell({ [stream]: bytes.toString("base64", start, start + PIECE_BYTES) } as News);
    }
  };

  readonly #readFile: HostedCall["readFile"] = async (path) => {
    this.#abort.signal.throwIfAborted();
    const digits = await new Promise<JsonValue | undefined>((resolve) => {
      this.#takeFile = resolve;
      void this.#tell({ wantsFile: path });
    });
    return isText(digits) ? Buffer.from(digits, "base64") : undefined;
  };

  #tell(news: News): Promise<void> {
    return new Promise((told) => {
      this.#untold.push({ news, told });
      this.#listener?.();
    });
  }

  #pull(): Promise<void> {
    if (!this.#hasAskedForStdin) void this.#tell({ wantsStdin: null });
    this.#hasAskedForStdin = true;
    this.#wantMore?.(true);
    return new Promise((resolve) => {
      this.#isFed = resolve;
    });
  }

  #closeStdin(): void {
    this.#isStdinOpen = false;
    this.#wantMore?.(false);
    this.#isFed?.();
  }
}

type Place = Pick<ShellCommandContext, "cwd" | "env">;

const isText = (value: unknown): value is string => typeof value === "string";

/** The functions of `ws:shell`. The shell's process is not trusted to get their arguments right. */
export function hostedFunctions(
  commands: ReadonlyMap<string, HostedCommand>,
  most = MAX_RUNNING,
): HostModule {
  const byRun = new WeakMap<object, Map<unknown, Invocation>>();

  function runningFor(context: HostCallContext): Map<unknown, Invocation> {
    const flight = flightOf(context);
    if (!flight) throw invalid("The context", "that of a host call", context);
    let running = byRun.get(flight.run);
    if (!running) {
      const all = new Map<unknown, Invocation>();
      // One that is between two pieces of its output has no call in flight to hear of the end.
      void flight
        .runEnded()
        .then((reason) => Promise.all(Array.from(all.values(), (each) => each.stop(reason))));
      running = all;
      byRun.set(flight.run, running);
    }
    return running;
  }

  async function next([id, file]: JsonValue[], context: HostCallContext): Promise<News> {
    const running = runningFor(context);
    const news = (await running.get(id)?.next(context, file)) ?? { exit: 1 };
    if ("exit" in news) running.delete(id);
    return news;
  }

  return {
    next,
    start([id = null, name, args, cwd, env], context) {
      const [running, command] = [runningFor(context), commands.get(name as string)];
      const isSound = Array.isArray(args) && args.every(isText) && isText(cwd) && isObject(env);
      if (!command || !isSound || !Object.values(env).every(isText) || running.has(id)) {
        throw invalid("A command", "one that the shell has", name);
      }
      if (running.size >= most) throw new Error(`${most} commands are running already`);
      const place = { cwd, env: env as Record<string, string> };
      running.set(id, new Invocation(name as string, (call) => command(args, call), place, context));
      return next([id], context);
    },
    feed: ([id, digits], context) => runningFor(context).get(id)?.feed(digits) ?? false,
    async stop([id], context) {
      const running = runningFor(context);
      await running.get(id)?.stop(codedError("ABORT_ERR", "The shell has stopped the command."));
      running.delete(id);
      return null;
    },
  };
}
