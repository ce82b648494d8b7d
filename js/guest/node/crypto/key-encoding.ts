// Asymmetric keys to and from PEM and DER, with or without a passphrase.

import { op } from "../../core/index.js";
import { bytesOf, concat, view } from "../../shared/bytes.js";
import { base64, hex, latin1 } from "../../shared/codecs.js";
import { BLOCK_BYTES, BlockMode, requireCipher, runWhole } from "../../shared/crypto/aes.js";
import { failure, type Options, toBytes } from "../../shared/crypto/arguments.js";
import { Digest } from "../../shared/crypto/digest.js";
import { fillRandom } from "../../shared/crypto/entropy.js";
import { type Asymmetric, CURVES, type Kind, toJwk } from "../../shared/crypto/material.js";
import { errors } from "../../shared/validate.js";
import { adopt } from "../buffer.js";

const SEALED_LABEL = "ENCRYPTED PRIVATE KEY";
const PRIVATE_LABELS = { pkcs8: "PRIVATE KEY", pkcs1: "RSA PRIVATE KEY", sec1: "EC PRIVATE KEY" };
const PUBLIC_LABELS = { spki: "PUBLIC KEY", pkcs1: "RSA PUBLIC KEY", x509: "CERTIFICATE" };
const SEQUENCE_TAG = 0x30;

const undecodable = (why: string) => failure("ERR_OSSL_UNSUPPORTED", `The key cannot be decoded: ${why}`);
const decode = (type: string, der: Uint8Array) => op<Asymmetric>("crypto.keyDecode", type, der);

function incompatible(type: string, reason: string): Error {
  return failure("ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS", `The selected key encoding ${type} ${reason}.`);
}

function passphraseOf({ passphrase, encoding }: Options, name: string): Uint8Array {
  if (typeof passphrase !== "string" && !bytesOf(passphrase))
    throw errors().invalidArgValue(name, passphrase);
  return toBytes(passphrase, name, encoding);
}

function requireCbc(name: string): number {
  const { mode, keyLength } = requireCipher(name);
  if (mode !== "cbc") throw errors().notSupported(`Encrypting a key with ${name}`);
  return keyLength;
}

/** The cipher of OpenSSL's traditional PEM files, whose key is made with MD5. */
function traditionalCipher(name: string, passphrase: Uint8Array, iv: Uint8Array, encrypts: boolean) {
  const keyBytes = requireCbc(name);
  const next = (last: Uint8Array) =>
    new Digest("md5").update(concat([last, passphrase, iv.slice(0, 8)])).finish();
  const first = next(new Uint8Array(0));
  return new BlockMode(view(concat([first, next(first)]), 0, keyBytes), iv, encrypts);
}

function unlock(type: string, options: Options, decrypt: (passphrase: Uint8Array) => Uint8Array): Asymmetric {
  if (options.passphrase === undefined) {
    throw failure("ERR_MISSING_PASSPHRASE", "Passphrase required for encrypted key", TypeError);
  }
  const der = decrypt(passphraseOf(options, "key.passphrase"));
  try {
    return decode(type, der);
  } catch (error) {
    if ((error as Options).code !== "ERR_OSSL_UNSUPPORTED") throw error;
    throw failure("ERR_OSSL_BAD_DECRYPT", "bad decrypt");
  }
}

function unseal(der: Uint8Array, options: Options): Asymmetric {
  return unlock("pkcs8", options, (passphrase) => op("crypto.keyUnseal", der, passphrase));
}

function pemBody(text: string, label: string): string | undefined {
  const heading = `-----BEGIN ${label}-----`;
  const start = text.indexOf(heading);
  const end = start < 0 ? -1 : text.indexOf(`-----END ${label}-----`, start);
  return end < 0 ? undefined : text.slice(start + heading.length, end);
}

function fromPem(text: string, options: Options, needsPrivate: boolean): Asymmetric {
  const labels = [...(needsPrivate ? [] : Object.entries(PUBLIC_LABELS)), ...Object.entries(PRIVATE_LABELS)];
  for (const [type, label] of labels) {
    const body = pemBody(text, label);
    if (body === undefined) continue;
    const header = /DEK-Info: ([\w-]+),([\dA-Fa-f]{32})/.exec(body);
    if (!header) return decode(type, base64.encode(body));
    const [whole, cipher = "", iv = ""] = header;
    const data = base64.encode(body.slice(header.index + whole.length));
    return unlock(type, options, (passphrase) =>
      runWhole(traditionalCipher(cipher, passphrase, hex.encode(iv), false), data),
    );
  }
  const sealed = pemBody(text, SEALED_LABEL);
  if (sealed !== undefined) return unseal(base64.encode(sealed), options);
  throw undecodable(`it holds no ${needsPrivate ? "private " : ""}key in PEM`);
}

/** A plain PKCS#8 key starts with its version, and an encrypted one with its algorithm. */
function isSealed(der: Uint8Array): boolean {
  const length = der[1] ?? 0;
  return der[0] === SEQUENCE_TAG && der[length < 0x80 ? 2 : 2 + (length & 0x7f)] === SEQUENCE_TAG;
}

export function decodeKey(data: Uint8Array, options: Options, needsPrivate: boolean): Asymmetric {
  const { format = "pem", type } = options;
  if (format === "pem") return fromPem(latin1.decode(data, 0, data.length), options, needsPrivate);
  if (format !== "der") throw errors().invalidArgValue("options.format", format);
  const types: unknown[] = ["pkcs1", "pkcs8", "sec1", ...(needsPrivate ? [] : ["spki"])];
  if (!types.includes(type)) throw errors().invalidArgValue("options.type", type);
  const key = type === "pkcs8" && isSealed(data) ? unseal(data, options) : decode(type as string, data);
  if (needsPrivate && key[2].length === 0) throw undecodable("it is a public key");
  return key;
}

function toPem(label: string, der: Uint8Array, header = ""): string {
  const lines = base64.decode(der, 0, der.length).replace(/.{1,64}/g, "$&\n");
  return `-----BEGIN ${label}-----\n${header}${lines}-----END ${label}-----\n`;
}

/** Checks the options, which are called `name` in errors, and gives the function that applies them. */
export function encoderFor(kind: Kind, isPrivate: boolean, options: Options, name: string) {
  const { format, type, cipher, passphrase } = options;
  if (format === "jwk") {
    if (isPrivate && passphrase !== undefined) throw incompatible("jwk", "does not support encryption");
    return toJwk;
  }
  if (format !== "pem" && format !== "der") throw errors().invalidArgValue(`${name}.format`, format);
  const labels: Record<string, string> = isPrivate ? PRIVATE_LABELS : PUBLIC_LABELS;
  if (typeof type !== "string" || type === "x509" || !Object.hasOwn(labels, type)) {
    throw errors().invalidArgValue(`${name}.type`, type);
  }
  if (type === "pkcs1" && kind !== "RSA") throw incompatible(type, "can only be used for RSA keys");
  if (type === "sec1" && !CURVES.has(kind)) throw incompatible(type, "can only be used for EC keys");
  const encode = (key: Asymmetric) => op<Uint8Array>("crypto.keyEncode", type, key);
  const present = (der: Uint8Array, label = labels[type] as string, header?: string) =>
    format === "pem" ? toPem(label, der, header) : adopt(der);
  if (!isPrivate || (cipher == null && passphrase === undefined))
    return (key: Asymmetric) => present(encode(key));

  if (typeof cipher !== "string") throw errors().invalidArgValue(`${name}.cipher`, cipher);
  if (format === "der" && type !== "pkcs8") throw incompatible(type, "does not support encryption");
  const secret = passphraseOf(options, `${name}.passphrase`);
  const keyBytes = requireCbc(cipher);
  return (key: Asymmetric) => {
    if (type === "pkcs8") return present(op("crypto.keySeal", encode(key), secret, keyBytes), SEALED_LABEL);
    const iv = fillRandom(new Uint8Array(BLOCK_BYTES));
    const info = `AES-${keyBytes * 8}-CBC,${hex.decode(iv, 0, iv.length).toUpperCase()}`;
    const data = runWhole(traditionalCipher(cipher, secret, iv, true), encode(key));
    return present(data, undefined, `Proc-Type: 4,ENCRYPTED\nDEK-Info: ${info}\n\n`);
  };
}
