// What each algorithm of `subtle` does with a key that has been found fit for it.

import { type OpArgument, op } from "../../core/index.js";
import { concat, view } from "../../shared/bytes.js";
import {
  BLOCK_BYTES,
  BlockMode,
  CounterMode,
  GaloisMode,
  GCM_TAG_BYTES,
  runWhole,
} from "../../shared/crypto/aes.js";
import { Digest, findHash } from "../../shared/crypto/digest.js";
import { toBigInt, typeOf } from "../../shared/crypto/material.js";
import type { KeySlots } from "./crypto-key.js";
import { attempt, type Parameters, readKey, refuse } from "./parameters.js";

type Bytes = Uint8Array<ArrayBuffer>;
type Crypt = (parameters: Parameters, key: KeySlots, data: Uint8Array, encrypts: boolean) => Bytes;
type Derive = (parameters: Parameters, key: KeySlots, bits: number | null) => Bytes;

export interface Signer {
  sign(parameters: Parameters, key: KeySlots, data: Uint8Array): Bytes;
  verify(parameters: Parameters, key: KeySlots, data: Uint8Array, signature: Uint8Array): boolean;
}

const secretOf = (key: KeySlots) => key.material as Uint8Array;
const hashOf = (hash: { name: string } | undefined) => findHash(hash?.name ?? "") as string;
const operate = <Result = Bytes>(name: string, ...args: OpArgument[]) =>
  attempt("Operation", () => op<Result>(name, ...args));

export function digestOf(hash: { name: string } | undefined, data: Uint8Array, hmacKey?: Uint8Array): Bytes {
  return new Digest(hashOf(hash), hmacKey).update(data).finish();
}

function blockOf(parameters: Parameters, member: string): Uint8Array {
  const block = parameters.bytes(member);
  if (block.length !== BLOCK_BYTES) refuse("Operation", `algorithm.${member} must contain exactly 16 bytes`);
  return block;
}

/** Only the last `length` bits count, so where they wrap round, the key stream starts again from zero. */
const ctr: Crypt = (parameters, key, data) => {
  const [counter, length] = [blockOf(parameters, "counter"), parameters.integer("length", 255)];
  if (length === 0 || length > 128) refuse("Operation", "AES-CTR algorithm.length must be between 1 and 128");
  const cycleBytes = BigInt(BLOCK_BYTES) << BigInt(length);
  if (data.length > cycleBytes) refuse("Operation", "The data is so long that the counter would repeat");
  const count = BigInt.asUintN(length, toBigInt(counter));
  const split = Math.min(data.length, Number(cycleBytes - count * BigInt(BLOCK_BYTES)));
  const head = new CounterMode(secretOf(key), counter).update(view(data, 0, split));
  if (split === data.length) return head;
  const nonce = toBigInt(counter) - count;
  const wrapped = Uint8Array.from(counter, (_, index) => Number((nonce >> BigInt(120 - 8 * index)) & 255n));
  return concat([head, new CounterMode(secretOf(key), wrapped).update(view(data, split, data.length))]);
};

const cbc: Crypt = (parameters, key, data, encrypts) => {
  const mode = new BlockMode(secretOf(key), blockOf(parameters, "iv"), encrypts);
  return attempt("Operation", () => runWhole(mode, data));
};

const gcm: Crypt = (parameters, key, data, encrypts) => {
  const iv = parameters.bytes("iv");
  const tagBytes = parameters.has("tagLength") ? parameters.integer("tagLength", 255) / 8 : BLOCK_BYTES;
  if (!GCM_TAG_BYTES.includes(tagBytes))
    refuse("Operation", `${tagBytes * 8} is not a valid AES-GCM tag length`);
  if (iv.length < 12) refuse("Operation", "algorithm.iv must contain at least 12 bytes");
  const mode = new GaloisMode(secretOf(key), iv, encrypts, tagBytes);
  if (parameters.has("additionalData")) mode.associate(parameters.bytes("additionalData"));
  if (encrypts) return concat([runWhole(mode, data), mode.tag as Uint8Array]);
  const end = data.length - tagBytes;
  if (end < 0) refuse("Operation", "The provided data is too small");
  mode.tag = view(data, end, data.length);
  return attempt("Operation", () => runWhole(mode, view(data, 0, end)));
};

const oaep: Crypt = (parameters, { material, algorithm }, data, encrypts) => {
  const label = parameters.has("label") ? parameters.bytes("label") : undefined;
  const direction = encrypts ? "publicEncrypt" : "privateDecrypt";
  return operate("crypto.rsaCrypt", direction, "oaep", material, data, hashOf(algorithm.hash), label);
};

export const CIPHERS = new Map([
  ["AES-CBC", cbc],
  ["AES-CTR", ctr],
  ["AES-GCM", gcm],
  ["RSA-OAEP", oaep],
]);

export const WRAPPERS = new Map<string, Crypt>([
  ...CIPHERS,
  ["AES-KW", (_, key, data, wraps) => operate("crypto.aesWrap", key.material, wraps, data)],
]);

/** `inputOf` gives what follows the key in the ops for signing and verifying. */
function asymmetric(
  inputOf: (parameters: Parameters, key: KeySlots, data: Uint8Array) => OpArgument[],
): Signer {
  return {
    sign: (parameters, key, data) => operate("crypto.sign", key.material, ...inputOf(parameters, key, data)),
    verify: (parameters, key, data, signature) =>
      operate<boolean>("crypto.verify", signature, key.material, ...inputOf(parameters, key, data)),
  };
}

const rsaInput = ({ algorithm }: KeySlots, data: Uint8Array) => [
  digestOf(algorithm.hash, data),
  hashOf(algorithm.hash),
];
const hmac = (key: KeySlots, data: Uint8Array) => digestOf(key.algorithm.hash, data, secretOf(key));

export const SIGNERS = new Map<string, Signer>([
  ["RSASSA-PKCS1-v1_5", asymmetric((_, key, data) => rsaInput(key, data))],
  [
    "RSA-PSS",
    asymmetric((parameters, key, data) => [...rsaInput(key, data), parameters.integer("saltLength")]),
  ],
  ["ECDSA", asymmetric((parameters, _, data) => [digestOf(parameters.hash(), data)])],
  ["Ed25519", asymmetric((_, __, data) => [data])],
  [
    "HMAC",
    {
      sign: (_, key, data) => hmac(key, data),
      verify: (_, key, data, signature) => op("crypto.equal", hmac(key, data), signature),
    },
  ],
]);

function wholeBytes(bits: number | null): number {
  if (bits === null) refuse("Operation", "length cannot be null");
  if (bits % 8 !== 0) refuse("Operation", "length must be a multiple of 8");
  return bits / 8;
}

const pbkdf2: Derive = (parameters, key, bits) => {
  const [hash, salt, rounds] = [
    parameters.hash(),
    parameters.bytes("salt"),
    parameters.integer("iterations"),
  ];
  if (rounds === 0) refuse("Operation", "iterations cannot be zero");
  return operate("crypto.pbkdf2", hashOf(hash), key.material, salt, rounds, wholeBytes(bits));
};

const hkdf: Derive = (parameters, key, bits) => {
  const inputs = [
    hashOf(parameters.hash()),
    key.material,
    parameters.bytes("salt"),
    parameters.bytes("info"),
  ];
  return operate("crypto.hkdf", ...inputs, wholeBytes(bits));
};

const agree: Derive = (parameters, key, bits) => {
  const peer = readKey(parameters.required("public"));
  if (typeOf(peer.material) !== "public") refuse("InvalidAccess", "algorithm.public must be a public key");
  if (peer.algorithm.name !== key.algorithm.name || peer.algorithm.namedCurve !== key.algorithm.namedCurve) {
    refuse("InvalidAccess", "The public and private keys must be of the same type and on the same curve");
  }
  const secret = operate("crypto.agree", key.material, peer.material);
  if (bits === null) return secret;
  if (bits > secret.length * 8) refuse("Operation", "derived bit length is too small");
  const kept = secret.slice(0, Math.ceil(bits / 8));
  if (bits % 8 !== 0) kept[kept.length - 1] = (kept.at(-1) as number) & (0xff00 >> (bits % 8));
  return kept;
};

export const DERIVERS = new Map([
  ["ECDH", agree],
  ["HKDF", hkdf],
  ["PBKDF2", pbkdf2],
  ["X25519", agree],
]);
