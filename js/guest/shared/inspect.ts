// Node's own `inspect`, joined to the engine so that it sees into promises, proxies and iterators.

import createInspect from "node-inspect-extracted";
import { intrinsic } from "../core/index.js";
import { typedArrayLength, typedArrayName } from "./bytes.js";
import { isError, types } from "./types.js";

const ONLY_ENUMERABLE = 2;

const proxyDetails = intrinsic("proxyDetails");
const ownNonIndexKeys = intrinsic("ownNonIndexKeys");

/** `Array.prototype.join` would copy a nested value's text once for each level above it. */
function join(items: string[], separator: string): string {
  let text = items[0] ?? "";
  for (let index = 1; index < items.length; index++) text += separator + items[index];
  return text;
}

export const { format, formatWithOptions, getStringWidth, inspect, stripVTControlCharacters } = createInspect(
  {
    types,
    // What the library lacks to print a typed array that has no prototype.
    primordials: {
      TypedArrayPrototypeGetLength: typedArrayLength,
      TypedArrayPrototypeGetSymbolToStringTag: typedArrayName,
      BigInt64Array,
      BigUint64Array,
      Float32Array,
      Float64Array,
      Int8Array,
      Int16Array,
      Int32Array,
      Uint8ClampedArray,
      Uint16Array,
      Uint32Array,
    },
    binding: {
      constants: { kPending: 0, kRejected: 2, ALL_PROPERTIES: 0, ONLY_ENUMERABLE },
      Proxy,
      getConstructorName: intrinsic("constructorName"),
      getPromiseDetails: intrinsic("promiseDetails"),
      getOwnNonIndexProperties: (value: object, filter: number) =>
        ownNonIndexKeys(value, filter === ONLY_ENUMERABLE),
      getProxyDetails: (value: unknown, withHandler = true) =>
        withHandler ? proxyDetails(value) : proxyDetails(value)?.[0],
      previewEntries(value: unknown, withShape = false) {
        const preview = intrinsic("previewEntries")(value);
        return withShape ? preview : preview?.[0];
      },
    },
    helpers: {
      customInspectSymbol: Symbol.for("nodejs.util.inspect.custom"),
      isError,
      join,
      // biome-ignore lint/suspicious/noControlCharactersInRegex: colours begin with an escape character
      removeColors: (text: string) => text.replace(/\u001b\[\d\d?m/g, ""),
    },
  },
);
