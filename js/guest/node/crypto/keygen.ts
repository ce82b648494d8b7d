// Making keys.

import { defineProperty, op } from "../../core/index.js";
import { callBack, type Options } from "../../shared/crypto/arguments.js";
import { fillRandom } from "../../shared/crypto/entropy.js";
import { type Asymmetric, type Kind, publicHalf, requireCurve } from "../../shared/crypto/material.js";
import {
  errors,
  validateFunction,
  validateInteger,
  validateObject,
  validateOneOf,
  validateString,
  validateUint32,
} from "../../shared/validate.js";
import { keyEncoding, makeKeyObject } from "./key-object.js";

/** The types of key that some version of Node makes, and that are left out here. */
const LEFT_OUT_TYPE = /^(rsa-pss|dsa|dh|ed448|x448|(ml-dsa|ml-kem|slh-dsa)-.+)$/;

function recipeOf(type: string, options: unknown): [Kind, ...number[]] {
  if (type === "ed25519") return ["Ed25519"];
  if (type === "x25519") return ["X25519"];
  if (LEFT_OUT_TYPE.test(type)) throw errors().notSupported(`The key type ${type}`);
  if (type !== "rsa" && type !== "ec")
    throw errors().invalidArgValue("type", type, "must be a supported key type");
  validateObject(options, "options");
  const { modulusLength, publicExponent, namedCurve, paramEncoding } = options as Options;
  if (type === "rsa") {
    const exponent = publicExponent ?? 0x10001;
    validateUint32(modulusLength, "options.modulusLength");
    validateUint32(exponent, "options.publicExponent");
    return ["RSA", modulusLength, exponent];
  }
  validateString(namedCurve, "options.namedCurve");
  if (paramEncoding === "explicit") throw errors().notSupported("The explicit encoding of a curve");
  if ((paramEncoding ?? "named") !== "named")
    throw errors().invalidArgValue("options.paramEncoding", paramEncoding);
  return [requireCurve(namedCurve)];
}

function preparePair(type: unknown, options: unknown) {
  validateString(type, "type");
  if (options !== undefined) validateObject(options, "options");
  const recipe = recipeOf(type, options);
  const encoderOf = (name: string, isPrivate: boolean) => {
    const encoding = (options as Options | undefined)?.[name];
    if (encoding == null) return makeKeyObject;
    if (typeof encoding !== "object") throw errors().invalidArgValue(`options.${name}`, encoding);
    return keyEncoding().encoderFor(recipe[0], isPrivate, encoding as Options, `options.${name}`);
  };
  const encodePublic = encoderOf("publicKeyEncoding", false);
  const encodePrivate = encoderOf("privateKeyEncoding", true);
  return () => {
    const key = op<Asymmetric>("crypto.keyGenerate", ...recipe);
    return [encodePublic(publicHalf(key)), encodePrivate(key)];
  };
}

export function generateKeyPairSync(type: unknown, options?: unknown) {
  const [publicKey, privateKey] = preparePair(type, options)();
  return { publicKey, privateKey };
}

export function generateKeyPair(type: unknown, options: unknown, callback?: unknown): undefined {
  if (typeof options === "function") return generateKeyPair(type, undefined, options);
  validateFunction(callback, "callback");
  return callBack(callback, preparePair(type, options));
}

defineProperty(generateKeyPair, Symbol.for("nodejs.util.promisify.custom"), {
  value: (type: unknown, options: unknown) =>
    new Promise((resolve, reject) => {
      generateKeyPair(type, options, (error: unknown, publicKey: unknown, privateKey: unknown) =>
        error ? reject(error) : resolve({ publicKey, privateKey }),
      );
    }),
});

export function generateKeySync(type: unknown, options: unknown) {
  validateString(type, "keyType");
  validateObject(options, "options");
  const { length } = options as Options;
  if (type === "hmac") validateInteger(length, "options.length", 8, 2 ** 31 - 1);
  else if (type === "aes") validateOneOf(length, "options.length", [128, 192, 256]);
  else throw errors().invalidArgValue("type", type, "must be a supported key type");
  return makeKeyObject(fillRandom(new Uint8Array(length >>> 3)));
}

export function generateKey(type: unknown, options: unknown, callback: unknown): void {
  const key = generateKeySync(type, options);
  callBack(callback, () => [key]);
}
