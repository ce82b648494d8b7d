// The methods of `Buffer` that read and write numbers.

import { errors, validateNumber } from "../../shared/validate.js";

type Order = "LE" | "BE";
type Sign = "Int" | "UInt" | "Uint";
type Fixed = `${Sign}8` | `${Sign}${16 | 32}${Order}` | `${"Float" | "Double"}${Order}`;
type Big = `Big${Sign}64${Order}`;

export type NumberMethods = Record<`read${Fixed}`, (offset?: number) => number> &
  Record<`write${Fixed}`, (value: number, offset?: number) => number> &
  Record<`read${Big}`, (offset?: number) => bigint> &
  Record<`write${Big}`, (value: bigint, offset?: number) => number> &
  Record<`read${Sign}${Order}`, (offset: number, byteLength: number) => number> &
  Record<`write${Sign}${Order}`, (value: number, offset: number, byteLength: number) => number>;

/** The widest integer that a number holds exactly. */
const MAX_INTEGER_BYTES = 6;

/** How many values an integer of each size in bytes can have. */
const SPANS = [1, 2 ** 8, 2 ** 16, 2 ** 24, 2 ** 32, 2 ** 40, 2 ** 48];

const scratchBytes = new Uint8Array(8);
const scratch = new DataView(scratchBytes.buffer);

export function outOfBounds(name?: string): Error {
  const message = name
    ? `"${name}" is outside of buffer bounds`
    : "Attempt to access memory outside buffer bounds";
  return errors().codedError(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", message);
}

function refuse(value: number, name: string, min: number, max: number): never {
  validateNumber(value, name);
  if (Math.floor(value) !== value) throw errors().outOfRange(name, "an integer", value);
  throw max < 0 ? outOfBounds() : errors().outOfRange(name, `>= ${min} and <= ${max}`, value);
}

function checkOffset(bytes: Uint8Array, offset: number, size: number): void {
  if (typeof offset !== "number" || bytes[offset] === undefined || bytes[offset + size - 1] === undefined) {
    refuse(offset, "offset", 0, bytes.length - size);
  }
}

function checkSize(size: number): number {
  if (!Number.isInteger(size) || size < 1 || size > MAX_INTEGER_BYTES) {
    refuse(size, "byteLength", 1, MAX_INTEGER_BYTES);
  }
  return size;
}

function tooWide(value: number | bigint, size: number, isSigned: boolean): Error {
  const bits = size * 8 - (isSigned ? 1 : 0);
  if (size <= 4)
    return errors().outOfRange("value", `>= ${isSigned ? -(2 ** bits) : 0} and <= ${2 ** bits - 1}`, value);
  const n = typeof value === "bigint" ? "n" : "";
  const limit = `2${n} ** ${bits}${n}`;
  return errors().outOfRange("value", `>= ${isSigned ? `-(${limit})` : `0${n}`} and < ${limit}`, value);
}

function readInteger(bytes: Uint8Array, offset: number, size: number, isSigned: boolean, isLittle: boolean) {
  checkOffset(bytes, offset, size);
  const step = isLittle ? -1 : 1;
  let index = isLittle ? offset + size - 1 : offset;
  let value = bytes[index] as number;
  if (isSigned) value = (value << 24) >> 24;
  for (let left = size - 1; left > 0; left--) {
    index += step;
    value = value * 256 + (bytes[index] as number);
  }
  return value;
}

function writeInteger(
  bytes: Uint8Array,
  value: number,
  offset: number,
  size: number,
  isSigned: boolean,
  isLittle: boolean,
) {
  const span = SPANS[size] as number;
  const min = isSigned ? -span / 2 : 0;
  if (value < min || value > min + span - 1) throw tooWide(value, size, isSigned);
  checkOffset(bytes, offset, size);
  const high = Math.floor(value / 2 ** 32);
  for (let place = 0; place < size; place++) {
    bytes[offset + (isLittle ? place : size - 1 - place)] = (place < 4 ? value : high) >>> (8 * (place & 3));
  }
  return offset + size;
}

function toScratch(bytes: Uint8Array, offset: number, size: number): DataView {
  checkOffset(bytes, offset, size);
  for (let index = 0; index < size; index++) scratchBytes[index] = bytes[offset + index] as number;
  return scratch;
}

function fromScratch(bytes: Uint8Array, offset: number, size: number): number {
  checkOffset(bytes, offset, size);
  for (let index = 0; index < size; index++) bytes[offset + index] = scratchBytes[index] as number;
  return offset + size;
}

type Method = (this: Uint8Array, ...args: never[]) => unknown;

const fixedInteger = (size: number, isSigned: boolean, isLittle: boolean) => ({
  read(this: Uint8Array, offset = 0) {
    return readInteger(this, offset, size, isSigned, isLittle);
  },
  write(this: Uint8Array, value: number, offset = 0) {
    return writeInteger(this, +value, offset, size, isSigned, isLittle);
  },
});

const variableInteger = (isSigned: boolean, isLittle: boolean) => ({
  read(this: Uint8Array, offset: number, byteLength: number) {
    if (offset === undefined) validateNumber(offset, "offset");
    return readInteger(this, offset, checkSize(byteLength), isSigned, isLittle);
  },
  write(this: Uint8Array, value: number, offset: number, byteLength: number) {
    return writeInteger(this, +value, offset, checkSize(byteLength), isSigned, isLittle);
  },
});

const bigInteger = (isSigned: boolean, isLittle: boolean) => ({
  read(this: Uint8Array, offset = 0) {
    const source = toScratch(this, offset, 8);
    return isSigned ? source.getBigInt64(0, isLittle) : source.getBigUint64(0, isLittle);
  },
  write(this: Uint8Array, value: bigint, offset = 0) {
    const min = isSigned ? -(2n ** 63n) : 0n;
    if (value < min || value >= min + 2n ** 64n) throw tooWide(value, 8, isSigned);
    scratch.setBigUint64(0, value & (2n ** 64n - 1n), isLittle);
    return fromScratch(this, offset, 8);
  },
});

const float = (size: number, isLittle: boolean) => ({
  read(this: Uint8Array, offset = 0) {
    const source = toScratch(this, offset, size);
    return size === 4 ? source.getFloat32(0, isLittle) : source.getFloat64(0, isLittle);
  },
  write(this: Uint8Array, value: number, offset = 0) {
    if (size === 4) scratch.setFloat32(0, +value, isLittle);
    else scratch.setFloat64(0, +value, isLittle);
    return fromScratch(this, offset, size);
  },
});

export function addNumberMethods(prototype: object): void {
  const methods = prototype as Record<string, Method>;
  const add = (type: string, pair: { read: Method; write: Method }) => {
    methods[`read${type}`] = pair.read;
    methods[`write${type}`] = pair.write;
  };
  const addIntegers = (
    prefix: string,
    suffix: string,
    make: (isSigned: boolean) => Parameters<typeof add>[1],
  ) => {
    const unsigned = make(false);
    add(`${prefix}Int${suffix}`, make(true));
    add(`${prefix}UInt${suffix}`, unsigned);
    add(`${prefix}Uint${suffix}`, unsigned);
  };
  const addOrder = (order: Order, isLittle: boolean) => {
    addIntegers("", order, (isSigned) => variableInteger(isSigned, isLittle));
    addIntegers("", `16${order}`, (isSigned) => fixedInteger(2, isSigned, isLittle));
    addIntegers("", `32${order}`, (isSigned) => fixedInteger(4, isSigned, isLittle));
    addIntegers("Big", `64${order}`, (isSigned) => bigInteger(isSigned, isLittle));
    add(`Float${order}`, float(4, isLittle));
    add(`Double${order}`, float(8, isLittle));
  };
  addIntegers("", "8", (isSigned) => fixedInteger(1, isSigned, true));
  addOrder("LE", true);
  addOrder("BE", false);
}
