// What `fs.promises.open` gives.

import { load } from "../../core/index.js";
import { errors } from "../../shared/validate.js";
import { EventEmitter } from "../events/emitter.js";
import { dataOf, type Options, optionsOf, throwIfAborted } from "./arguments.js";
import * as descriptors from "./descriptors.js";
import { contents, metadata } from "./operations.js";
import { run, type Task } from "./tasks.js";

type StreamMakers = Record<
  "createReadStream" | "createWriteStream",
  (path: unknown, options: object) => never
>;

const streamMakers = () => load<{ default: StreamMakers }>("node/fs/module").default;

const Emitter = EventEmitter as unknown as new () => EventEmitter;
const WEB_CHUNK_BYTES = 16 << 10;

const closedError = (syscall: string) => Object.assign(new Error("file closed"), { code: "EBADF", syscall });

export class FileHandle extends Emitter {
  #fd: number;
  #closing: Promise<void> | undefined;
  readonly #busy = new Set<Promise<unknown>>();

  constructor(fd: number) {
    super();
    this.#fd = fd;
  }

  get fd(): number {
    return this.#fd;
  }

  /** `close` waits for what is under way, so that the number is not given to another file meanwhile. */
  async #use<Result>(syscall: string, act: (fd: number) => Promise<Result>): Promise<Result> {
    if (this.#fd === -1) throw closedError(syscall);
    const work = act(this.#fd);
    this.#busy.add(work);
    try {
      return await work;
    } finally {
      this.#busy.delete(work);
    }
  }

  #run<Result>(syscall: string, task: (fd: number) => Task<Result>): Promise<Result> {
    return this.#use(syscall, (fd) => run(task(fd)));
  }

  async read(...args: unknown[]): Promise<{ bytesRead: number; buffer: unknown }> {
    const [bytesRead, buffer] = await this.#run("read", (fd) => descriptors.readInto(fd, ...args));
    return withoutPrototype({ bytesRead, buffer });
  }

  async readv(buffers: unknown, position?: unknown): Promise<object> {
    const bytesRead = await this.#run("readv", (fd) => descriptors.readv(fd, buffers, position));
    return withoutPrototype({ bytesRead, buffers });
  }

  async write(buffer: unknown, ...rest: unknown[]): Promise<object> {
    const bytesWritten = await this.#run("write", (fd) => descriptors.write(fd, buffer, ...rest));
    return withoutPrototype({ bytesWritten, buffer });
  }

  async writev(buffers: unknown, position?: unknown): Promise<object> {
    const bytesWritten = await this.#run("writev", (fd) => descriptors.writev(fd, buffers, position));
    return withoutPrototype({ bytesWritten, buffers });
  }

  readFile(options?: unknown): Promise<unknown> {
    return this.#run("readFile", (fd) => contents().readFile(fd, options));
  }

  writeFile(data: unknown, options?: unknown): Promise<void> {
    const chunks = typeof data === "string" || ArrayBuffer.isView(data) ? [data] : data;
    return this.#use("writeFile", (fd) => writeChunks(fd, chunks, options, "w"));
  }

  appendFile(data: unknown, options?: unknown): Promise<void> {
    return this.writeFile(data, options);
  }

  truncate(length?: unknown): Promise<void> {
    return this.#run("ftruncate", (fd) => descriptors.ftruncate(fd, length));
  }

  sync(): Promise<void> {
    return this.#run("fsync", descriptors.fsync);
  }

  datasync(): Promise<void> {
    return this.#run("fdatasync", descriptors.fdatasync);
  }

  stat(options?: unknown): Promise<unknown> {
    return this.#run("fstat", (fd) => metadata().fstat(fd, options));
  }

  chmod(mode: unknown): Promise<void> {
    return this.#run("fchmod", (fd) => metadata().fchmod(fd, mode));
  }

  chown(uid: unknown, gid: unknown): Promise<void> {
    return this.#run("fchown", (fd) => metadata().fchown(fd, uid, gid));
  }

  utimes(atime: unknown, mtime: unknown): Promise<void> {
    return this.#run("futimes", (fd) => metadata().futimes(fd, atime, mtime));
  }

  createReadStream(options?: object): object {
    return streamMakers().createReadStream(undefined, { ...options, fd: this });
  }

  createWriteStream(options?: object): object {
    return streamMakers().createWriteStream(undefined, { ...options, fd: this });
  }

  readLines(options?: object): object {
    const { createInterface } = load<typeof import("../readline.js")>("node/readline").default;
    return createInterface({
      input: this.createReadStream(options),
      crlfDelay: Number.POSITIVE_INFINITY,
    } as never);
  }

  readableWebStream(options?: Options): object {
    const { ReadableStream } = load<typeof import("../../web/streams.js")>("web/streams");
    const finish = () => (options?.autoClose ? this.close() : undefined);
    return new ReadableStream({
      type: "bytes",
      pull: async (controller) => {
        const bytes = await this.#run("read", (fd) => descriptors.readBytes(fd, WEB_CHUNK_BYTES));
        if (bytes.length > 0) return controller.enqueue(bytes as never);
        controller.close();
        controller.byobRequest?.respond(0);
        await finish();
      },
      cancel: finish,
    });
  }

  close = (): Promise<void> => {
    const fd = this.#fd;
    if (fd === -1) return this.#closing as Promise<void>;
    this.#fd = -1;
    this.#closing = Promise.allSettled(this.#busy).then(() => run(descriptors.close(fd)));
    this.emit("close");
    return this.#closing;
  };

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function withoutPrototype<Fields extends object>(fields: Fields): Fields {
  return Object.assign(Object.create(null), fields);
}

/** A handle's descriptor. Anything else is given back. */
export function unwrap(file: object): unknown {
  if (!(file instanceof FileHandle)) return file;
  if (file.fd === -1) throw closedError("fstat");
  return file.fd;
}

/** The promise forms of `writeFile` and `appendFile` also take a stream or another iterable. */
export async function writeChunks(file: unknown, data: unknown, given: unknown, flag: string): Promise<void> {
  const options = optionsOf(given);
  if (!(Symbol.iterator in Object(data) || Symbol.asyncIterator in Object(data))) {
    throw errors().invalidArgType("data", ["string", "Buffer", "TypedArray", "DataView"], data);
  }
  throwIfAborted(options);
  const fd =
    typeof file === "number" ? file : await run(descriptors.open(file, options.flag || flag, options.mode));
  try {
    for await (const chunk of data as AsyncIterable<unknown>) {
      throwIfAborted(options);
      await run(descriptors.writeData(fd, dataOf(chunk, options.encoding)));
    }
  } finally {
    if (fd !== file) await run(descriptors.close(fd));
  }
}
