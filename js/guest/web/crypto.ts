// The `crypto` global. The algorithms of `subtle` are loaded by its first call.

import { define, load } from "../core/index.js";
import { bytesOf, typedArrayName } from "../shared/bytes.js";
import { fillRandom, randomUuid } from "../shared/crypto/entropy.js";
import { defineInterface, INTERNAL, PlatformObject, requireInternal } from "../shared/interface.js";
import { domException, errors } from "../shared/validate.js";

const MAX_RANDOM_BYTES = 65536;

type Methods = typeof import("./crypto/methods.js");

/** Each method, with the number of arguments that it requires. */
const METHODS: Record<keyof Methods, number> = {
  encrypt: 3,
  decrypt: 3,
  sign: 3,
  verify: 4,
  digest: 2,
  generateKey: 3,
  deriveKey: 5,
  deriveBits: 2,
  importKey: 5,
  exportKey: 2,
  wrapKey: 4,
  unwrapKey: 7,
  getPublicKey: 2,
};

function requireCount(method: string, given: number, required: number): void {
  if (given >= required) return;
  const message = `Failed to execute '${method}': ${required} argument${required > 1 ? "s" : ""} required, but only ${given} present.`;
  throw errors().codedError(TypeError, "ERR_MISSING_ARGS", message);
}

export class SubtleCrypto extends PlatformObject {
  constructor(permit: unknown = undefined) {
    requireInternal(permit);
    super();
  }
}

for (const name of Object.keys(METHODS) as (keyof Methods)[]) {
  const named = {
    async [name](this: unknown, ...args: unknown[]) {
      if (this !== subtle) throw errors().invalidThis("SubtleCrypto");
      requireCount(name, args.length, METHODS[name]);
      const method: (...args: unknown[]) => unknown = load<Methods>("web/crypto/methods")[name];
      return method(...args);
    },
  };
  define(
    SubtleCrypto.prototype,
    name,
    Object.defineProperty(named[name], "length", { value: METHODS[name] }),
  );
}

function requireCrypto(receiver: unknown): void {
  if (receiver !== crypto) throw errors().invalidThis("Crypto");
}

export class Crypto extends PlatformObject {
  constructor(permit: unknown = undefined) {
    requireInternal(permit);
    super();
  }

  get subtle(): SubtleCrypto {
    requireCrypto(this);
    return subtle;
  }

  getRandomValues(...args: [array: unknown]): unknown {
    requireCrypto(this);
    requireCount("getRandomValues", args.length, 1);
    if (typedArrayName(args[0])?.startsWith("Float") !== false) {
      throw domException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
    }
    const bytes = bytesOf(args[0]) as Uint8Array;
    if (bytes.length > MAX_RANDOM_BYTES) {
      throw domException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
    }
    fillRandom(bytes);
    return args[0];
  }

  randomUUID(): string {
    requireCrypto(this);
    return randomUuid();
  }
}

defineInterface(SubtleCrypto, "SubtleCrypto");
defineInterface(Crypto, "Crypto");

const subtle = new SubtleCrypto(INTERNAL);
export const crypto = new Crypto(INTERNAL);
