// The methods of SubtleCrypto. They are synchronous here, and `web/crypto.ts` makes promises of them.

import { utf8 } from "../../shared/codecs.js";
import type { Options } from "../../shared/crypto/arguments.js";
import { type Asymmetric, publicHalf, typeOf } from "../../shared/crypto/material.js";
import type { KeySlots } from "./crypto-key.js";
import { assemble, exportAs, generate, importFrom, readKeyAlgorithm, secretBits } from "./keys.js";
import { CIPHERS, DERIVERS, digestOf, SIGNERS, WRAPPERS } from "./operations.js";
import {
  attempt,
  HASH_BLOCK_BITS,
  Parameters,
  readBytes,
  readFormat,
  readKey,
  readUsages,
  refuse,
  wrongType,
} from "./parameters.js";

/** Finds the algorithm in `table`, and checks that the key is for it and for this usage. */
function select<Entry>(table: Map<string, Entry>, usage: string, algorithm: unknown, key: unknown) {
  const slots = readKey(key);
  const parameters = new Parameters(algorithm, table.keys());
  if (slots.algorithm.name !== parameters.name || !slots.usages.includes(usage)) {
    refuse("InvalidAccess", `Unable to use this key to ${usage} with ${parameters.name}`);
  }
  return [table.get(parameters.name), parameters, slots] as [Entry, Parameters, KeySlots];
}

function crypt(usage: string, algorithm: unknown, key: unknown, data: unknown) {
  const bytes = readBytes(data, "The data");
  const [run, parameters, slots] = select(usage.endsWith("Key") ? WRAPPERS : CIPHERS, usage, algorithm, key);
  return run(parameters, slots, bytes, usage === "encrypt" || usage === "wrapKey");
}

export function encrypt(algorithm: unknown, key: unknown, data: unknown) {
  return crypt("encrypt", algorithm, key, data).buffer;
}

export function decrypt(algorithm: unknown, key: unknown, data: unknown) {
  return crypt("decrypt", algorithm, key, data).buffer;
}

export function sign(algorithm: unknown, key: unknown, data: unknown) {
  const bytes = readBytes(data, "The data");
  const [signer, parameters, slots] = select(SIGNERS, "sign", algorithm, key);
  return signer.sign(parameters, slots, bytes).buffer;
}

export function verify(algorithm: unknown, key: unknown, signature: unknown, data: unknown) {
  const [claimed, bytes] = [readBytes(signature, "The signature"), readBytes(data, "The data")];
  const [signer, parameters, slots] = select(SIGNERS, "verify", algorithm, key);
  return signer.verify(parameters, slots, bytes, claimed);
}

export function digest(algorithm: unknown, data: unknown) {
  const bytes = readBytes(data, "The data");
  return digestOf(new Parameters(algorithm, HASH_BLOCK_BITS.keys()), bytes).buffer;
}

export function generateKey(algorithm: unknown, extractable: unknown, usages: unknown) {
  return generate(readKeyAlgorithm(algorithm), Boolean(extractable), readUsages(usages));
}

export function deriveBits(algorithm: unknown, key: unknown, length: unknown = null) {
  const [derive, parameters, slots] = select(DERIVERS, "deriveBits", algorithm, key);
  return derive(parameters, slots, length === null ? null : Number(length) >>> 0).buffer;
}

export function deriveKey(
  algorithm?: unknown,
  key?: unknown,
  derived?: unknown,
  extractable?: unknown,
  usages?: unknown,
) {
  const [derive, parameters, slots] = select(DERIVERS, "deriveKey", algorithm, key);
  const [target, uses] = [readKeyAlgorithm(derived), readUsages(usages)];
  return importFrom("raw", derive(parameters, slots, secretBits(target)), target, Boolean(extractable), uses);
}

function readDictionary(value: unknown): Options {
  if (value != null && typeof value !== "object") wrongType("The key data", "a JsonWebKey");
  return (value ?? {}) as Options;
}

export function importKey(
  format?: unknown,
  keyData?: unknown,
  algorithm?: unknown,
  extractable?: unknown,
  usages?: unknown,
) {
  const form = readFormat(format);
  const data = form === "jwk" ? readDictionary(keyData) : readBytes(keyData, "The key data");
  return importFrom(form, data, readKeyAlgorithm(algorithm), Boolean(extractable), readUsages(usages));
}

export function exportKey(format: unknown, key: unknown) {
  const exported = exportAs(readFormat(format), readKey(key));
  return ArrayBuffer.isView(exported) ? exported.buffer : exported;
}

export function wrapKey(format: unknown, key: unknown, wrappingKey: unknown, algorithm: unknown) {
  let data = exportAs(readFormat(format), readKey(key));
  if (!ArrayBuffer.isView(data)) {
    const json = JSON.stringify(data);
    // AES-KW takes whole groups of eight bytes, and JSON may end in spaces.
    const isGrouped = readKey(wrappingKey).algorithm.name === "AES-KW";
    data = utf8.encode(isGrouped ? json.padEnd(Math.ceil(json.length / 8) * 8) : json);
  }
  return crypt("wrapKey", algorithm, wrappingKey, data).buffer;
}

export function unwrapKey(
  format?: unknown,
  wrapped?: unknown,
  unwrappingKey?: unknown,
  algorithm?: unknown,
  ...rest: unknown[]
) {
  const isJwk = readFormat(format) === "jwk";
  const bytes = crypt("unwrapKey", algorithm, unwrappingKey, wrapped);
  const data: unknown = isJwk
    ? attempt("Data", () => JSON.parse(utf8.decode(bytes, 0, bytes.length)))
    : bytes;
  return importKey(format, data, ...rest);
}

export function getPublicKey(key: unknown, usages: unknown) {
  const { material, algorithm } = readKey(key);
  const type = typeOf(material);
  if (type !== "private")
    refuse(type === "secret" ? "NotSupported" : "InvalidAccess", "key must be a private key");
  return assemble(publicHalf(material as Asymmetric), algorithm, true, readUsages(usages));
}
