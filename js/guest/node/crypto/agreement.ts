// Key agreement: ECDH and diffieHellman().

import { op } from "../../core/index.js";
import { view } from "../../shared/bytes.js";
import { callBack, failure, type Options, toBytes, toOutput } from "../../shared/crypto/arguments.js";
import {
  type Asymmetric,
  checked,
  familyOf,
  type Kind,
  pointOf,
  requireCurve,
} from "../../shared/crypto/material.js";
import { errors, validateObject, validateString } from "../../shared/validate.js";
import { adopt } from "../buffer.js";
import { asymmetricOf } from "./key-object.js";

function checkedOr(key: Asymmetric, refusal: () => Error): Asymmetric {
  try {
    return checked(key);
  } catch {
    throw refusal();
  }
}

/** Rust does not read the hybrid form, which is the uncompressed one with another first byte. */
function readPoint(curve: Kind, bytes: Uint8Array, refusal: () => Error): Asymmetric {
  const point = new Uint8Array(bytes);
  if (point[0] === 6 + ((point.at(-1) ?? 0) & 1)) point[0] = 4;
  return checkedOr([curve, [point], []], refusal);
}

function writePoint(key: Asymmetric, encoding: unknown, format: unknown) {
  const point = new Uint8Array(pointOf(key));
  const parity = (point.at(-1) as number) & 1;
  if (format === "compressed") point[0] = 2 + parity;
  else if (format === "hybrid") point[0] = 6 + parity;
  else if (format && format !== "uncompressed") {
    throw failure("ERR_CRYPTO_ECDH_INVALID_FORMAT", `Invalid ECDH format: ${format}`, TypeError);
  }
  return toOutput(format === "compressed" ? view(point, 0, (point.length + 1) / 2) : point, encoding);
}

const failed = (message: string) => failure("ERR_CRYPTO_OPERATION_FAILED", message);
const notAPoint = () => failed("Failed to convert Buffer to EC_POINT");

export class ECDH {
  readonly #curve: Kind;
  #pair: Asymmetric | undefined;
  /** The pair's own, unless `setPublicKey` has replaced it. */
  #public: Asymmetric | undefined;

  constructor(curve: unknown) {
    validateString(curve, "curve");
    this.#curve = requireCurve(curve);
  }

  static convertKey(
    key: unknown,
    curve: unknown,
    inputEncoding?: unknown,
    outputEncoding?: unknown,
    format?: unknown,
  ) {
    validateString(curve, "curve");
    const bytes = toBytes(key, "key", inputEncoding);
    return writePoint(readPoint(requireCurve(curve), bytes, notAPoint), outputEncoding, format);
  }

  generateKeys(encoding?: unknown, format?: unknown) {
    this.#pair = this.#public = op<Asymmetric>("crypto.keyGenerate", this.#curve);
    return this.getPublicKey(encoding, format);
  }

  computeSecret(key: unknown, inputEncoding?: unknown, outputEncoding?: unknown) {
    const bytes = toBytes(key, "key", inputEncoding);
    const ours = this.#pair;
    if (!ours || !this.#public || !op<boolean>("crypto.equal", pointOf(ours), pointOf(this.#public))) {
      throw failure("ERR_CRYPTO_INVALID_KEYPAIR", "Invalid key pair", RangeError);
    }
    const theirs = readPoint(this.#curve, bytes, () =>
      failure("ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY", "Public key is not valid for specified curve"),
    );
    return toOutput(op("crypto.agree", ours, theirs), outputEncoding);
  }

  getPublicKey(encoding?: unknown, format?: unknown) {
    if (!this.#public) throw failed("Failed to get ECDH public key");
    return writePoint(this.#public, encoding, format);
  }

  getPrivateKey(encoding?: unknown) {
    const scalar = this.#pair?.[2][0];
    if (!scalar) throw failed("Failed to get ECDH private key");
    return toOutput(scalar.slice(scalar.findIndex(Boolean)), encoding);
  }

  setPrivateKey(key: unknown, encoding?: unknown): this {
    this.#pair = this.#public = checkedOr([this.#curve, [], [toBytes(key, "key", encoding)]], () =>
      failure("ERR_CRYPTO_INVALID_KEYTYPE", "Private key is not valid for specified curve.", RangeError),
    );
    return this;
  }

  setPublicKey(key: unknown, encoding?: unknown): this {
    this.#public = readPoint(this.#curve, toBytes(key, "key", encoding), notAPoint);
    return this;
  }
}

export function diffieHellman(options: unknown, callback?: unknown) {
  validateObject(options, "options");
  const read = (name: string) => {
    const key = (options as Options)[name];
    if (!key) throw errors().invalidArgValue(`options.${name}`, key);
    return asymmetricOf(key, name === "privateKey");
  };
  const [ours, theirs] = [read("privateKey"), read("publicKey")];
  const [first, second] = [familyOf(ours), familyOf(theirs)];
  if (first !== second || (first !== "ec" && first !== "x25519")) {
    const message = `Incompatible key types for Diffie-Hellman: ${first} and ${second}`;
    throw failure("ERR_CRYPTO_INCOMPATIBLE_KEY", message);
  }
  const work = () => adopt(op("crypto.agree", ours, theirs));
  return callback === undefined ? work() : callBack(callback, () => [work()]);
}
