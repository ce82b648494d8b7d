// Cipheriv and Decipheriv.

import { load } from "../../core/index.js";
import { type Codec, requireCodec, utf8 } from "../../shared/codecs.js";
import {
  BlockMode,
  CounterMode,
  findCipher,
  GaloisMode,
  GCM_TAG_BYTES,
  getCiphers,
  type Mode,
  requireCipher,
} from "../../shared/crypto/aes.js";
import { failure, type Options, toBytes, toChunk, wrongState } from "../../shared/crypto/arguments.js";
import { errors, validateInt32, validateObject, validateString } from "../../shared/validate.js";
import { adopt } from "../buffer.js";
import type { StringDecoder } from "../string_decoder.js";
import { secretOf } from "./key-object.js";
import { type Done, LazyTransform } from "./lazy-transform.js";

const MAX_GCM_IV_BYTES = 128;

function badTagLength(length: number): Error {
  return failure("ERR_CRYPTO_INVALID_AUTH_TAG", `Invalid authentication tag length: ${length}`, TypeError);
}

function openMode(encrypts: boolean, name?: unknown, key?: unknown, iv?: unknown, options?: unknown): Mode {
  validateString(name, "cipher");
  const { encoding, authTagLength } = (options ?? {}) as Options;
  const secret = secretOf(key, "key", encoding);
  const vector = iv === null ? new Uint8Array(0) : toBytes(iv, "iv");
  const tagBytes = (authTagLength ?? undefined) as number | undefined;
  if (tagBytes !== undefined && tagBytes >>> 0 !== tagBytes) {
    throw errors().invalidArgValue("options.authTagLength", tagBytes);
  }
  const { mode, keyLength, ivLength = 0 } = requireCipher(name);
  if (mode === "gcm" ? vector.length === 0 || vector.length > MAX_GCM_IV_BYTES : vector.length !== ivLength) {
    throw failure("ERR_CRYPTO_INVALID_IV", "Invalid initialization vector", TypeError);
  }
  if (secret.length !== keyLength)
    throw failure("ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length", RangeError);
  if (mode === "ctr") return new CounterMode(secret, vector);
  if (mode !== "gcm") return new BlockMode(secret, mode === "cbc" ? vector : undefined, encrypts);
  if (tagBytes !== undefined && !GCM_TAG_BYTES.includes(tagBytes)) throw badTagLength(tagBytes);
  return new GaloisMode(secret, vector, encrypts, tagBytes);
}

/** The GCM state of a cipher that is, or is not yet, final. */
let galoisOf: (cipher: Cipher, isFinal: boolean) => GaloisMode | undefined;

class Cipher extends LazyTransform {
  readonly #mode: Mode;
  #isFinal = false;
  #text: { codec: Codec; decoder: StringDecoder } | undefined;

  static {
    galoisOf = (cipher, isFinal) =>
      cipher.#mode instanceof GaloisMode && cipher.#isFinal === isFinal ? cipher.#mode : undefined;
  }

  constructor(mode: Mode, options: unknown) {
    super(options);
    this.#mode = mode;
  }

  update(data: unknown, inputEncoding?: unknown, outputEncoding?: unknown) {
    const chunk = toChunk(data, inputEncoding);
    if (this.#isFinal) throw new Error("Trying to add data in unsupported state");
    const decoder = this.#decoderFor(outputEncoding);
    const output = adopt(this.#mode.update(typeof chunk === "string" ? utf8.encode(chunk) : chunk));
    return decoder ? decoder.write(output) : output;
  }

  final(outputEncoding?: unknown) {
    if (this.#isFinal) throw failure("ERR_CRYPTO_INVALID_STATE", "Invalid state");
    this.#isFinal = true;
    const output = adopt(this.#mode.final());
    return this.#decoderFor(outputEncoding)?.end(output) ?? output;
  }

  setAutoPadding(isPadded?: unknown): this {
    if (this.#isFinal) throw wrongState("setAutoPadding");
    if (this.#mode instanceof BlockMode) this.#mode.isPadded = Boolean(isPadded);
    return this;
  }

  setAAD(data: unknown, options?: Options): this {
    const bytes = toBytes(data, "aadbuf", options?.encoding);
    const mode = galoisOf(this, false);
    if (!mode || mode.hasText) throw wrongState("setAAD");
    mode.associate(bytes);
    return this;
  }

  _transform(chunk: unknown, encoding: unknown, done: Done): void {
    this.push(this.update(chunk, encoding));
    done();
  }

  _flush(done: Done): void {
    try {
      this.push(this.final());
    } catch (error) {
      done(error);
      return;
    }
    done();
  }

  /** One decoder serves every call, since a character or a base64 group may span two of them. */
  #decoderFor(encoding: unknown): StringDecoder | undefined {
    if (!encoding || encoding === "buffer") return undefined;
    const codec = requireCodec(encoding);
    const { StringDecoder } = load<typeof import("../string_decoder.js")>("node/string_decoder");
    this.#text ??= { codec, decoder: new StringDecoder(codec.name) };
    if (this.#text.codec !== codec) throw failure("ERR_INTERNAL_ASSERTION", "Cannot change encoding");
    return this.#text.decoder;
  }
}

export class Cipheriv extends Cipher {
  constructor(...args: unknown[]) {
    super(openMode(true, ...args), args[3]);
  }

  getAuthTag() {
    const tag = galoisOf(this, true)?.tag;
    if (!tag) throw wrongState("getAuthTag");
    return adopt(new Uint8Array(tag));
  }
}

export class Decipheriv extends Cipher {
  constructor(...args: unknown[]) {
    super(openMode(false, ...args), args[3]);
  }

  setAuthTag(tag: unknown, encoding?: unknown): this {
    const bytes = toBytes(tag, "buffer", encoding);
    const mode = galoisOf(this, false);
    if (!mode || mode.tag) throw wrongState("setAuthTag");
    const lengths = mode.tagBytes === undefined ? GCM_TAG_BYTES : [mode.tagBytes];
    if (!lengths.includes(bytes.length)) throw badTagLength(bytes.length);
    mode.tag = new Uint8Array(bytes);
    return this;
  }
}

export function getCipherInfo(nameOrNid: unknown, options: unknown = {}) {
  if (typeof nameOrNid === "number") validateInt32(nameOrNid, "nameOrNid");
  else if (typeof nameOrNid !== "string")
    throw errors().invalidArgType("nameOrNid", ["string", "number"], nameOrNid);
  validateObject(options, "options");
  const info =
    typeof nameOrNid === "string"
      ? findCipher(nameOrNid)
      : getCiphers()
          .map(findCipher)
          .find((each) => each?.nid === nameOrNid);
  if (!info) return undefined;
  const { keyLength = info.keyLength, ivLength = info.ivLength ?? 0 } = options as Options;
  validateInt32(keyLength, "options.keyLength");
  validateInt32(ivLength, "options.ivLength");
  if (keyLength !== info.keyLength) return undefined;
  if (info.mode === "gcm") return { ...info, ivLength };
  return ivLength === (info.ivLength ?? 0) ? info : undefined;
}
