// Each global stands in as an accessor until it is first read, so a run pays only for what it uses.

import { define, defineProperty } from "./primordials.js";
import { load } from "./units.js";

/** Reaches the guest only through internal/intl.ts, which counts its memory. */
export const engineIntl = Intl;

/** The globals that each unit exports by name. */
const GLOBALS: Record<string, string[]> = {
  "internal/intl": ["Intl"],
  "node/buffer": ["Buffer"],
  "node/process": ["process"],
  "web/base64": ["atob", "btoa"],
  "web/compression": ["CompressionStream", "DecompressionStream"],
  "web/console": ["console"],
  "web/crypto": ["crypto", "Crypto", "SubtleCrypto"],
  "internal/crypto/crypto-key": ["CryptoKey"],
  "web/dom-exception": ["DOMException"],
  "web/encoding": ["TextEncoder", "TextDecoder"],
  "web/abort": ["AbortController", "AbortSignal"],
  "web/blob": ["Blob", "File"],
  "web/events": [
    "Event",
    "CustomEvent",
    "ErrorEvent",
    "MessageEvent",
    "PromiseRejectionEvent",
    "EventTarget",
    "reportError",
  ],
  "web/fetch": ["fetch"],
  "web/form-data": ["FormData"],
  "web/headers": ["Headers"],
  "web/request": ["Request"],
  "web/response": ["Response"],
  "web/broadcast-channel": ["BroadcastChannel"],
  "web/message-channel": ["MessageChannel", "MessagePort"],
  "web/worker": ["Worker"],
  "web/navigator": ["navigator"],
  "web/performance": ["performance"],
  "web/structured-clone": ["structuredClone"],
  "web/streams": [
    "ByteLengthQueuingStrategy",
    "CountQueuingStrategy",
    "ReadableByteStreamController",
    "ReadableStream",
    "ReadableStreamBYOBReader",
    "ReadableStreamBYOBRequest",
    "ReadableStreamDefaultController",
    "ReadableStreamDefaultReader",
    "TransformStream",
    "TransformStreamDefaultController",
    "WritableStream",
    "WritableStreamDefaultController",
    "WritableStreamDefaultWriter",
  ],
  "web/text-streams": ["TextEncoderStream", "TextDecoderStream"],
  "web/timers": [
    "setTimeout",
    "setInterval",
    "setImmediate",
    "clearTimeout",
    "clearInterval",
    "clearImmediate",
    "queueMicrotask",
  ],
  "web/url": ["URL", "URLSearchParams"],
};

/** Globals that exist only with the Node modules on. */
const NODE_GLOBALS = ["Buffer", "global"];

function defineLazily(name: string, unit: string): void {
  const set = (value: unknown) => define(globalThis, name, value, false);
  const get = () => {
    const value = load<Record<string, unknown>>(unit)[name];
    try {
      set(value);
    } catch {
      // The guest has frozen the global object, so the accessor stays.
    }
    return value;
  };
  defineProperty(globalThis, name, { get, set, enumerable: false, configurable: true });
}

export function installGlobals(): void {
  for (const unit in GLOBALS) {
    for (const name of GLOBALS[unit] as string[]) defineLazily(name, unit);
  }
  define(globalThis, "self", globalThis);
  define(globalThis, "global", globalThis, false);
  if (!Symbol.dispose) {
    // The V8 of Node 20 lacks these, and Node adds the same ones.
    defineProperty(Symbol, "dispose", { value: Symbol.for("nodejs.dispose") });
    defineProperty(Symbol, "asyncDispose", { value: Symbol.for("nodejs.asyncDispose") });
  }
  // Its memory would escape the ceiling.
  Reflect.deleteProperty(globalThis, "WebAssembly");
}

export function removeNodeGlobals(): void {
  for (const name of NODE_GLOBALS) Reflect.deleteProperty(globalThis, name);
}
