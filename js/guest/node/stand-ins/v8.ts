// What works of `node:v8`.

import { type CloneReader, type CloneWriter, intrinsic, load, settings } from "../../core/index.js";
import { bytesOf } from "../../shared/bytes.js";
import { growable } from "../../shared/clone.js";
import { leftOut } from "../../shared/errors.js";
import { validateBufferView } from "../../shared/validate.js";
import { adopt, Buffer } from "../buffer.js";

function refuse(object: object): never {
  throw new Error(`#<${intrinsic("constructorName")(object)}> could not be cloned.`);
}

/** Node's format numbers them in this order. */
const VIEWS = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  DataView,
  Buffer,
  BigInt64Array,
  BigUint64Array,
] as unknown as (new (
  buffer: ArrayBufferLike,
) => object)[];

const writer: CloneWriter = {
  refusal: (message) => new Error(message),
  pack(object) {
    const kind = VIEWS.findLastIndex((View) => object instanceof View);
    return kind < 0 ? refuse(object) : kind;
  },
  share: refuse,
};

const reader: CloneReader = {
  unpack(packed) {
    const [kind, bytes] = packed as [number, Uint8Array];
    const View = VIEWS[kind];
    if (!View) throw new Error("Unable to deserialize cloned data.");
    return View === (Buffer as unknown) ? adopt(bytes) : new View(bytes.buffer);
  },
  shared: () => undefined,
};

const serialize = (value: unknown) => adopt(intrinsic("serialize")(value, writer, [], true));

function deserialize(buffer: ArrayBufferView): unknown {
  validateBufferView(buffer);
  const value = intrinsic("deserialize")(bytesOf(buffer) as Uint8Array, reader, [], true);
  growable().chargeWithin(value);
  return value;
}

function getHeapStatistics() {
  const { heapTotal, heapUsed, external } =
    load<typeof import("../process/system.js")>("node/process/system").memoryUsage();
  return {
    total_heap_size: heapTotal,
    total_physical_size: heapTotal,
    total_available_size: settings.maxMemoryBytes - heapUsed - external,
    used_heap_size: heapUsed,
    heap_size_limit: settings.maxMemoryBytes,
    external_memory: external,
  };
}

const refusals = (owner: string, names: string) =>
  Object.fromEntries(names.split(" ").map((name) => [name, leftOut(`v8.${owner}.${name}`)]));

export default {
  serialize,
  deserialize,
  getHeapStatistics,
  promiseHooks: refusals("promiseHooks", "createHook onAfter onBefore onInit onSettled"),
  startupSnapshot: {
    ...refusals("startupSnapshot", "addDeserializeCallback addSerializeCallback setDeserializeMainFunction"),
    isBuildingSnapshot: () => false,
  },
};
