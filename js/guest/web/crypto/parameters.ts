// Reads the arguments of `subtle`, as Web IDL would.

import { bytesOf } from "../../shared/bytes.js";
import { failure, type Options } from "../../shared/crypto/arguments.js";
import { errors } from "../../shared/validate.js";
import { DOMException } from "../dom-exception.js";
import { type KeySlots, slotsOf } from "./crypto-key.js";

/** The WebCrypto name of each hash, with its block size in bits. */
export const HASH_BLOCK_BITS = new Map([
  ["SHA-1", 512],
  ["SHA-256", 512],
  ["SHA-384", 1024],
  ["SHA-512", 1024],
  ["SHA3-256", 1088],
  ["SHA3-384", 832],
  ["SHA3-512", 576],
]);

const USAGES = ["encrypt", "decrypt", "sign", "verify", "deriveKey", "deriveBits", "wrapKey", "unwrapKey"];
const FORMATS = ["raw", "raw-secret", "raw-public", "spki", "pkcs8", "jwk"];

type Refusal = "Data" | "InvalidAccess" | "NotSupported" | "Operation" | "Syntax";

export function refuse(kind: Refusal, message: string, cause?: unknown): never {
  const name = `${kind}Error`;
  throw new DOMException(message, cause === undefined ? name : { name, cause });
}

/** Turns a failure of `work` into the DOMException that WebCrypto has for it. */
export function attempt<Result>(kind: Refusal, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (error instanceof DOMException) throw error;
    const summary = kind === "Data" ? "Invalid keyData" : "The operation failed";
    return refuse(kind, `${summary}: ${(error as Error).message}`, error);
  }
}

export function wrongType(what: string, expected: string): never {
  throw failure("ERR_INVALID_ARG_TYPE", `${what} is not ${expected}.`, TypeError);
}

export function readBytes(value: unknown, what: string): Uint8Array {
  return bytesOf(value) ?? wrongType(what, "an instance of ArrayBuffer, Buffer, TypedArray, or DataView");
}

export function readKey(value: unknown): KeySlots {
  return slotsOf(value) ?? wrongType("The key", "of type CryptoKey");
}

function readChoice(value: unknown, choices: string[], type: string): string {
  const text = `${value}`;
  if (choices.includes(text)) return text;
  throw failure("ERR_INVALID_ARG_VALUE", `'${text}' is not a valid enum value of type ${type}.`, TypeError);
}

export const readFormat = (value: unknown) => readChoice(value, FORMATS, "KeyFormat");

export function readUsages(value: unknown): string[] {
  if (typeof value !== "object" || value === null || !(Symbol.iterator in value)) {
    wrongType("The list of usages", "a sequence");
  }
  return [
    ...new Set(Array.from(value as Iterable<unknown>, (usage) => readChoice(usage, USAGES, "KeyUsage"))),
  ];
}

/** An algorithm identifier: a name, or a dictionary that holds one. */
export class Parameters {
  readonly name: string;
  readonly #members: Options;

  /** `names` are the algorithms that can do what is asked. */
  constructor(identifier: unknown, names: Iterable<string>) {
    const isObject = typeof identifier === "object" && identifier !== null;
    this.#members = isObject ? (identifier as Options) : { name: `${identifier}` };
    const wanted = `${this.required("name")}`.toUpperCase();
    this.name =
      [...names].find((name) => name.toUpperCase() === wanted) ??
      refuse("NotSupported", "Unrecognized algorithm name");
  }

  has(member: string): boolean {
    return this.#members[member] !== undefined;
  }

  required(member: string): unknown {
    const value = this.#members[member];
    if (value !== undefined) return value;
    throw failure("ERR_MISSING_OPTION", `Failed to normalize algorithm: '${member}' is required.`, TypeError);
  }

  bytes(member: string): Uint8Array {
    return readBytes(this.required(member), `The algorithm's '${member}'`);
  }

  integer(member: string, max = 2 ** 32 - 1): number {
    const value = Math.trunc(Number(this.required(member)));
    if (!Number.isFinite(value)) wrongType(`The algorithm's '${member}'`, "a finite number");
    if (value >= 0 && value <= max) return value;
    throw errors().codedError(
      TypeError,
      "ERR_OUT_OF_RANGE",
      `The algorithm's '${member}' must be 0 to ${max}.`,
    );
  }

  hash(): { name: string } {
    return { name: new Parameters(this.required("hash"), HASH_BLOCK_BITS.keys()).name };
  }
}
