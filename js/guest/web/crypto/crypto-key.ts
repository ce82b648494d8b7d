import { declareKind } from "../../shared/cloneable.js";
import { type Material, typeOf } from "../../shared/crypto/material.js";
import { defineInterface, INTERNAL, PlatformObject, requireInternal } from "../../shared/interface.js";
import { errors } from "../../shared/validate.js";

export interface KeyAlgorithm {
  name: string;
  hash?: { name: string };
  length?: number;
  modulusLength?: number;
  publicExponent?: Uint8Array;
  namedCurve?: string;
}

export interface KeySlots {
  material: Material;
  algorithm: KeyAlgorithm;
  extractable: boolean;
  usages: string[];
}

/** `undefined` for anything but a CryptoKey. */
export let slotsOf: (value: unknown) => KeySlots | undefined;

function own(key: unknown): KeySlots {
  const slots = slotsOf(key);
  if (!slots) throw errors().invalidThis("CryptoKey");
  return slots;
}

export class CryptoKey extends PlatformObject {
  readonly #slots: KeySlots;
  // The guest gets copies, so that changing them does not change what the key may do.
  #algorithm: KeyAlgorithm | undefined;
  #usages: string[] | undefined;

  static {
    slotsOf = (value) =>
      typeof value === "object" && value !== null && #slots in value ? value.#slots : undefined;
  }

  constructor(permit: unknown, slots: KeySlots) {
    requireInternal(permit);
    super();
    this.#slots = slots;
  }

  get type() {
    return typeOf(own(this).material);
  }

  get extractable() {
    return own(this).extractable;
  }

  get algorithm() {
    const { algorithm } = own(this);
    const { hash, publicExponent } = algorithm;
    this.#algorithm ??= {
      ...algorithm,
      ...(hash && { hash: { ...hash } }),
      ...(publicExponent && { publicExponent: new Uint8Array(publicExponent) }),
    };
    return this.#algorithm;
  }

  get usages() {
    const { usages } = own(this);
    this.#usages ??= [...usages];
    return this.#usages;
  }
}

export const makeCryptoKey = (slots: KeySlots) => new CryptoKey(INTERNAL, slots);

defineInterface(CryptoKey, "CryptoKey", ["type", "extractable", "algorithm", "usages"]);
declareKind({
  name: "CryptoKey",
  unit: "web/crypto/crypto-key",
  is: (value): value is CryptoKey => slotsOf(value) !== undefined,
  clone: own,
  revive: makeCryptoKey,
});
