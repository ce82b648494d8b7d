// A global's unit is loaded when it is first read, so a run pays only for what it uses.

import { intrinsic } from "./engine.js";
import { define, defineProperty } from "./primordials.js";

/** Reaches the guest only through web/intl.ts, which counts its memory. */
export const engineIntl = Intl;

/** The same, through web/webassembly.ts. V8 has none when it may not make machine code. */
export const engineWasm = (globalThis as { WebAssembly?: unknown }).WebAssembly as Record<string, unknown>;

/** Each line is a unit, and globals that it exports by name. One text costs far less to load than a table. */
const GLOBALS = `
web/intl Intl
web/webassembly WebAssembly
node/buffer Buffer
node/process process
web/base64 atob btoa
web/compression CompressionStream DecompressionStream
web/console console
web/crypto crypto Crypto SubtleCrypto
web/crypto/crypto-key CryptoKey
web/dom-exception DOMException
web/encoding TextEncoder TextDecoder
web/abort AbortController AbortSignal
web/blob Blob File
web/events Event CustomEvent ErrorEvent MessageEvent PromiseRejectionEvent EventTarget reportError
web/fetch fetch
web/form-data FormData
web/headers Headers
web/request Request
web/response Response
web/broadcast-channel BroadcastChannel
web/message-channel MessageChannel MessagePort
web/worker Worker
web/navigator navigator
web/performance performance Performance PerformanceEntry PerformanceMark PerformanceMeasure
web/performance/observer PerformanceObserver
web/structured-clone structuredClone
web/streams ByteLengthQueuingStrategy CountQueuingStrategy ReadableByteStreamController ReadableStream
web/streams ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController
web/streams ReadableStreamDefaultReader TransformStream TransformStreamDefaultController WritableStream
web/streams WritableStreamDefaultController WritableStreamDefaultWriter
web/text-streams TextEncoderStream TextDecoderStream
web/timers setTimeout setInterval setImmediate clearTimeout clearInterval clearImmediate queueMicrotask
web/url URL URLSearchParams
`;

/** Globals that exist only with the Node modules on. */
const NODE_GLOBALS = ["Buffer", "global"];

export function installGlobals(): void {
  intrinsic("defineLazyGlobals")(GLOBALS);
  define(globalThis, "self", globalThis);
  define(globalThis, "global", globalThis, false);
  if (!Symbol.dispose) {
    // The V8 of Node 20 lacks these, and Node adds the same ones.
    defineProperty(Symbol, "dispose", { value: Symbol.for("nodejs.dispose") });
    defineProperty(Symbol, "asyncDispose", { value: Symbol.for("nodejs.asyncDispose") });
  }
  if (!engineWasm) removeWebAssembly();
  removeTemporal(globalThis);
}

/** Its memory would escape the ceiling. */
export function removeTemporal(global: typeof globalThis): void {
  delete (global as { Temporal?: unknown }).Temporal;
  delete (global.Date.prototype as { toTemporalInstant?: unknown }).toTemporalInstant;
}

export function removeWebAssembly(): void {
  Reflect.deleteProperty(globalThis, "WebAssembly");
}

export function removeNodeGlobals(): void {
  for (const name of NODE_GLOBALS) Reflect.deleteProperty(globalThis, name);
}
