// PBKDF2, scrypt and HKDF. Each `prepare` function checks its arguments and gives the work to do.

import { op } from "../../core/index.js";
import { callBack, failure, type Options, toBytes } from "../../shared/crypto/arguments.js";
import { HASH_SIZES } from "../../shared/crypto/digest.js";
import {
  errors,
  validateInt32,
  validateInteger,
  validateString,
  validateUint32,
} from "../../shared/validate.js";
import { adopt } from "../buffer.js";
import { requireHash } from "./hash.js";
import { secretOf } from "./key-object.js";

const MAX_INFO_BYTES = 1024;

function preparePbkdf2(
  password?: unknown,
  salt?: unknown,
  iterations?: unknown,
  keylen?: unknown,
  digest?: unknown,
) {
  validateString(digest, "digest");
  const inputs = [toBytes(password, "password"), toBytes(salt, "salt")];
  validateInt32(iterations, "iterations", 1);
  validateInt32(keylen, "keylen", 0);
  const hash = requireHash(digest);
  return () => adopt(op("crypto.pbkdf2", hash, ...inputs, iterations, keylen));
}

export function pbkdf2Sync(...args: unknown[]) {
  return preparePbkdf2(...args)();
}

export function pbkdf2(...args: unknown[]): void {
  const derive = preparePbkdf2(...args);
  callBack(args[5], () => [derive()]);
}

function prepareHkdf(digest?: unknown, key?: unknown, salt?: unknown, info?: unknown, length?: unknown) {
  validateString(digest, "digest");
  const inputs = [secretOf(key, "ikm"), toBytes(salt, "salt"), toBytes(info, "info")] as const;
  validateInteger(length, "length", 0);
  if (inputs[2].length > MAX_INFO_BYTES) {
    throw errors().outOfRange("info", `must not contain more than ${MAX_INFO_BYTES} bytes`, inputs[2].length);
  }
  const hash = requireHash(digest);
  if (length > 255 * (HASH_SIZES.get(hash) as number)) {
    throw failure("ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length", RangeError);
  }
  return () => op<Uint8Array>("crypto.hkdf", hash, ...inputs, length).buffer;
}

export function hkdfSync(...args: unknown[]) {
  return prepareHkdf(...args)();
}

export function hkdf(...args: unknown[]): void {
  const derive = prepareHkdf(...args);
  callBack(args[5], () => [derive()]);
}

function scryptSetting(options: Options, short: string, long: string, standard: number): number {
  if (options[short] !== undefined && options[long] !== undefined) {
    throw failure("ERR_CRYPTO_SCRYPT_INVALID_PARAMETER", "Invalid scrypt parameter");
  }
  const name = options[short] === undefined ? long : short;
  const { [name]: value = 0 } = options;
  validateUint32(value, name);
  return value || standard;
}

export function scryptSync(password: unknown, salt: unknown, keylen: unknown, options?: unknown) {
  const inputs = [toBytes(password, "password"), toBytes(salt, "salt")];
  validateInt32(keylen, "keylen", 0);
  const settings = (options ?? {}) as Options;
  const cost = [
    scryptSetting(settings, "N", "cost", 16384),
    scryptSetting(settings, "r", "blockSize", 8),
    scryptSetting(settings, "p", "parallelization", 1),
  ];
  const { maxmem = 0 } = settings;
  validateInteger(maxmem, "maxmem", 0);
  return adopt(op("crypto.scrypt", ...inputs, keylen, ...cost, maxmem || 32 << 20));
}

export function scrypt(password: unknown, salt: unknown, keylen: unknown, ...rest: unknown[]): void {
  const [options, callback] = rest[1] === undefined ? [undefined, rest[0]] : rest;
  // Rust judges the parameters as it starts the work, and Node throws for bad ones rather than calling back.
  const key = scryptSync(password, salt, keylen, options);
  callBack(callback, () => [key]);
}
