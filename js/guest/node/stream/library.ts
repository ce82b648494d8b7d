// readable-stream has no types of its own. These cover what the other units use.

import library from "readable-stream/lib/stream.js";
import type { Signal } from "../../shared/validate.js";
import type { EventEmitter } from "../events/emitter.js";

export type Callback = (error?: unknown) => void;

interface Destroyable extends EventEmitter {
  readonly destroyed: boolean;
  destroy(error?: unknown): this;
  _undestroy(): void;
}

export interface Readable extends Destroyable, AsyncIterable<unknown> {
  readonly readable: boolean;
  readonly readableObjectMode: boolean;
  readonly readableHighWaterMark: number;
  push(chunk: unknown): boolean;
  pause(): this;
  resume(): this;
}

export interface Writable extends Destroyable {
  readonly writable: boolean;
  readonly writableEnded: boolean;
  readonly writableObjectMode: boolean;
  readonly writableHighWaterMark: number;
  write(chunk: unknown, encoding?: unknown, callback?: unknown): boolean;
  readonly writableLength: number;
  end(...args: unknown[]): this;
}

export type Duplex = Readable & Writable;

export interface StreamOptions {
  objectMode?: boolean;
  highWaterMark?: number;
  encoding?: string;
  decodeStrings?: boolean;
  allowHalfOpen?: boolean;
  signal?: Signal;
  readable?: boolean;
  writable?: boolean;
  read?(size: number): void;
  write?(chunk: never, encoding: string, callback: Callback): void;
  final?(callback: Callback): void;
  destroy?(error: unknown, callback: Callback): void;
  transform?(chunk: never, encoding: string, callback: (error?: unknown, output?: unknown) => void): void;
  flush?(callback: (error?: unknown, output?: unknown) => void): void;
}

/** These classes are functions, so they can also be called on an existing object. */
interface StreamClass<Instance> {
  new (options?: StreamOptions): Instance;
  (this: Instance, options?: StreamOptions): void;
  prototype: Instance;
}

export interface StreamLibrary {
  Readable: StreamClass<Readable>;
  Writable: StreamClass<Writable>;
  Duplex: StreamClass<Duplex>;
  Transform: StreamClass<Duplex>;
  finished(
    stream: object,
    options: { readable?: boolean; writable?: boolean },
    callback: Callback,
  ): () => void;
  /** Destroys with an `AbortError` if there is no error and the stream has not finished. */
  destroy(stream: object, error?: unknown): void;
  addAbortSignal(signal: Signal, stream: object): void;
  promises: object;
}

export const Stream = library as StreamLibrary;
