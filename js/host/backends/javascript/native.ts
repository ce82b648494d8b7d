// The addon's side of the backend. See native/addon/src/backend.

import { addon } from "../../native/addon.js";
import { attempt, errorFrom as errorOf } from "../../native/failure.js";
import type {
  WorkerJavaScriptBackend as NativeBackend,
  Connection as NativeConnection,
  Run as NativeRun,
} from "../../native/generated.js";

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

export type { NativeBackend, NativeConnection, NativeRun };

export interface Settings {
  id: string;
  usesHelpers: boolean;
  needsHostEnv: boolean;
  maxInputBytes: number;
  maxCapabilityBytes: number;
  maxExecutionSubscribers: number;
}

export function createNativeBackend(optionsJson: string): NativeBackend {
  const { WorkerJavaScriptBackend } = addon();
  return attempt(() => new WorkerJavaScriptBackend(optionsJson));
}

/** Builds, in the caller's realm, the error that a notice describes. */
export function errorFrom(text: string): Error {
  return errorOf(JSON.parse(text));
}

export { attempt };
