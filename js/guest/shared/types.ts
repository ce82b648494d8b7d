// `util.types`: what a value really is, whatever its prototype says.

import { intrinsic } from "../core/index.js";
import { typedArrayName } from "./bytes.js";

const brandOf = intrinsic("brandOf");

export const isObject = (value: unknown): value is Record<PropertyKey, unknown> =>
  typeof value === "object" && value !== null;

function branded<Type>(...brands: string[]) {
  return (value: unknown): value is Type => brands.includes(brandOf(value) as string);
}

function typedArray<Type>(name: string) {
  return (value: unknown): value is Type => typedArrayName(value) === name;
}

/** For classes of ours, which need not be loaded to tell that a value is not one of them. */
function tagged(tag: string) {
  return (value: unknown) =>
    isObject(value) &&
    !Object.hasOwn(value, Symbol.toStringTag) &&
    Reflect.get(value, Symbol.toStringTag) === tag;
}

export const types = {
  isAnyArrayBuffer: branded<ArrayBufferLike>("ArrayBuffer", "SharedArrayBuffer"),
  isArgumentsObject: branded<IArguments>("ArgumentsObject"),
  isArrayBuffer: branded<ArrayBuffer>("ArrayBuffer"),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: intrinsic("isAsyncFunction"),
  isBigInt64Array: typedArray<BigInt64Array>("BigInt64Array"),
  isBigIntObject: branded<object>("BigIntObject"),
  isBigUint64Array: typedArray<BigUint64Array>("BigUint64Array"),
  isBooleanObject: branded<object>("BooleanObject"),
  isBoxedPrimitive: branded<object>(
    "BooleanObject",
    "NumberObject",
    "StringObject",
    "SymbolObject",
    "BigIntObject",
  ),
  isCryptoKey: tagged("CryptoKey"),
  isDataView: branded<DataView>("DataView"),
  isDate: branded<Date>("Date"),
  isEventTarget(value: unknown): boolean {
    const { EventTarget } = globalThis as { EventTarget?: new () => object };
    return EventTarget !== undefined && value instanceof EventTarget;
  },
  /** Only native addons make external values, and a guest has none. */
  isExternal: (_value: unknown) => false,
  isFloat16Array: typedArray<ArrayBufferView>("Float16Array"),
  isFloat32Array: typedArray<Float32Array>("Float32Array"),
  isFloat64Array: typedArray<Float64Array>("Float64Array"),
  isGeneratorFunction: intrinsic("isGeneratorFunction"),
  isGeneratorObject: branded<Generator>("GeneratorObject"),
  isInt8Array: typedArray<Int8Array>("Int8Array"),
  isInt16Array: typedArray<Int16Array>("Int16Array"),
  isInt32Array: typedArray<Int32Array>("Int32Array"),
  isKeyObject: tagged("KeyObject"),
  isMap: branded<Map<unknown, unknown>>("Map"),
  isMapIterator: branded<Iterator<unknown>>("MapIterator"),
  isModuleNamespaceObject: branded<object>("ModuleNamespaceObject"),
  isNativeError: branded<Error>("NativeError"),
  isNumberObject: branded<object>("NumberObject"),
  isPromise: branded<Promise<unknown>>("Promise"),
  isProxy: branded<object>("Proxy"),
  isRegExp: branded<RegExp>("RegExp"),
  isSet: branded<Set<unknown>>("Set"),
  isSetIterator: branded<Iterator<unknown>>("SetIterator"),
  isSharedArrayBuffer: branded<SharedArrayBuffer>("SharedArrayBuffer"),
  isStringObject: branded<object>("StringObject"),
  isSymbolObject: branded<object>("SymbolObject"),
  isTypedArray: branded<ArrayBufferView & ArrayLike<number | bigint>>("TypedArray"),
  isUint8Array: typedArray<Uint8Array>("Uint8Array"),
  isUint8ClampedArray: typedArray<Uint8ClampedArray>("Uint8ClampedArray"),
  isUint16Array: typedArray<Uint16Array>("Uint16Array"),
  isUint32Array: typedArray<Uint32Array>("Uint32Array"),
  isWeakMap: branded<WeakMap<object, unknown>>("WeakMap"),
  isWeakSet: branded<WeakSet<object>>("WeakSet"),
};

export const isError = (value: unknown): value is Error =>
  types.isNativeError(value) || value instanceof Error;
