// The base of `zlib.Gzip` and the other stream classes.

import { nextTick } from "../../shared/ticks.js";
import { errors, validateFunction } from "../../shared/validate.js";
import { Codec, NOTHING } from "../../shared/zlib/codec.js";
import {
  flushesOf,
  isBrotli,
  type Mode,
  numberIn,
  type Options,
  type Settings,
  settingsOf,
} from "../../shared/zlib/options.js";
import { adopt, Buffer } from "../buffer.js";
import type { Callback, Duplex, StreamOptions } from "../stream/library.js";
import Stream from "../stream.js";
import { convertAll } from "./convert-all.js";
import { type Handle, handleOf } from "./handle.js";

const SYNC_FLUSH = 2;

type Work = Iterator<Uint8Array, void>;

/** Empty chunks that stand in the queue of writes for other work, so that it keeps its turn. */
const commands = new WeakMap<Uint8Array, () => Work>();

/** Makes a stream of an object that exists, so that packages can inherit with `zlib.Inflate.call(this)`. */
const InPlace = function InPlace(stream: Duplex, options: StreamOptions) {
  Stream.Transform.call(stream, options);
  return stream;
} as unknown as { new (stream: Duplex, options: StreamOptions): Duplex; prototype: Duplex };

Object.setPrototypeOf(InPlace, Stream.Transform);
InPlace.prototype = Stream.Transform.prototype;

export class ZlibBase extends InPlace {
  readonly #settings: Settings;
  readonly #codec: Codec;
  /** Carries on with a write whose output nobody was ready to read. */
  #resume: (() => void) | undefined;

  bytesWritten = 0;

  // Packages use these private members of Node's to convert a stream's chunks synchronously.
  _handle: Handle | null;
  _writeState = new Uint32Array(2);
  _chunkSize: number;
  _finishFlushFlag: number;
  _outOffset = 0;
  #outBuffer: Uint8Array | undefined;

  declare readonly writableFinished: boolean;

  constructor(stream: Duplex, mode: Mode, options?: Options) {
    const settings = settingsOf(mode, options);
    const bytesOnly = {
      encoding: undefined,
      objectMode: false,
      writableObjectMode: false,
      decodeStrings: true,
    };
    super(stream, { ...options, ...bytesOnly, flush: undefined } as StreamOptions);
    this.#settings = settings;
    this.#codec = new Codec(settings);
    this._handle = handleOf(this.#codec, this._writeState);
    this._chunkSize = settings.chunkSize;
    this._finishFlushFlag = settings.finishFlush;
  }

  get _outBuffer(): Uint8Array {
    this.#outBuffer ??= Buffer.alloc(this._chunkSize);
    return this.#outBuffer;
  }

  /** Without a callback it gives the output, and closes the handle. */
  _processChunk(chunk: Uint8Array, flush: number, callback?: Callback): Uint8Array | undefined {
    if (callback) return void this.#pump(this.#convert(chunk, flush), callback);
    try {
      const [output, bytesRead] = convertAll(this.#codec, chunk, flush, this.#settings.maxOutputLength);
      this.bytesWritten = bytesRead;
      return output;
    } finally {
      this._handle?.close();
      this._handle = null;
    }
  }

  get bytesRead(): number {
    return this.bytesWritten;
  }

  get _closed(): boolean {
    return this.destroyed;
  }

  flush(kind?: number | Callback, callback?: Callback): void {
    const { full, last } = flushesOf(this.#settings.mode);
    const done = typeof kind === "function" ? kind : callback;
    const flush = typeof kind === "function" ? full : numberIn(kind, "kind", 0, last, full);
    this.#enqueue(() => this.#convert(NOTHING, flush), done);
  }

  params(level: number, strategy: number, callback?: Callback): void {
    if (isBrotli(this.#settings.mode)) throw errors().notSupported("params() on a Brotli stream");
    const tuning = [numberIn(level, "level", -1, 9, -1), numberIn(strategy, "strategy", 0, 4, 0)] as const;
    // A package that converts synchronously puts a flush of its own on the stream.
    if (Object.hasOwn(this, "flush")) this.flush(SYNC_FLUSH, () => this.#codec.tune(...tuning));
    else this.#enqueue(() => this.#tune(...tuning), callback);
  }

  reset(): void {
    if (this.destroyed) throw errors().codedError(Error, "ERR_INTERNAL_ASSERTION", "zlib binding closed");
    this.#codec.reset();
  }

  close(callback?: Callback): void {
    if (callback) Stream.finished(this, {}, callback);
    this.destroy();
  }

  _transform(chunk: Uint8Array, _encoding: string, callback: Callback): void {
    this.#pump(commands.get(chunk)?.() ?? this.#convert(chunk, this.#settings.flush), callback);
  }

  _flush(callback: Callback): void {
    this.#pump(this.#convert(NOTHING, this.#settings.finishFlush), callback);
  }

  _read(size: number): void {
    const resume = this.#resume;
    this.#resume = undefined;
    if (resume) resume();
    else Reflect.apply(Reflect.get(Stream.Transform.prototype, "_read"), this, [size]);
  }

  _destroy(error: unknown, callback: Callback): void {
    this.#codec.close();
    this._handle = null;
    callback(error);
  }

  #convert(input: Uint8Array, flush: number): Work & Iterable<Uint8Array> {
    return this.#codec.convert(input, flush, this.#settings.chunkSize);
  }

  *#tune(level: number, strategy: number): Work {
    if (this.bytesWritten > 0) yield* this.#convert(NOTHING, SYNC_FLUSH);
    this.#codec.tune(level, strategy);
  }

  #enqueue(command: () => Work, callback: Callback | undefined): void {
    if (callback !== undefined) validateFunction(callback, "callback");
    if (!this.writableEnded) {
      const marker = Buffer.alloc(0);
      commands.set(marker, command);
      this.write(marker, callback);
    } else if (callback && this.writableFinished) nextTick(callback);
    else if (callback) this.once("end", callback);
  }

  /** Works on a later tick, so that as in Node no output comes during the call to `write`. */
  #pump(work: Work, callback: Callback): void {
    nextTick(() => {
      while (!this.destroyed) {
        let step: IteratorResult<Uint8Array, void>;
        try {
          step = work.next();
        } catch (error) {
          return callback(error);
        }
        this.bytesWritten = this.#codec.bytesRead;
        if (step.done) break;
        if (!this.push(adopt(step.value))) {
          this.#resume = () => this.#pump(work, callback);
          return;
        }
      }
      if (this.#codec.hasLeftover) this.push(null);
      callback();
    });
  }
}
