import { codedError, invalidArgValue } from "../../shared/errors.js";
import { validateInteger, validateString } from "../../shared/validate.js";
import { isIPv4, isIPv6 } from "./addresses.js";

/** IPv4 addresses are numbered as their IPv4-mapped forms are, so that a rule matches either. */
const MAPPED = 0xffffn << 32n;

const dottedValue = (text: string) => text.split(".").reduce((sum, octet) => sum * 256n + BigInt(octet), 0n);

function hexOf(groups: string): string {
  const digitsOf = (group: string) =>
    isIPv4(group) ? dottedValue(group).toString(16).padStart(8, "0") : group.padStart(4, "0");
  return groups ? groups.split(":").map(digitsOf).join("") : "";
}

function labelOf(family: unknown): "IPv4" | "IPv6" {
  validateString(family, "family");
  if (!/^ipv[46]$/i.test(family)) throw invalidArgValue("options.family", family);
  return family.endsWith("4") ? "IPv4" : "IPv6";
}

function numberOf(address: unknown, family: string): bigint | undefined {
  validateString(address, "address");
  if (labelOf(family) === "IPv4") return isIPv4(address) ? MAPPED | dottedValue(address) : undefined;
  if (!isIPv6(address)) return undefined;
  const [head = "", tail = ""] = address.replace(/%.*/, "").split("::").map(hexOf);
  return BigInt(`0x${head}${tail.padStart(32 - head.length, "0")}`);
}

function requireNumber(address: unknown, family: string): bigint {
  const number = numberOf(address, family);
  if (number === undefined) throw codedError(Error, "ERR_INVALID_ADDRESS", "Invalid socket address");
  return number;
}

export class BlockList {
  readonly #ranges: { first: bigint; last: bigint; text: string }[] = [];

  static isBlockList(value: unknown): boolean {
    return value instanceof BlockList;
  }

  get rules(): string[] {
    return this.#ranges.map(({ text }) => text).reverse();
  }

  addAddress(address: string, family = "ipv4"): void {
    const first = requireNumber(address, family);
    this.#ranges.push({ first, last: first, text: `Address: ${labelOf(family)} ${address}` });
  }

  addRange(start: string, end: string, family = "ipv4"): void {
    const [first, last] = [requireNumber(start, family), requireNumber(end, family)];
    if (first > last) throw invalidArgValue("start", start, "must come before end");
    this.#ranges.push({ first, last, text: `Range: ${labelOf(family)} ${start}-${end}` });
  }

  addSubnet(network: string, prefix: number, family = "ipv4"): void {
    const number = requireNumber(network, family);
    const bits = labelOf(family) === "IPv4" ? 32 : 128;
    validateInteger(prefix, "prefix", 0, bits);
    const hostMask = (1n << BigInt(bits - prefix)) - 1n;
    const text = `Subnet: ${labelOf(family)} ${network}/${prefix}`;
    this.#ranges.push({ first: number & ~hostMask, last: number | hostMask, text });
  }

  check(address: string, family = "ipv4"): boolean {
    const number = numberOf(address, family);
    return number !== undefined && this.#ranges.some(({ first, last }) => first <= number && number <= last);
  }
}
