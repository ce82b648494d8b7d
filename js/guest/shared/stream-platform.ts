// What the bundled stream libraries take from their platform. Each unit behind it loads on first use.

import { intrinsic, load } from "../core/index.js";

const abort = () => load<typeof import("../web/abort.js")>("web/abort");

const realProcess = () => load<typeof import("../node/process.js")>("node/process").process;

export const process = {
  get nextTick() {
    return realProcess().nextTick;
  },
  get stdout() {
    return realProcess().stdout;
  },
  get stderr() {
    return realProcess().stderr;
  },
};

export function AbortController(): object {
  return new (abort().AbortController)();
}

export const AbortSignal = { any: (signals: never[]) => abort().AbortSignal.any(signals) };

export const Blob = {
  [Symbol.hasInstance]: (value: { arrayBuffer?: unknown } | undefined) =>
    typeof value?.arrayBuffer === "function" &&
    load<typeof import("../web/blob.js")>("web/blob").isBlob(value),
};

export function queueMicrotask(callback: () => void): void {
  load<typeof import("../web/timers.js")>("web/timers").queueMicrotask(callback);
}

/** Web streams clone only to transfer a buffer, on a V8 that has no `ArrayBuffer.prototype.transfer`. */
export function structuredClone(buffer: ArrayBuffer): ArrayBuffer {
  const moved = intrinsic("moveBuffer")(buffer);
  if (!moved) throw new TypeError("The buffer cannot be transferred");
  return moved;
}
