// What crosses between the client and git's isolate.

import { UsageError } from "../base/command-line.js";
import { messageOf } from "../base/errors.js";
import type { GitIdentity, GitProgress } from "../workspace/clients/git.js";
import type { Method } from "./methods.js";
import type { HttpRequest, HttpResponse } from "./repo/network.js";

export interface Order {
  method: Method | "cli";
  options: Record<string, unknown>;
  /** The options that are bytes, in base64. */
  bytes: Record<string, string>;
  dir: string;
  root: string;
  canWrite: boolean;
  defaultIdentity: GitIdentity | undefined;
  wantsProgress: boolean;
}

export interface Printed {
  stdout: string | Uint8Array;
  stderr: string;
  exitCode: number;
  /** The input for want of which the subcommand gave up. */
  lacks?: string;
}

/** What the shell has read for git, in base64: stdin as `-`, and files by path, with `null` for a missing one. */
export type Lent = Record<string, string | null>;

/** How a command line ends that failed outside its isolate. */
export function printedFailure(error: unknown): Printed & { stdout: string } {
  const isUsage = error instanceof UsageError;
  const stderr = `${isUsage ? "git" : "fatal"}: ${messageOf(error)}\n`;
  return { stdout: "", stderr, exitCode: isUsage ? 129 : 128 };
}

/** Why a call's changes are dropped. */
export type Failure =
  | { printed: Printed }
  | { name: string; message: string; code: string | undefined; path: string | undefined };

export interface Host {
  fail(failure: Failure): Promise<void>;
  /** Adds to the body of the next request. */
  upload(piece: Uint8Array): Promise<void>;
  request(head: Omit<HttpRequest, "body">): Promise<Omit<HttpResponse, "body"> & { id: number }>;
  /** The next piece of a response, or `null` at its end. */
  download(id: number): Promise<Uint8Array | null>;
  progress(progress: GitProgress): Promise<void>;
  message(text: string): Promise<void>;
}

/** Small enough to cross without holding Node's thread. */
export const PIECE_BYTES = 512 * 1024;
