// The forms that hold the isolate until the child has ended.

import { write } from "../../core/index.js";
import { bytesOf } from "../../shared/bytes.js";
import { invalidArgType } from "../../shared/errors.js";
import { readStdinSync, STDIN_CHUNK_BYTES } from "../../shared/stdin.js";
import { Buffer } from "../buffer.js";
import { callSync, type News, newPid, outputOf, piecesOf, TIMED_OUT } from "./link.js";
import { argsAndOptions, DEFAULT_MAX_BUFFER, type Options, type Plan, planOf } from "./plan.js";
import { failure, findProgram, refusal, startOf } from "./program.js";

type Output = string | Uint8Array | null;

interface Result {
  error?: Error;
  status: number | null;
  signal: string | null;
  output: Output[] | null;
  pid: number;
  stdout: Output;
  stderr: Output;
}

const unstarted = (error: Error): Result => ({
  error,
  ...{ status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null },
});

function inputOf({ input, encoding }: Options): Uint8Array | undefined {
  if (!input) return undefined;
  if (typeof input === "string")
    return Buffer.from(input, encoding === "buffer" ? "utf8" : (encoding ?? "utf8"));
  if (ArrayBuffer.isView(input)) return bytesOf(input);
  throw invalidArgType("options.stdio[0]", ["Buffer", "TypedArray", "DataView", "string"], input);
}

function* inheritedStdin(): Generator<Uint8Array> {
  for (
    let bytes = readStdinSync(STDIN_CHUNK_BYTES);
    bytes.length > 0;
    bytes = readStdinSync(STDIN_CHUNK_BYTES)
  )
    yield bytes;
}

function feed(pid: number, chunks: Iterable<Uint8Array>): void {
  for (const chunk of chunks) for (const piece of piecesOf(chunk)) if (!callSync("feed", pid, piece)) return;
  callSync("feed", pid, null);
}

function run(program: string, plan: Plan, options: Options, input: Uint8Array | undefined): Result {
  const { encoding, timeout, maxBuffer = DEFAULT_MAX_BUFFER } = options;
  const [pid, { stdio }] = [newPid(), plan];
  const chunks: Record<1 | 2, Uint8Array[]> = { 1: [], 2: [] };
  let room = maxBuffer ?? Number.POSITIVE_INFINITY;
  let news = callSync<News>("start", ...startOf(pid, program, plan, timeout ?? 0));
  for (; news.exit === undefined; news = callSync("next", pid)) {
    const [fd, bytes] = outputOf(news) ?? [];
    if (!fd || !bytes) feed(pid, input ? [input] : stdio[0] === 0 ? inheritedStdin() : []);
    else if (typeof stdio[fd] === "number") write(stdio[fd] === 2, bytes);
    else if (stdio[fd] === "pipe") {
      chunks[fd].push(bytes);
      room -= bytes.length;
      if (room < 0) callSync("stop", pid);
    }
  }
  const [stdout = null, stderr = null] = ([1, 2] as const).map((fd) => {
    if (stdio[fd] !== "pipe") return null;
    const bytes = Buffer.concat(chunks[fd]);
    return encoding && encoding !== "buffer" ? bytes.toString(encoding) : bytes;
  });
  const code = room < 0 ? "ENOBUFS" : news.exit === TIMED_OUT && "ETIMEDOUT";
  const ending = code
    ? { error: failure("spawnSync", plan, code), status: null, signal: plan.killSignal }
    : { status: news.exit, signal: null };
  return { ...ending, output: [null, stdout, stderr], pid, stdout, stderr };
}

export function spawnSync(file: unknown, list?: unknown, given?: unknown): Result {
  const [args, options] = argsAndOptions(list, given);
  const [plan, input] = [planOf(file, args, options), inputOf(options)];
  const program = findProgram("spawnSync", plan);
  if (typeof program !== "string") return unstarted(program);
  try {
    return run(program, plan, options, input);
  } catch (thrown) {
    return unstarted(refusal("spawnSync", plan, thrown));
  }
}

export function execFileSync(file: unknown, list?: unknown, given?: unknown): Output {
  const [args, options] = argsAndOptions(list, given);
  const { error, ...result } = spawnSync(file, args, options);
  const { status, stdout, stderr } = result;
  if (!options.stdio && stderr) write(true, stderr);
  if (!error && status === 0) return stdout;
  const message = `Command failed: ${[file, ...args].join(" ")}${stderr?.length ? `\n${stderr}` : ""}`;
  throw Object.assign(error ?? new Error(message), error && { error }, result);
}
