// A command's descriptors. Node's own "pipes" are sockets, on which `echo > /dev/stderr` fails.

import { chmodSync, closeSync, constants, openSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { codedError } from "../../base/errors.js";
import { outputOf } from "./programs.js";

/** Makes the named pipes and unnamed files that commands read and write. */
export class Stdio {
  readonly #directory: string;
  readonly #free: PipePaths[] = [];
  #count = 0;

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** A pair of pipes that no sandbox has open. Making one takes a process, so they are used again. */
  async takePipes(): Promise<PipePaths> {
    const free = this.#free.pop();
    if (free) return free;
    const paths: PipePaths = [this.#newPath(), this.#newPath()];
    await outputOf("mkfifo", paths).catch((error: Error) => {
      const code = /No space left/.test(error.message) ? "ENOSPC" : "ERR_CONTAINER_UNAVAILABLE";
      throw codedError(code, `Could not make the command's pipes: ${error.message}`);
    });
    return paths;
  }

  returnPipes(paths: PipePaths): void {
    this.#free.push(paths);
  }

  /** A descriptor for reading `content`. */
  openFileWith(content: string | Uint8Array): number {
    const path = this.#newPath();
    try {
      writeFileSync(path, content, { mode: 0o600 });
      return openSync(path, "r");
    } finally {
      rmSync(path, { force: true });
    }
  }

  #newPath(): string {
    return join(this.#directory, `stdio-${this.#count++}`);
  }
}

export type PipePaths = [stdout: string, stderr: string];

/** The reader closes by itself, once every copy of `writer` has. */
export function openPipe(path: string): { reader: Socket; writer: number } {
  // An earlier command can have changed the mode through its descriptor.
  chmodSync(path, 0o600);
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    return { writer: openSync(path, "w"), reader: new Socket({ fd, readable: true, writable: false }) };
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}
