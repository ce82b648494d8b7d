// A hash or an HMAC that is under way. Short input waits in the guest's heap and is hashed in one op,
// so an object that is dropped has usually left nothing in Rust.

import { op } from "../../core/index.js";
import { view } from "../bytes.js";

/** Each hash, with the bytes in its output. */
export const HASH_SIZES = new Map([
  ["md5", 16],
  ["ripemd160", 20],
  ["sha1", 20],
  ["sha224", 28],
  ["sha256", 32],
  ["sha384", 48],
  ["sha512", 64],
  ["sha512-224", 28],
  ["sha512-256", 32],
  ["sha3-224", 28],
  ["sha3-256", 32],
  ["sha3-384", 48],
  ["sha3-512", 64],
  ["shake128", 16],
  ["shake256", 32],
]);

const MAX_WAITING_BYTES = 1 << 14;
/** What it costs to keep a chunk, besides its contents. */
const CHUNK_BYTES = 64;
/** An op copies its arguments, so long input goes in pieces. */
const PIECE_BYTES = 1 << 20;

/** The key in `HASH_SIZES` for any of OpenSSL's names, such as "SHA-256" or "RSA-SHA256". */
export function findHash(name: string): string | undefined {
  if (HASH_SIZES.has(name)) return name;
  const plain = name
    .toLowerCase()
    .replace(/^(rsa|ssl3|id-rsassa-pkcs1-v1_5-with)-|withrsa(encryption)?$/g, "")
    .replace(/^sha(2?-)(?=\d)/, "sha")
    .replace(/^shake-/, "shake")
    .replace(/^(rmd160|ripemd(-160)?)$/, "ripemd160")
    .replace(/^sha1-2$/, "sha1")
    .replace("/", "-");
  return HASH_SIZES.has(plain) ? plain : undefined;
}

let abandoned: FinalizationRegistry<number> | undefined;

export class Digest {
  #waiting: (string | Uint8Array)[] = [];
  #waitingBytes = 0;
  #resource: number | undefined;
  readonly #key: Uint8Array | undefined;

  constructor(
    readonly hash: string,
    hmacKey?: Uint8Array,
  ) {
    this.#key = hmacKey && new Uint8Array(hmacKey);
  }

  update(chunk: string | Uint8Array): this {
    this.#waitingBytes += chunk.length + CHUNK_BYTES;
    if (this.#waitingBytes <= MAX_WAITING_BYTES) {
      this.#waiting.push(typeof chunk === "string" ? chunk : new Uint8Array(chunk));
      return this;
    }
    const resource = this.#resource ?? this.#hold(op("crypto.digestOpen", this.hash, this.#key));
    op("crypto.digestUpdate", resource, this.#waiting);
    this.#waiting = [];
    this.#waitingBytes = 0;
    if (typeof chunk === "string") op("crypto.digestUpdate", resource, [chunk]);
    else {
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        op("crypto.digestUpdate", resource, [
          view(chunk, start, Math.min(start + PIECE_BYTES, chunk.length)),
        ]);
      }
    }
    return this;
  }

  copy(): Digest {
    const copy = new Digest(this.hash, this.#key);
    copy.#waiting = this.#waiting.slice();
    copy.#waitingBytes = this.#waitingBytes;
    if (this.#resource !== undefined) copy.#hold(op("crypto.digestCopy", this.#resource));
    return copy;
  }

  /** Call this once. Only SHAKE heeds `length`. */
  finish(length = HASH_SIZES.get(this.hash)): Uint8Array<ArrayBuffer> {
    if (this.#resource === undefined) return op("crypto.digest", this.hash, this.#key, this.#waiting, length);
    op("crypto.digestUpdate", this.#resource, this.#waiting);
    abandoned?.unregister(this);
    return op("crypto.digestFinish", this.#resource, length);
  }

  #hold(resource: number): number {
    abandoned ??= new FinalizationRegistry((id) => op("resource.close", id));
    abandoned.register(this, resource, this);
    this.#resource = resource;
    return resource;
  }
}
