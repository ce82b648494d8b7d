// The modes of AES as streams. Their state is here, in the guest's heap, so dropping one leaks nothing.

import { type OpArgument, op } from "../../core/index.js";
import { concat, view } from "../bytes.js";
import { failure } from "./arguments.js";

export const BLOCK_BYTES = 16;

type Bytes = Uint8Array<ArrayBuffer>;

export interface Mode {
  update(data: Uint8Array): Bytes;
  final(): Bytes;
}

const copyOf = (bytes: Uint8Array, start: number, end: number) => new Uint8Array(view(bytes, start, end));

/** CBC, or ECB if there is no `iv`. */
export class BlockMode implements Mode {
  isPadded = true;
  #rest = new Uint8Array(0);
  #iv: Uint8Array | undefined;
  readonly #key: Uint8Array;
  readonly #encrypts: boolean;

  constructor(key: Uint8Array, iv: Uint8Array | undefined, encrypts: boolean) {
    this.#key = new Uint8Array(key);
    this.#iv = iv && new Uint8Array(iv);
    this.#encrypts = encrypts;
  }

  update(data: Uint8Array): Bytes {
    const input = this.#rest.length === 0 ? data : concat([this.#rest, data]);
    let end = input.length - (input.length % BLOCK_BYTES);
    // The last block may turn out to hold the padding.
    if (!this.#encrypts && this.isPadded && end === input.length) end = Math.max(0, end - BLOCK_BYTES);
    const output = this.#run(view(input, 0, end));
    this.#rest = copyOf(input, end, input.length);
    return output;
  }

  final(): Bytes {
    const rest = this.#rest;
    if (this.isPadded && this.#encrypts) {
      const count = BLOCK_BYTES - rest.length;
      return this.#run(concat([rest, new Uint8Array(count).fill(count)]));
    }
    if (this.isPadded ? rest.length !== BLOCK_BYTES : rest.length % BLOCK_BYTES !== 0) {
      throw failure("ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH", "wrong final block length");
    }
    const block = this.#run(rest);
    if (!this.isPadded) return block;
    const count = block[BLOCK_BYTES - 1] as number;
    const end = BLOCK_BYTES - count;
    if (count === 0 || end < 0 || block.some((byte, index) => index >= end && byte !== count)) {
      throw failure("ERR_OSSL_BAD_DECRYPT", "bad decrypt");
    }
    return copyOf(block, 0, end);
  }

  #run(blocks: Uint8Array): Bytes {
    const { length } = blocks;
    if (length === 0) return new Uint8Array(0);
    const output = op<Bytes>("crypto.aesBlocks", this.#key, this.#iv, this.#encrypts, blocks);
    this.#iv &&= copyOf(this.#encrypts ? output : blocks, length - BLOCK_BYTES, length);
    return output;
  }
}

export class CounterMode implements Mode {
  #position = 0;
  readonly #keyAndCounter: Uint8Array[];

  constructor(key: Uint8Array, counter: Uint8Array) {
    this.#keyAndCounter = [new Uint8Array(key), new Uint8Array(counter)];
  }

  update(data: Uint8Array): Bytes {
    const output = op<Bytes>("crypto.aesCtr", ...this.#keyAndCounter, this.#position, data);
    this.#position += output.length;
    return output;
  }

  final(): Bytes {
    return new Uint8Array(0);
  }
}

export class GaloisMode implements Mode {
  /** In decryption, set this before `final`. In encryption, `final` sets it. */
  tag: Uint8Array | undefined;
  hasText = false;
  #state: OpArgument;
  readonly #encrypts: boolean;

  constructor(
    key: Uint8Array,
    iv: Uint8Array,
    encrypts: boolean,
    readonly tagBytes?: number,
  ) {
    this.#state = op("crypto.gcmStart", key, iv);
    this.#encrypts = encrypts;
  }

  associate(data: Uint8Array): void {
    this.#step("associate", data);
  }

  update(data: Uint8Array): Bytes {
    if (data.length === 0) return new Uint8Array(0);
    this.hasText = true;
    return this.#step(this.#encrypts ? "encrypt" : "decrypt", data);
  }

  final(): Bytes {
    const whole = op<Bytes>("crypto.gcmTag", this.#state);
    if (this.#encrypts) this.tag = copyOf(whole, 0, this.tagBytes ?? BLOCK_BYTES);
    else if (!this.tag || !op<boolean>("crypto.equal", this.tag, view(whole, 0, this.tag.length))) {
      throw new Error("Unsupported state or unable to authenticate data");
    }
    return new Uint8Array(0);
  }

  #step(step: string, data: Uint8Array): Bytes {
    const result = op<[OpArgument, Bytes]>("crypto.gcmUpdate", this.#state, step, data);
    this.#state = result[0];
    return result[1];
  }
}

export const GCM_TAG_BYTES = [4, 8, 12, 13, 14, 15, 16];

export function runWhole(mode: Mode, data: Uint8Array): Bytes {
  const [body, end] = [mode.update(data), mode.final()];
  return end.length === 0 ? body : concat([body, end]);
}

export interface CipherInfo {
  mode: string;
  name: string;
  nid: number;
  blockSize: number;
  ivLength?: number;
  keyLength: number;
}

/** For each mode: its block size, the length of its IV, and OpenSSL's number for each size of key. */
const MODES: Record<string, [number, number, number[]]> = {
  cbc: [16, 16, [419, 423, 427]],
  ctr: [1, 16, [904, 905, 906]],
  ecb: [16, 0, [418, 422, 426]],
  gcm: [1, 12, [895, 898, 901]],
};

export function getCiphers(): string[] {
  const namesOf = (bits: number) => Object.keys(MODES).map((mode) => `aes-${bits}-${mode}`);
  return [128, 192, 256].flatMap((bits) => [...namesOf(bits), `aes${bits}`, `id-aes${bits}-GCM`]).sort();
}

export function findCipher(name: string): CipherInfo | undefined {
  const spelled = name
    .toLowerCase()
    .replace(/^aes(\d+)$/, "aes-$1-cbc")
    .replace(/^id-aes(?=\d+-gcm)/, "aes-");
  const [, bits, mode] = /^aes-(128|192|256)-(cbc|ctr|ecb|gcm)$/.exec(spelled) ?? [];
  if (!mode) return undefined;
  const [blockSize, ivLength, nids] = MODES[mode] as (typeof MODES)[string];
  const keyLength = Number(bits) / 8;
  return {
    mode,
    name: mode === "gcm" ? `id-aes${bits}-gcm` : spelled,
    nid: nids[keyLength / 8 - 2] as number,
    blockSize,
    ...(ivLength > 0 && { ivLength }),
    keyLength,
  };
}

export function requireCipher(name: string): CipherInfo {
  const cipher = findCipher(name);
  if (!cipher) throw failure("ERR_CRYPTO_UNKNOWN_CIPHER", "Unknown cipher");
  return cipher;
}
