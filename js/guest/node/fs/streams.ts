// The workings of `ReadStream` and `WriteStream`. They call the public functions, so patches to those apply.

import { errors, validateInteger } from "../../shared/validate.js";
import { Buffer } from "../buffer.js";
import type { Callback, Readable, Writable } from "../stream/library.js";
import Stream from "../stream.js";
import { fdOf, type Options, optionsOf, pathOf } from "./arguments.js";

type Counted = (error: unknown, count: number) => void;

interface Functions {
  open(path: unknown, flags: unknown, mode: unknown, callback: (error: unknown, fd: number) => void): void;
  close(fd: number, callback: Callback): void;
  read(fd: number, buffer: Uint8Array, offset: number, length: number, at: unknown, callback: Counted): void;
  write(fd: number, buffer: Uint8Array, offset: number, length: number, at: unknown, callback: Counted): void;
}

interface Handle {
  fd: number;
  close(): Promise<void>;
  once(event: "close", listener: () => void): unknown;
}

const inner = Symbol("file stream");

interface FileState {
  fd: number | null;
  path?: unknown;
  flags: unknown;
  mode: unknown;
  start: number | undefined;
  pos: number | undefined;
  /** Only graceful-fs and its like define this. It must emit "open". */
  open?(): void;
  [inner]: { fs: Functions; handle?: Handle; isBusy: boolean; afterwards?: () => void };
}

type FileStream = FileState & (Readable | Writable);
type Reader = FileState & Readable & { end: number; bytesRead: number };
type Writer = FileState & Writable & { bytesWritten: number; writableFinished: boolean };

const BUFFER_BYTES = 64 << 10;

function openFile(stream: FileStream, callback: Callback): void {
  stream[inner].fs.open(stream.path, stream.flags, stream.mode, (error, fd) => {
    if (error) return callback(error);
    stream.fd = fd;
    callback();
    stream.emit("open", fd);
    stream.emit("ready");
  });
}

/** A replaced `open` reports by emitting "open" or "error". */
function openAsPatched(stream: FileStream, callback: Callback): void {
  const { emit } = stream;
  stream.emit = (event, ...args) => {
    if (event === "open" || event === "error") {
      stream.emit = emit;
      callback(event === "error" ? args[0] : undefined);
    }
    return event === "error" || emit.call(stream, event, ...args);
  };
  stream.open?.();
}

const shared = {
  _construct(this: FileStream, callback: Callback): void {
    if (this.fd !== null) callback();
    else if (this.open) openAsPatched(this, callback);
    else openFile(this, callback);
  },

  _destroy(this: FileStream, error: unknown, callback: Callback): void {
    const state = this[inner];
    const done = (failure?: unknown) => callback(failure || error);
    const close = () => {
      const { fd } = this;
      this.fd = null;
      if (fd === null) done();
      else if (state.handle) state.handle.close().then(done, done);
      else state.fs.close(fd, done);
    };
    if (state.isBusy) state.afterwards = close;
    else close();
  },

  get pending(): boolean {
    return (this as unknown as FileState).fd === null;
  },
};

/** Wraps the callback of a read or write. The descriptor is not closed while that is under way. */
function whileBusy(stream: FileStream, callback: Counted): Counted {
  const state = stream[inner];
  state.isBusy = true;
  return (error, count) => {
    state.isBusy = false;
    callback(error, count);
    state.afterwards?.();
  };
}

/** Gives the options for the base class. */
function prepare(stream: FileStream, path: unknown, options: Options, fs: Functions, flags: string): Options {
  const handle =
    typeof options.fd === "object" ? ((options.fd ?? undefined) as Handle | undefined) : undefined;
  stream[inner] = { fs: (options.fs as Functions | undefined) ?? fs, handle, isBusy: false };
  if (options.fd == null) {
    const text = pathOf(path);
    Object.assign(stream, { fd: null, path: ArrayBuffer.isView(path) ? path : text });
    Object.assign(stream, { flags: options.flags ?? flags, mode: options.mode ?? 0o666 });
  } else stream.fd = handle ? handle.fd : fdOf(options.fd);
  handle?.once("close", () => stream.destroy());
  if (options.start !== undefined) validateInteger(options.start, "start", 0);
  stream.start = options.start;
  stream.pos = options.start;
  return { ...options, autoDestroy: options.autoClose ?? true };
}

function methodsOver(base: object, stateName: string, own: object): object {
  type States = Record<string, { autoDestroy: boolean }>;
  return Object.create(base, {
    ...Object.getOwnPropertyDescriptors(shared),
    ...Object.getOwnPropertyDescriptors(own),
    autoClose: {
      get(this: States) {
        return this[stateName]?.autoDestroy;
      },
      set(this: States, autoDestroy: boolean) {
        Object.assign(this[stateName] as object, { autoDestroy });
      },
    },
  });
}

export const ReadStream = {
  Base: Stream.Readable,

  initialize(stream: Reader, path: unknown, given: unknown, fs: Functions): void {
    const options = prepare(stream, path, optionsOf(given), fs, "r");
    const { end = Number.POSITIVE_INFINITY } = options;
    if (end !== Number.POSITIVE_INFINITY) validateInteger(end, "end", 0);
    if ((stream.start ?? 0) > (end as number)) {
      throw errors().outOfRange("start", `<= "end" (here: ${end})`, stream.start);
    }
    Object.assign(stream, { end, bytesRead: 0 });
    Stream.Readable.call(stream, {
      ...options,
      highWaterMark: (options.highWaterMark as number) ?? BUFFER_BYTES,
    });
  },

  methods: methodsOver(Stream.Readable.prototype, "_readableState", {
    _read(this: Reader, size: number): void {
      const length = Math.min(size, this.end - (this.pos ?? this.bytesRead) + 1);
      if (length <= 0) {
        this.push(null);
        return;
      }
      const buffer = Buffer.alloc(length);
      const deliver: Counted = (error, count) => {
        if (this.destroyed) return;
        if (error) return fail(this, error);
        if (this.pos !== undefined) this.pos += count;
        this.bytesRead += count;
        // A short piece must not keep the whole buffer alive.
        this.push(count === 0 ? null : count === length ? buffer : Buffer.from(buffer.subarray(0, count)));
      };
      this[inner].fs.read(this.fd as number, buffer, 0, length, this.pos, whileBusy(this, deliver));
    },

    close(this: Reader, callback?: Callback): void {
      if (typeof callback === "function") Stream.finished(this, {}, callback);
      this.destroy();
    },
  }),
};

function fail(stream: Reader & { autoClose?: boolean }, error: unknown): void {
  if (stream.autoClose) stream.destroy(error);
  else stream.emit("error", error);
}

function writeAll(stream: Writer, bytes: Uint8Array, callback: Callback): void {
  const wrote: Counted = (error, count) => {
    if (error) return callback(error);
    if (stream.pos !== undefined) stream.pos += count;
    stream.bytesWritten += count;
    if (count < bytes.length && !stream.destroyed) writeAll(stream, bytes.subarray(count), callback);
    else callback();
  };
  stream[inner].fs.write(stream.fd as number, bytes, 0, bytes.length, stream.pos, whileBusy(stream, wrote));
}

export const WriteStream = {
  Base: Stream.Writable,

  initialize(stream: Writer, path: unknown, given: unknown, fs: Functions): void {
    const options = prepare(stream, path, optionsOf(given), fs, "w");
    stream.bytesWritten = 0;
    const { encoding: defaultEncoding, highWaterMark = BUFFER_BYTES } = options;
    Stream.Writable.call(stream, {
      ...options,
      decodeStrings: true,
      defaultEncoding,
      highWaterMark,
    } as never);
  },

  methods: methodsOver(Stream.Writable.prototype, "_writableState", {
    _write(this: Writer, chunk: Uint8Array, _encoding: string, callback: Callback): void {
      writeAll(this, chunk, callback);
    },

    _writev(this: Writer, writes: { chunk: Uint8Array }[], callback: Callback): void {
      writeAll(this, Buffer.concat(writes.map(({ chunk }) => chunk)), callback);
    },

    close(this: Writer & { closed: boolean; autoClose: boolean }, callback?: Callback): void {
      if (callback && this.closed) Stream.finished(this, {}, () => callback());
      else if (callback) this.once("close", callback);
      if (!this.autoClose) this.once("finish", () => this.destroy());
      this.end();
    },

    destroySoon(this: Writer): void {
      this.end();
    },
  }),
};
