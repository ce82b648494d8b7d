// What a key is made of, and its form as a JWK.

import { op } from "../../core/index.js";
import { concat, view } from "../bytes.js";
import { base64url } from "../codecs.js";
import { validateOneOf, validateString } from "../validate.js";
import { failure, type Options } from "./arguments.js";

export type Kind = "RSA" | "P-256" | "P-384" | "P-521" | "Ed25519" | "X25519";

/** Rust's `Key`. A public key has no secret parts. */
export type Asymmetric = readonly [kind: Kind, open: Uint8Array[], secret: Uint8Array[]];

/** Never changed, and never shown to the guest without copying. */
export type Material = Uint8Array | Asymmetric;

export type KeyType = "secret" | "public" | "private";

/** The NIST curves, with their names in OpenSSL. */
export const CURVES = new Map<Kind, string>([
  ["P-256", "prime256v1"],
  ["P-384", "secp384r1"],
  ["P-521", "secp521r1"],
]);

const RSA_PUBLIC = ["n", "e"];
const RSA_SECRET = ["d", "p", "q", "dp", "dq", "qi"];
const UNCOMPRESSED = 4;

export const isAsymmetric = (material: Material): material is Asymmetric => Array.isArray(material);
export const publicHalf = (key: Asymmetric): Asymmetric => [key[0], key[1], []];
export const pointOf = (key: Asymmetric) => key[1][0] as Uint8Array;
export const checked = (key: Asymmetric) => op<Asymmetric>("crypto.keyCheck", key);

export function typeOf(material: Material): KeyType {
  if (!isAsymmetric(material)) return "secret";
  return material[2].length > 0 ? "private" : "public";
}

/** Node's name for the type of an asymmetric key. */
export const familyOf = (key: Asymmetric) => (CURVES.has(key[0]) ? "ec" : key[0].toLowerCase());

export function requireCurve(name: string): Kind {
  for (const [kind, openSslName] of CURVES) if (name === kind || name === openSslName) return kind;
  throw failure("ERR_CRYPTO_INVALID_CURVE", "Invalid EC curve name", TypeError);
}

export const toBigInt = (bytes: Uint8Array) => bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);

export function modulusBits(key: Asymmetric): number {
  const modulus = pointOf(key);
  return modulus.length * 8 - (Math.clz32(modulus[0] as number) - 24);
}

const toText = (bytes: Uint8Array) => base64url.decode(bytes, 0, bytes.length);

export function toJwk(material: Material): Options {
  if (!isAsymmetric(material)) return { kty: "oct", k: toText(material) };
  const [kind, open, secret] = material;
  const named = (names: string[], parts: Uint8Array[]) =>
    Object.fromEntries(parts.map((part, index) => [names[index], toText(part)]));
  if (kind === "RSA") return { kty: "RSA", ...named(RSA_PUBLIC, open), ...named(RSA_SECRET, secret) };
  if (!CURVES.has(kind)) return { crv: kind, ...named(["d"], secret), ...named(["x"], open), kty: "OKP" };
  const point = pointOf(material);
  const middle = (point.length + 1) / 2;
  const coordinates = named(["x", "y"], [view(point, 1, middle), view(point, middle, point.length)]);
  return { kty: "EC", ...coordinates, crv: kind, ...named(["d"], secret) };
}

/** A coordinate is a number, and some writers drop or add leading zeros. */
function toWidth(number: Uint8Array, width: number): Uint8Array {
  let start = 0;
  while (number.length - start > width && number[start] === 0) start++;
  return concat([new Uint8Array(Math.max(0, width - number.length)), view(number, start, number.length)]);
}

export function fromJwk(jwk: Options, isPrivate: boolean): Asymmetric {
  const read = (name: string) => {
    const text = jwk[name];
    validateString(text, `key.${name}`);
    return base64url.encode(text);
  };
  const { kty, crv } = jwk;
  validateOneOf(kty, "key.kty", ["RSA", "EC", "OKP"]);
  let kind: Kind = "RSA";
  let open: Uint8Array[];
  if (kty === "RSA") open = RSA_PUBLIC.map(read);
  else {
    validateString(crv, "key.crv");
    validateOneOf<Kind>(crv, "key.crv", kty === "EC" ? [...CURVES.keys()] : ["Ed25519", "X25519"]);
    kind = crv;
    const coordinate = (name: string) => toWidth(read(name), Math.ceil(Number(crv.slice(2)) / 8));
    open = [
      kty === "OKP" ? read("x") : concat([Uint8Array.of(UNCOMPRESSED), coordinate("x"), coordinate("y")]),
    ];
  }
  const secret = isPrivate ? (kty === "RSA" ? RSA_SECRET : ["d"]).map(read) : [];
  try {
    return checked([kind, open, secret]);
  } catch (error) {
    const { code, message } = error as Error & { code?: string };
    throw code === "ERR_CRYPTO_INVALID_KEYPAIR"
      ? failure("ERR_CRYPTO_INVALID_JWK", message, TypeError)
      : error;
  }
}
