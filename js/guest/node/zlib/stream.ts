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
import type { Callback, StreamOptions } from "../stream/library.js";
import Stream from "../stream.js";

const SYNC_FLUSH = 2;

type Work = Iterator<Uint8Array, void>;

/** Empty chunks that stand in the queue of writes for other work, so that it keeps its turn. */
const commands = new WeakMap<Uint8Array, () => Work>();

export class ZlibBase extends Stream.Transform {
  readonly #settings: Settings;
  readonly #codec: Codec;
  /** Carries on with a write whose output nobody was ready to read. */
  #resume: (() => void) | undefined;

  bytesWritten = 0;

  declare readonly writableFinished: boolean;

  constructor(mode: Mode, options?: Options) {
    const settings = settingsOf(mode, options);
    const bytesOnly = {
      encoding: undefined,
      objectMode: false,
      writableObjectMode: false,
      decodeStrings: true,
    };
    super({ ...options, ...bytesOnly, flush: undefined } as StreamOptions);
    this.#settings = settings;
    this.#codec = new Codec(settings);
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
    this.#enqueue(() => this.#tune(...tuning), callback);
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
