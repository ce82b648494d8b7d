import type { Signature } from "./signature.js";

/** One function in TypeScript, with the named types that it needs. */
export function declarationOf(name: string, _signature: Signature | undefined): string {
  return `export function ${name}(input: unknown): Promise<unknown>;`;
}
