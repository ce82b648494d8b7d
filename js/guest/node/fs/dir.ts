// `opendir`. A directory's entries are all read when it is reached, and handed out one at a time.

import { errors } from "../../shared/validate.js";
import { encodeName, type Options, optionsOf, pathOf, paths } from "./arguments.js";
import { callbackForm } from "./callbacks.js";
import type { Row } from "./directories.js";
import { Dirent } from "./entries.js";
import { directories } from "./operations.js";
import { run, runSync, type Task } from "./tasks.js";

function withCallback<Result>(task: () => Task<Result>, callback: unknown): Promise<Result> | undefined {
  if (callback === undefined) return run(task());
  callbackForm(task)(callback);
  return undefined;
}

export class Dir {
  readonly #path: string;
  readonly #options: Options;
  #directory: string;
  #rows: Iterator<Row>;
  readonly #pending: string[] = [];
  #isClosed = false;

  constructor(path: string, rows: Row[], options: Options) {
    this.#path = path;
    this.#options = options;
    this.#directory = path;
    this.#rows = rows.values();
  }

  get path(): string {
    return this.#path;
  }

  read(callback?: unknown): Promise<Dirent | null> | undefined {
    return withCallback(() => this.#next(), callback);
  }

  readSync(): Dirent | null {
    return runSync(this.#next());
  }

  close(callback?: unknown): Promise<void> | undefined {
    return withCallback(() => this.#close(), callback);
  }

  closeSync(): void {
    this.#requireOpen();
    this.#isClosed = true;
  }

  async *entries(): AsyncGenerator<Dirent> {
    try {
      for (let entry = await this.read(); entry; entry = await this.read()) yield entry;
    } finally {
      this.#isClosed = true;
    }
  }

  [Symbol.asyncIterator](): AsyncGenerator<Dirent> {
    return this.entries();
  }

  [Symbol.dispose](): void {
    this.#isClosed = true;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
  }

  #requireOpen(): void {
    if (this.#isClosed) throw errors().codedError(Error, "ERR_DIR_CLOSED", "Directory handle was closed");
  }

  *#close(): Task {
    yield { now: () => this.closeSync(), later: () => this.closeSync() };
  }

  *#next(): Task<Dirent | null> {
    this.#requireOpen();
    for (;;) {
      const row = this.#rows.next();
      if (!row.done) {
        const [name, kind] = row.value;
        if (this.#options.recursive && kind === "dir")
          this.#pending.push(paths().join(this.#directory, name));
        return new Dirent(encodeName(name, this.#options.encoding), kind, this.#directory);
      }
      const directory = this.#pending.shift();
      if (directory === undefined) return null;
      this.#rows = (yield* directories().scan(directory, "opendir")).values();
      this.#directory = directory;
    }
  }
}

export function* opendir(given: unknown, second?: unknown): Task<Dir> {
  const [path, options] = [pathOf(given), optionsOf(second)];
  return new Dir(path, yield* directories().scan(path, "opendir"), options);
}
