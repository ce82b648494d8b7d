// The addon's side of the backend. See native/addon/src/backend.

import { messageOf } from "../../base/errors.js";
import { addon } from "../../native/addon.js";
import type { NativeWorkspace } from "../../workspace/storage.js";

export type FetchNotice = "fetch.open" | "fetch.chunk" | "fetch.pull" | "fetch.close";

export type NoticeKind =
  "refused" | "started" | "call" | "abort" | "clock" | "linger" | "output" | "exit" | "warning" | FetchNotice;

export type Listener = (kind: NoticeKind, number: number, text: string, bytes: Uint8Array | null) => void;

/** Text, and the bytes that it refers to. */
export type Answer = [text: string, bytes: Uint8Array | null];

export type ExecArguments = [
  id: string,
  source: string,
  input: string,
  cwd: string | undefined,
  env: string | undefined,
  envBytes: number,
  stdin: Uint8Array | undefined,
  timeoutMs: number | undefined,
  language: string | undefined,
  permissions: string | undefined,
  hostEnv: string | undefined,
];

export interface NativeRun {
  resolve(call: number, json: string): void;
  reject(call: number, message: string, code: string | undefined, path: string | undefined): void;
  tellTime(epochMs: number): void;
  /** False if the guest has no handler for it. */
  signal(name: string): boolean;
  cancel(): void;
  fetchHead(call: number, status: number, statusText: string, headers: string[]): void;
  /** No chunk means the end. */
  fetchChunk(call: number, chunk: Uint8Array | undefined): void;
  fetchPull(call: number): void;
  fetchFailed(call: number, message: string, code: string | undefined): void;
  fetchClosed(call: number): void;
}

export interface NativeConnection {
  exec(listener: Listener, hasClock: boolean, ...request: ExecArguments): NativeRun;
  newRunId(): string;
  recover(): Promise<Answer>;
  resolvePrograms(searchPath: string): Promise<Answer>;
  replay(id: string): Promise<Answer>;
  hasRecord(id: string): Promise<Answer>;
  dispose(id: string): Promise<Answer>;
  resolvePath(path: string, allowMissing: boolean): Promise<Answer>;
  close(): void;
}

export interface NativeBackend {
  settings(): string;
  describe(factoryTexts: (string | undefined)[]): string;
  connect(
    workspace: NativeWorkspace,
    builtJson: string,
    helperProgram: string,
    helperArguments: string[],
  ): NativeConnection;
}

export interface Settings {
  id: string;
  usesHelpers: boolean;
  needsHostEnv: boolean;
  maxInputBytes: number;
  maxCapabilityBytes: number;
  maxExecutionSubscribers: number;
}

export function createNativeBackend(optionsJson: string): NativeBackend {
  const { WorkerJavaScriptBackend } = addon<{
    WorkerJavaScriptBackend: new (json: string) => NativeBackend;
  }>();
  return attempt(() => new WorkerJavaScriptBackend(optionsJson));
}

const CLASSES: Record<string, ErrorConstructor | undefined> = { RangeError, SyntaxError, TypeError };

/** Builds, in the caller's realm, the error that Rust has described in JSON. */
export function errorFrom(text: string): Error {
  if (!text.startsWith("{")) return new Error(text);
  const { name, message, code, path } = JSON.parse(text);
  const error = new (CLASSES[name] ?? Error)(message);
  return Object.assign(error, error.name === name ? {} : { name }, code && { code }, path && { path });
}

export function attempt<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw errorFrom(messageOf(error));
  }
}

export async function awaited(query: Promise<Answer>): Promise<Answer> {
  try {
    return await query;
  } catch (error) {
    throw errorFrom(messageOf(error));
  }
}
