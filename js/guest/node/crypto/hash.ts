// Hash, Hmac and hash().

import { findCodec } from "../../shared/codecs.js";
import { failure, type Options, toChunk, toOutput } from "../../shared/crypto/arguments.js";
import { Digest, findHash, HASH_SIZES } from "../../shared/crypto/digest.js";
import { errors, validateString, validateUint32 } from "../../shared/validate.js";
import { adopt } from "../buffer.js";
import { secretOf } from "./key-object.js";
import { type Done, LazyTransform } from "./lazy-transform.js";

const finalized = () => failure("ERR_CRYPTO_HASH_FINALIZED", "Digest already called");

/** For everything but a plain hash, where the output must have a fixed length. */
export function requireHash(name: string): string {
  const hash = findHash(name);
  if (hash && !hash.startsWith("shake")) return hash;
  throw failure("ERR_CRYPTO_INVALID_DIGEST", `Invalid digest: ${name}`, TypeError);
}

function outputLengthOf(hash: string, options: unknown): number | undefined {
  const length = (options as Options | undefined)?.outputLength;
  if (length === undefined) return undefined;
  validateUint32(length, "options.outputLength");
  if (hash.startsWith("shake") || length === HASH_SIZES.get(hash)) return length;
  throw failure(
    "ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH",
    `The output of ${hash} cannot have ${length} bytes`,
  );
}

/** Unlike the rest of the module, `digest` takes an unknown encoding to mean a Buffer. */
function present(bytes: Uint8Array, encoding: unknown) {
  return toOutput(bytes, encoding !== undefined && findCodec(encoding) ? encoding : undefined);
}

export class Hash extends LazyTransform {
  readonly #digest: Digest;
  readonly #length: number | undefined;
  #isFinal = false;
  /** What the stream gave, which `digest` may give once more. */
  #streamed: Uint8Array | undefined;

  constructor(algorithm: unknown, options?: unknown) {
    super(options);
    if (typeof algorithm === "object" && algorithm !== null && #digest in algorithm) {
      this.#digest = algorithm.#digest.copy();
    } else {
      validateString(algorithm, "algorithm");
      const hash = findHash(algorithm);
      if (!hash) throw new Error("Digest method not supported");
      this.#digest = new Digest(hash);
    }
    this.#length = outputLengthOf(this.#digest.hash, options);
  }

  copy(options?: unknown): Hash {
    if (this.#isFinal) throw finalized();
    return new Hash(this, options);
  }

  update(data: unknown, encoding?: unknown): this {
    if (this.#isFinal) throw finalized();
    this.#digest.update(toChunk(data, encoding));
    return this;
  }

  digest(encoding?: unknown) {
    if (this.#isFinal) throw finalized();
    this.#isFinal = true;
    return present(this.#streamed ?? this.#digest.finish(this.#length), encoding);
  }

  _transform(chunk: unknown, encoding: unknown, done: Done): void {
    this.update(chunk, encoding);
    done();
  }

  _flush(done: Done): void {
    if (!this.#isFinal) {
      this.#streamed = this.#digest.finish(this.#length);
      this.push(adopt(new Uint8Array(this.#streamed)));
    }
    done();
  }
}

export class Hmac extends LazyTransform {
  #digest: Digest | undefined;

  constructor(algorithm: unknown, key: unknown, options?: unknown) {
    super(options);
    validateString(algorithm, "hmac");
    const secret = secretOf(key, "key", (options as Options | undefined)?.encoding);
    this.#digest = new Digest(requireHash(algorithm), secret);
  }

  update(data: unknown, encoding?: unknown): this {
    if (!this.#digest) throw finalized();
    this.#digest.update(toChunk(data, encoding));
    return this;
  }

  /** Every call after the first gives an empty result. */
  digest(encoding?: unknown) {
    const bytes = this.#digest?.finish() ?? new Uint8Array(0);
    this.#digest = undefined;
    return present(bytes, encoding);
  }

  _transform(chunk: unknown, encoding: unknown, done: Done): void {
    this.update(chunk, encoding);
    done();
  }

  _flush(done: Done): void {
    this.push(this.digest());
    done();
  }
}

export function hash(algorithm: unknown, input: unknown, options: unknown = "hex") {
  validateString(algorithm, "algorithm");
  const chunk = toChunk(input, undefined, "input");
  const isBag = typeof options === "object" && options !== null;
  const encoding = isBag ? ((options as Options).outputEncoding ?? "hex") : options;
  validateString(encoding, "outputEncoding");
  if (encoding !== "buffer" && !findCodec(encoding))
    throw errors().invalidArgValue("outputEncoding", encoding);
  const name = findHash(algorithm);
  if (!name) throw failure("ERR_OSSL_EVP_UNSUPPORTED", `Digest method ${algorithm} is not supported`);
  return present(new Digest(name).update(chunk).finish(outputLengthOf(name, options)), encoding);
}

export function getHashes(): string[] {
  const names = [...HASH_SIZES.keys()];
  const signing = names.filter((name) => !name.startsWith("shake"));
  return [
    ...names,
    ...signing.map((name) => `RSA-${name.toUpperCase().replace("SHA512-", "SHA512/")}`),
  ].sort();
}
