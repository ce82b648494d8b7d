// Making, importing and exporting a CryptoKey.

import { op } from "../../core/index.js";
import { base64url } from "../../shared/codecs.js";
import type { Options } from "../../shared/crypto/arguments.js";
import { fillRandom } from "../../shared/crypto/entropy.js";
import {
  type Asymmetric,
  CURVES,
  checked,
  fromJwk,
  isAsymmetric,
  type KeyType,
  type Kind,
  type Material,
  modulusBits,
  pointOf,
  publicHalf,
  toBigInt,
  toJwk,
  typeOf,
} from "../../shared/crypto/material.js";
import { type CryptoKey, type KeyAlgorithm, type KeySlots, makeCryptoKey } from "./crypto-key.js";
import { attempt, HASH_BLOCK_BITS, Parameters, readUsages, refuse } from "./parameters.js";

type Family = "AES" | "HMAC" | "KDF" | "RSA" | "EC" | "OKP";

interface Scheme {
  family: Family;
  usages: Partial<Record<KeyType, string[]>>;
}

const SIGNS = { private: ["sign"], public: ["verify"] };
const DERIVES = ["deriveKey", "deriveBits"];
const AGREES = { private: DERIVES, public: [] };
const AES_CIPHER: Scheme = {
  family: "AES",
  usages: { secret: ["encrypt", "decrypt", "wrapKey", "unwrapKey"] },
};
const AES_BITS = [128, 192, 256];

const SCHEMES = new Map<string, Scheme>([
  ["AES-CBC", AES_CIPHER],
  ["AES-CTR", AES_CIPHER],
  ["AES-GCM", AES_CIPHER],
  ["AES-KW", { family: "AES", usages: { secret: ["wrapKey", "unwrapKey"] } }],
  ["HMAC", { family: "HMAC", usages: { secret: ["sign", "verify"] } }],
  ["HKDF", { family: "KDF", usages: { secret: DERIVES } }],
  ["PBKDF2", { family: "KDF", usages: { secret: DERIVES } }],
  ["RSASSA-PKCS1-v1_5", { family: "RSA", usages: SIGNS }],
  ["RSA-PSS", { family: "RSA", usages: SIGNS }],
  [
    "RSA-OAEP",
    { family: "RSA", usages: { private: ["decrypt", "unwrapKey"], public: ["encrypt", "wrapKey"] } },
  ],
  ["ECDSA", { family: "EC", usages: SIGNS }],
  ["ECDH", { family: "EC", usages: AGREES }],
  ["Ed25519", { family: "OKP", usages: SIGNS }],
  ["X25519", { family: "OKP", usages: AGREES }],
]);

const schemeOf = ({ name }: { name: string }) => SCHEMES.get(name) as Scheme;

export const readKeyAlgorithm = (identifier: unknown) => new Parameters(identifier, SCHEMES.keys());

/** `undefined` for a secret key. */
function kindOf(parameters: Parameters): Kind | undefined {
  const { family } = schemeOf(parameters);
  if (family === "RSA") return family;
  if (family === "OKP") return parameters.name as Kind;
  if (family !== "EC") return undefined;
  const curve = `${parameters.required("namedCurve")}` as Kind;
  return CURVES.has(curve) ? curve : refuse("NotSupported", "Unrecognized namedCurve");
}

/** The algorithm that a key shows, once the material is found to suit it. */
function describe(parameters: Parameters, material: Material): KeyAlgorithm {
  const { name } = parameters;
  const { family } = schemeOf(parameters);
  const kind = kindOf(parameters);
  if (kind !== (isAsymmetric(material) ? material[0] : undefined)) refuse("Data", "Invalid key type");
  if (isAsymmetric(material)) {
    if (family !== "RSA") return family === "EC" ? { name, namedCurve: kind } : { name };
    return {
      name,
      modulusLength: modulusBits(material),
      publicExponent: material[1][1],
      hash: parameters.hash(),
    };
  }
  const length = material.length * 8;
  if (family === "KDF") return { name };
  if (family === "AES")
    return AES_BITS.includes(length) ? { name, length } : refuse("Data", "Invalid key length");
  const hash = parameters.hash();
  if (length === 0) refuse("Data", "Zero-length key is not supported");
  if (parameters.has("length") && parameters.integer("length") !== length)
    refuse("Data", "Invalid key length");
  return { name, hash, length };
}

function checkUsages(algorithm: { name: string }, usages: string[], allowed: string[] = []): void {
  if (usages.some((usage) => !allowed.includes(usage))) {
    refuse("Syntax", `Unsupported key usage for this ${algorithm.name} key`);
  }
}

export function assemble(
  material: Material,
  algorithm: KeyAlgorithm,
  extractable: boolean,
  usages: string[],
) {
  const [type, scheme] = [typeOf(material), schemeOf(algorithm)];
  checkUsages(algorithm, usages, scheme.usages[type]);
  if (scheme.family === "KDF" && extractable) refuse("Syntax", `${algorithm.name} keys are not extractable`);
  if (type !== "public" && usages.length === 0) refuse("Syntax", `Usages cannot be empty for a ${type} key.`);
  return makeCryptoKey({ material, algorithm, extractable, usages });
}

export function adoptMaterial(material: Material, algorithm: unknown, extractable: unknown, usages: unknown) {
  const described = describe(readKeyAlgorithm(algorithm), material);
  return assemble(material, described, Boolean(extractable), readUsages(usages));
}

/** The length of a new secret key, or `null` if any will do. */
export function secretBits(parameters: Parameters): number | null {
  const { family } = schemeOf(parameters);
  if (family === "KDF") return null;
  if (family === "AES") {
    const bits = parameters.integer("length", 0xffff);
    return AES_BITS.includes(bits)
      ? bits
      : refuse("Operation", "AES key length must be 128, 192, or 256 bits");
  }
  if (family !== "HMAC") refuse("NotSupported", "Unrecognized algorithm name");
  if (!parameters.has("length")) return HASH_BLOCK_BITS.get(parameters.hash().name) as number;
  const bits = parameters.integer("length");
  if (bits % 8 !== 0) refuse("NotSupported", "Unsupported algorithm.length");
  return bits || refuse("Operation", "Zero-length key is not supported");
}

export function generate(parameters: Parameters, extractable: boolean, usages: string[]) {
  const kind = kindOf(parameters);
  if (!kind) {
    const bits = secretBits(parameters) ?? refuse("NotSupported", "Unrecognized algorithm name");
    const secret = fillRandom(new Uint8Array(bits / 8));
    return assemble(secret, describe(parameters, secret), extractable, usages);
  }
  const size: number[] = [];
  if (kind === "RSA") {
    parameters.hash();
    size.push(parameters.integer("modulusLength"), Number(toBigInt(parameters.bytes("publicExponent"))));
  }
  const allowed = schemeOf(parameters).usages;
  checkUsages(parameters, usages, Object.values(allowed).flat());
  const key = attempt("Operation", () => op<Asymmetric>("crypto.keyGenerate", kind, ...size));
  const algorithm = describe(parameters, key);
  const usagesOf = (type: KeyType) => usages.filter((usage) => allowed[type]?.includes(usage));
  return {
    publicKey: assemble(publicHalf(key), algorithm, true, usagesOf("public")),
    privateKey: assemble(key, algorithm, extractable, usagesOf("private")),
  };
}

/** The `alg` of a JWK, where the algorithm has one. */
function jwkAlgorithm({ name, hash, length, namedCurve }: KeyAlgorithm): string | undefined {
  if (name.startsWith("AES-")) return `A${length}${name.slice(4)}`;
  if (name === "ECDSA") return `ES${namedCurve === "P-521" ? 512 : namedCurve?.slice(2)}`;
  if (name === "Ed25519") return name;
  if (!hash?.name.startsWith("SHA-")) return undefined;
  const bits = hash.name.slice(4);
  if (name === "RSA-OAEP") return bits === "1" ? name : `${name}-${bits}`;
  return `${name === "HMAC" ? "HS" : name === "RSA-PSS" ? "PS" : "RS"}${bits}`;
}

function readJwk(jwk: Options, parameters: Parameters): Material {
  if (kindOf(parameters)) return attempt("Data", () => fromJwk(jwk, jwk.d !== undefined));
  if (jwk.kty !== "oct") refuse("Data", 'Invalid JWK "kty" Parameter');
  return typeof jwk.k === "string" ? base64url.encode(jwk.k) : refuse("Data", "Invalid keyData");
}

/** Refuses a JWK that says it is for something else. */
function checkJwk(jwk: Options, algorithm: KeyAlgorithm, extractable: boolean, usages: string[]): void {
  const { use, key_ops: operations, ext, alg } = jwk;
  const signs = Object.values(schemeOf(algorithm).usages).flat().includes("sign");
  if (usages.length > 0 && use !== undefined && use !== (signs ? "sig" : "enc")) {
    refuse("Data", 'Invalid JWK "use" Parameter');
  }
  if (operations !== undefined) {
    const listed = Array.from(operations as Iterable<unknown>);
    if (new Set(listed).size < listed.length) refuse("Data", "Duplicate key operation");
    if (usages.some((usage) => !listed.includes(usage))) refuse("Data", "Key operations and usage mismatch");
  }
  if (ext === false && extractable) refuse("Data", 'JWK "ext" Parameter and extractable mismatch');
  const expected = jwkAlgorithm(algorithm);
  if (alg !== undefined && expected && alg !== expected && !(expected === "Ed25519" && alg === "EdDSA")) {
    refuse("Data", 'JWK "alg" does not match the requested algorithm');
  }
}

function readMaterial(format: string, data: Uint8Array | Options, parameters: Parameters): Material {
  const kind = kindOf(parameters);
  if (format === "jwk" && schemeOf(parameters).family !== "KDF") return readJwk(data as Options, parameters);
  const bytes = data as Uint8Array;
  if (!kind) {
    if (format === "raw" || format === "raw-secret") return new Uint8Array(bytes);
  } else if (format === "spki" || format === "pkcs8") {
    return attempt("Data", () => op<Asymmetric>("crypto.keyDecode", format, bytes));
  } else if (kind !== "RSA" && format !== "raw-secret")
    return attempt("Data", () => checked([kind, [bytes], []]));
  return refuse("NotSupported", `Unable to import ${parameters.name} key with format ${format}`);
}

export function importFrom(
  format: string,
  data: Uint8Array | Options,
  parameters: Parameters,
  extractable: boolean,
  usages: string[],
): CryptoKey {
  const material = readMaterial(format, data, parameters);
  const algorithm = describe(parameters, material);
  const key = assemble(material, algorithm, extractable, usages);
  if (format === "jwk") checkJwk(data as Options, algorithm, extractable, usages);
  return key;
}

export function exportAs(format: string, key: KeySlots): Uint8Array<ArrayBuffer> | Options {
  const { material, algorithm, extractable, usages } = key;
  if (!extractable) refuse("InvalidAccess", "key is not extractable");
  const type = typeOf(material);
  if (format === "jwk") {
    const alg = algorithm.name === "ECDSA" ? undefined : jwkAlgorithm(algorithm);
    return { key_ops: [...usages], ext: true, ...(alg && { alg }), ...toJwk(material) };
  }
  const isRaw = format === "raw" || format === `raw-${type}`;
  if (!isAsymmetric(material)) {
    if (isRaw) return new Uint8Array(material);
  } else if (format === (type === "public" ? "spki" : "pkcs8"))
    return op("crypto.keyEncode", format, material);
  else if (isRaw && type === "public" && material[0] !== "RSA") return new Uint8Array(pointOf(material));
  return refuse("InvalidAccess", `Unable to export ${algorithm.name} ${type} key using ${format} format`);
}
