// One child's calls to the shell. `js/host/backends/shell/hosted.ts` describes them.

import { op, request } from "../../core/index.js";
import { base64 } from "../../shared/codecs.js";

/** The exit code of a child that the host has stopped for its timeout. */
export const TIMED_OUT = -1;

const PIECE_BYTES = 256 * 1024;

export interface News {
  stdout?: string;
  stderr?: string;
  wantsStdin?: null;
  exit?: number;
}

export const call = <Answer>(name: string, ...args: unknown[]) =>
  request<Answer>("shell.call", name, JSON.stringify(args));

export const callSync = <Answer>(name: string, ...args: unknown[]) =>
  op<Answer>("request", 0, "shell.call", name, JSON.stringify(args));

/** The run itself is process 1. */
let lastPid = 1;

export const newPid = () => ++lastPid;

/** The descriptor and the bytes, if the news is of output. */
export function outputOf({ stdout, stderr }: News): [fd: 1 | 2, bytes: Uint8Array] | undefined {
  const digits = stdout ?? stderr;
  return digits === undefined ? undefined : [stdout === undefined ? 2 : 1, base64.encode(digits)];
}

/** As `feed` takes them. */
export function* piecesOf(bytes: Uint8Array): Generator<string> {
  for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
    yield base64.decode(bytes, start, Math.min(start + PIECE_BYTES, bytes.length));
  }
}
