// Encryption with RSA.

import { op } from "../../core/index.js";
import { failure, toBytes } from "../../shared/crypto/arguments.js";
import { findHash } from "../../shared/crypto/digest.js";
import { validateString } from "../../shared/validate.js";
import { adopt } from "../buffer.js";
import { constants } from "./constants.js";
import { asymmetricOf, optionsOf } from "./key-object.js";

const PADDINGS = new Map<unknown, string>([
  [constants.RSA_PKCS1_PADDING, "pkcs1"],
  [constants.RSA_NO_PADDING, "none"],
  [constants.RSA_PKCS1_OAEP_PADDING, "oaep"],
]);

function crypt(name: string, usualPadding: string, key: unknown, buffer: unknown) {
  const material = asymmetricOf(key, name.startsWith("private"));
  const { padding, oaepHash = "sha1", oaepLabel, encoding } = optionsOf(key);
  validateString(oaepHash, "key.oaepHash");
  const label = oaepLabel === undefined ? undefined : toBytes(oaepLabel, "key.oaepLabel", encoding);
  const data = toBytes(buffer, "buffer", encoding);
  const hash = findHash(oaepHash);
  if (!hash) throw failure("ERR_OSSL_EVP_INVALID_DIGEST", "Invalid digest used");
  const scheme = padding ? (PADDINGS.get(padding) ?? "unknown") : usualPadding;
  return adopt(op("crypto.rsaCrypt", name, scheme, material, data, hash, label));
}

export const publicEncrypt = (key: unknown, buffer: unknown) => crypt("publicEncrypt", "oaep", key, buffer);
export const privateDecrypt = (key: unknown, buffer: unknown) => crypt("privateDecrypt", "oaep", key, buffer);
export const privateEncrypt = (key: unknown, buffer: unknown) =>
  crypt("privateEncrypt", "pkcs1", key, buffer);
export const publicDecrypt = (key: unknown, buffer: unknown) => crypt("publicDecrypt", "pkcs1", key, buffer);
