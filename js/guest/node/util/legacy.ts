// What Node 20 and 22 still export from `node:util`, and later versions have dropped.

import { load, write } from "../../core/index.js";
import { format } from "../../shared/inspect.js";
import { isError, isObject, types } from "../../shared/types.js";

const ofType = (type: string) => (value: unknown) => typeof value === type;

export const legacy = {
  isArray: Array.isArray,
  isBoolean: ofType("boolean"),
  isBuffer: (value: unknown) => load<typeof import("../buffer.js")>("node/buffer").Buffer.isBuffer(value),
  isDate: types.isDate,
  isError,
  isFunction: ofType("function"),
  isNull: (value: unknown) => value === null,
  isNullOrUndefined: (value: unknown) => value === null || value === undefined,
  isNumber: ofType("number"),
  isObject,
  isPrimitive: (value: unknown) => !isObject(value) && typeof value !== "function",
  isRegExp: types.isRegExp,
  isString: ofType("string"),
  isSymbol: ofType("symbol"),
  isUndefined: ofType("undefined"),

  _extend: (target: object, source: unknown) => (isObject(source) ? Object.assign(target, source) : target),

  log(...args: unknown[]): void {
    const [, month, day, , time] = new Date().toString().split(" ");
    write(false, `${Number(day)} ${month} ${time} - ${format(...args)}\n`);
  },
};
