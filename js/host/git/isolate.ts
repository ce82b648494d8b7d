// The application's side of one git call: starts its isolate, carries its HTTP, and rebuilds its errors.

import { InternalProgram } from "../backends/javascript/internal.js";
import type {
  HostFunction,
  HostModule,
  WorkerJavaScriptBackendOptions,
} from "../backends/javascript/types.js";
import { asBuffer, isBytes } from "../base/bytes.js";
import { codeOf, messageOf } from "../base/errors.js";
import type { HostList, ViewScope } from "../native/generated.js";
import type { GitIdentity, GitNetworkOptions } from "../workspace/clients/git.js";
import type { Storage } from "../workspace/storage.js";
import * as errors from "./errors.js";
import { type Failure, type Host, type Order, PIECE_BYTES, type Printed } from "./messages.js";
import { Transport } from "./transport.js";

const MIB = 2 ** 20;
const DAY_MS = 86_400_000;
const ERROR_CLASSES = new Map(Object.entries(errors));
/** Advice about an option that the git client does not have. */
const FIXED_LIMIT = / The max(?!MemoryMb|CpuMs)\w+ option raises this limit\./;
const UNBOUNDED = Number.MAX_SAFE_INTEGER;

/** What a call may bring into the application's memory: its result, and the body of a request. */
const MAX_BYTES = {
  application: { result: 256 * MIB, upload: 2048 * MIB },
  guest: { result: 16 * MIB, upload: 256 * MIB },
};

export type GitLimits = Pick<WorkerJavaScriptBackendOptions, "isolation" | "maxMemoryMb" | "maxCpuMs">;

/** How a client is held for a guest. */
export interface Confinement {
  root: string;
  canWrite: boolean;
  /** When it aborts, calls fail, whether they are under way or wait for their turn. */
  signal: AbortSignal;
  /** `true` admits any server. */
  network: boolean | HostList;
}

export interface GitCall {
  storage: Storage;
  method: Order["method"];
  options: Record<string, unknown>;
  dir: string;
  canWrite: boolean;
  /** For a failure that has none of its own. */
  code: string;
  defaultIdentity: GitIdentity | undefined;
  confinement: Confinement | undefined;
}

class Bridge implements Host {
  failure: Failure | undefined;
  readonly #transport: Transport;
  readonly #ending = new AbortController();
  readonly #isOffline: boolean;
  readonly #maxUpload: number;
  readonly #bodies: AsyncIterator<Uint8Array>[] = [];
  #pieces: Uint8Array[] = [];

  constructor(options: GitNetworkOptions, confinement?: Confinement) {
    const hosts = typeof confinement?.network === "object" ? confinement.network : undefined;
    this.#transport = new Transport(options, { signal: this.#ending.signal, hosts });
    this.#isOffline = confinement?.network === false;
    this.#maxUpload = MAX_BYTES[confinement ? "guest" : "application"].upload;
  }

  readonly fail: Host["fail"] = async (failure) => {
    this.failure = failure;
  };

  readonly upload: Host["upload"] = async (piece) => {
    if (this.#pieces.push(piece) * PIECE_BYTES <= this.#maxUpload) return;
    throw new Error(`one request may send at most ${this.#maxUpload / MIB} MiB`);
  };

  readonly request: Host["request"] = async (head) => {
    if (this.#isOffline) throw new Error("reaching a server needs the allowNetwork option");
    const body = head.method === "POST" ? Buffer.concat(this.#pieces) : undefined;
    this.#pieces = [];
    const { body: answer, ...response } = await this.#transport.request({ ...head, body });
    return { ...response, id: this.#bodies.push(answer[Symbol.asyncIterator]()) - 1 };
  };

  readonly download: Host["download"] = async (id) => (await this.#bodies[id]?.next())?.value ?? null;
  readonly progress: Host["progress"] = async (progress) => this.#transport.progress(progress);
  readonly message: Host["message"] = async (text) => this.#transport.message(text);

  /** The functions above, as a host module. A request ends with the run, however that ends. */
  get module(): HostModule {
    const serving =
      (call: (first: never) => Promise<unknown>): HostFunction =>
      async ([first], { signal }) => {
        signal.addEventListener("abort", this.close);
        return (await call(first as never)) as never;
      };
    const { fail, upload, request, download, progress, message } = this;
    const functions = Object.entries({ fail, upload, request, download, progress, message });
    return Object.fromEntries(functions.map(([name, call]) => [name, serving(call)]));
  }

  readonly close = (): void => this.#ending.abort();

  /** A server's own words go to stderr. */
  redactPrinted(printed: Printed): Printed {
    return { ...printed, stderr: this.redact(printed.stderr) };
  }

  redact(text: string): string {
    return this.#transport.redact(text);
  }
}

/** Credentials and listeners stay here. */
function orderOf({ method, options: given, dir, canWrite, defaultIdentity, confinement }: GitCall): Order {
  const { headers: _, env = {}, ...options } = given;
  const bytes: Order["bytes"] = {};
  for (const [name, value] of Object.entries(options)) {
    if (!isBytes(value)) continue;
    bytes[name] = asBuffer(value).toString("base64");
    delete options[name];
  }
  options.env = Object.fromEntries(Object.entries(env as object).filter(([name]) => name.startsWith("GIT_")));
  const [root, wantsProgress] = [confinement?.root ?? "/", given.onProgress !== undefined];
  const order: Order = { method, options, bytes, dir, root, canWrite, defaultIdentity, wantsProgress };
  return JSON.parse(JSON.stringify(order));
}

export class GitIsolates {
  readonly #limits: GitLimits;
  readonly #programs: Partial<Record<keyof typeof MAX_BYTES, InternalProgram>> = {};

  constructor(limits: GitLimits) {
    this.#limits = limits;
  }

  /** For `cli`, gives what it printed even if it failed. Rejects only with a `GitError`. */
  async run(call: GitCall): Promise<unknown> {
    const { storage, confinement, canWrite } = call;
    const bridge = new Bridge(call.options, confinement);
    const host = bridge.module;
    const scope: ViewScope = {
      root: confinement?.root ?? "/",
      links: confinement ? "stop" : "follow",
      access: canWrite ? "write" : "read",
    };
    try {
      const program = this.#programFor(confinement ? "guest" : "application", host);
      const input = orderOf(call) as never;
      const { result } = await program.run({ storage, scope, input, host, signal: confinement?.signal });
      const { value } = (result ?? {}) as { value: unknown };
      if (!bridge.failure) return call.method === "cli" ? bridge.redactPrinted(value as Printed) : value;
    } catch (error) {
      const code = ["EDQUOT", "ECONFLICT"].find((kept) => kept === codeOf(error)) ?? call.code;
      throw new errors.GitError(code, bridge.redact(messageOf(error)).replace(FIXED_LIMIT, ""));
    } finally {
      bridge.close();
    }
    if ("printed" in bridge.failure) return bridge.redactPrinted(bridge.failure.printed);
    const { name, message, code = call.code, path } = bridge.failure;
    const error = new errors.GitError(code, bridge.redact(message));
    Object.setPrototypeOf(error, (ERROR_CLASSES.get(name) ?? errors.GitError).prototype);
    throw Object.assign(error, { name }, path !== undefined && { path });
  }

  #programFor(caller: keyof typeof MAX_BYTES, host: HostModule): InternalProgram {
    const { isolation, maxMemoryMb = 1024, maxCpuMs = 300_000 } = this.#limits;
    this.#programs[caller] ??= new InternalProgram(require("./program.json"), host, {
      isolation,
      maxMemoryMb,
      maxCpuMs,
      // A slow server is no reason to stop. A guest's call has its own deadline.
      maxTimeoutMs: DAY_MS,
      defaultTimeoutMs: DAY_MS,
      maxInputBytes: MAX_BYTES[caller].result * 2,
      maxResultBytes: MAX_BYTES[caller].result,
      maxCapabilityCalls: UNBOUNDED,
      maxCapabilityRequestBytes: UNBOUNDED,
      maxCapabilityResponseBytes: UNBOUNDED,
    });
    return this.#programs[caller];
  }
}
