/** Made by scripts/lib/inspect-plugin.mjs. */
declare module "node-inspect-extracted/factory" {
  export interface Inspect {
    (value: unknown, options?: object): string;
    readonly custom: symbol;
    colors: Record<string, [open: number, close: number] | undefined>;
  }

  export function createInspect(parts: Record<"binding" | "types" | "helpers" | "primordials", object>): {
    inspect: Inspect;
    format(...args: unknown[]): string;
    formatWithOptions(options: object, ...args: unknown[]): string;
    getStringWidth(text: string): number;
    stripVTControlCharacters(text: string): string;
  };
}
