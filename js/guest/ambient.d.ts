/** What V8 adds to the language. */
interface ErrorConstructor {
  captureStackTrace(target: object, above?: unknown): void;
}

/** As its patch leaves it. */
declare module "node-inspect-extracted" {
  export interface Inspect {
    (value: unknown, options?: object): string;
    readonly custom: symbol;
    colors: Record<string, [open: number, close: number] | undefined>;
  }

  export default function createInspect(
    parts: Record<"binding" | "types" | "helpers" | "primordials", object>,
  ): {
    inspect: Inspect;
    format(...args: unknown[]): string;
    formatWithOptions(options: object, ...args: unknown[]): string;
    getStringWidth(text: string): number;
    stripVTControlCharacters(text: string): string;
  };
}

declare module "readable-stream/lib/stream.js" {
  const library: unknown;
  export default library;
}

/** As its patch leaves it. */
declare module "unenv/node/url" {
  export class UrlMethods {}
}
