// Signing and verifying, in one call or as a stream.

import { type OpArgument, op } from "../../core/index.js";
import {
  callBack,
  failure,
  type Options,
  toBytes,
  toChunk,
  toOutput,
} from "../../shared/crypto/arguments.js";
import { Digest } from "../../shared/crypto/digest.js";
import { type Asymmetric, CURVES } from "../../shared/crypto/material.js";
import { errors, validateBufferView, validateString } from "../../shared/validate.js";
import { adopt } from "../buffer.js";
import { constants } from "./constants.js";
import { requireHash } from "./hash.js";
import { asymmetricOf, optionsOf } from "./key-object.js";
import { type Done, LazyWritable } from "./lazy-transform.js";

const hashesFirst = ([kind]: Asymmetric) => kind === "RSA" || CURVES.has(kind);

function integerOption(options: Options, name: string): number | undefined {
  const value = options[name] as number | undefined;
  if (value !== undefined && value !== value >> 0) throw errors().invalidArgValue(`options.${name}`, value);
  return value;
}

/** What Rust needs to know of the signature's format. */
function formatOf(key: Asymmetric, hash: string, options: Options): OpArgument[] {
  const padding = integerOption(options, "padding") ?? constants.RSA_PKCS1_PADDING;
  const saltLength = integerOption(options, "saltLength") ?? constants.RSA_PSS_SALTLEN_AUTO;
  const { dsaEncoding = "der" } = options;
  if (dsaEncoding !== "der" && dsaEncoding !== "ieee-p1363") {
    throw errors().invalidArgValue("options.dsaEncoding", dsaEncoding);
  }
  if (key[0] !== "RSA") return [dsaEncoding === "der"];
  if (padding === constants.RSA_PKCS1_PADDING) return [hash];
  if (padding === constants.RSA_PKCS1_PSS_PADDING) return [hash, saltLength];
  throw failure("ERR_OSSL_ILLEGAL_OR_UNSUPPORTED_PADDING_MODE", "illegal or unsupported padding mode");
}

function signingKey(key: unknown): Asymmetric {
  if (!key) throw failure("ERR_CRYPTO_SIGN_KEY_REQUIRED", "No key provided to sign");
  return asymmetricOf(key, true);
}

/** The arguments that the ops for signing and verifying share, for a whole message. */
function oneShot(algorithm: unknown, data: Uint8Array, key: Asymmetric, options: Options): OpArgument[] {
  if (algorithm != null) validateString(algorithm, "algorithm");
  const hash = requireHash(algorithm ?? "sha256");
  const format = formatOf(key, hash, options);
  if (hashesFirst(key)) return [key, new Digest(hash).update(data).finish(), ...format];
  if (algorithm != null) throw failure("ERR_OSSL_INVALID_DIGEST", `${key[0]} takes no digest: pass null`);
  if ((options.context as Uint8Array | undefined)?.byteLength)
    throw errors().notSupported("A signature's context");
  return [key, data];
}

export function sign(algorithm: unknown, data: unknown, key: unknown, callback?: unknown) {
  const args = oneShot(algorithm, toBytes(data, "data"), signingKey(key), optionsOf(key));
  const work = () => adopt(op("crypto.sign", ...args));
  return callback === undefined ? work() : callBack(callback, () => [work()]);
}

export function verify(
  algorithm: unknown,
  data: unknown,
  key: unknown,
  signature: unknown,
  callback?: unknown,
) {
  const message = toBytes(data, "data");
  validateBufferView(signature, "signature");
  const args = oneShot(algorithm, message, asymmetricOf(key, false), optionsOf(key));
  const work = () => op<boolean>("crypto.verify", signature, ...args);
  return callback === undefined ? work() : callBack(callback, () => [work()]);
}

/** Ends the stream's digest, and gives what `oneShot` gives. */
let conclude: (stream: SignatureStream, key: Asymmetric, options: Options) => OpArgument[];

class SignatureStream extends LazyWritable {
  #digest: Digest | undefined;

  static {
    conclude = (stream, key, options) => {
      const digest = stream.#open();
      const format = formatOf(key, digest.hash, options);
      if (!hashesFirst(key))
        throw failure("ERR_CRYPTO_UNSUPPORTED_OPERATION", "Unsupported crypto operation");
      stream.#digest = undefined;
      return [key, digest.finish(), ...format];
    };
  }

  constructor(algorithm: unknown, options?: unknown) {
    super(options);
    validateString(algorithm, "algorithm");
    this.#digest = new Digest(requireHash(algorithm.replace(/^ecdsa-with-/i, "")));
  }

  update(data: unknown, encoding?: unknown): this {
    this.#open().update(toChunk(data, encoding));
    return this;
  }

  _write(chunk: unknown, encoding: unknown, done: Done): void {
    this.update(chunk, encoding);
    done();
  }

  #open(): Digest {
    if (!this.#digest) throw failure("ERR_CRYPTO_INVALID_STATE", "Not initialised");
    return this.#digest;
  }
}

export class Sign extends SignatureStream {
  sign(key: unknown, encoding?: unknown) {
    return toOutput(op("crypto.sign", ...conclude(this, signingKey(key), optionsOf(key))), encoding);
  }
}

export class Verify extends SignatureStream {
  verify(key: unknown, signature: unknown, encoding?: unknown): boolean {
    const publicKey = asymmetricOf(key, false);
    const bytes = toBytes(signature, "signature", encoding);
    return op("crypto.verify", bytes, ...conclude(this, publicKey, optionsOf(key)));
  }
}
