// The host functions of a backend at one moment, and the module through which guests search them.

import { startWithin } from "../../../base/bytes.js";
import { checkInteger, describeValue, invalid } from "../../../base/validate.js";
import { checkArgumentCount, nonEmptyString, readOptions } from "../module-arguments.js";
import type { HostModule } from "../types.js";
import { declarationOf, declarationsIn, declareModule } from "./declaration.js";
import { type Searchable, SearchIndex } from "./search.js";
import { signatureOf } from "./signature.js";

export const CATALOG = "ws:catalog";

const CATALOG_DECLARATIONS = [
  "/** Finds functions by the words of their names, descriptions and fields, best first. */",
  "export function search(query: string, options?: { limit?: number }): Promise<{ module: string; name: string; summary: string }[]>;",
  "/** Gives a function's declaration. */",
  "export function describe(module: string, name: string): Promise<string>;",
];

const DEFAULT_LIMIT = 10;
const SUMMARY_BYTES = 200;

interface Entry extends Searchable {
  declaration?: string;
}

/** The exports of each host module. A factory that has not been called, and cannot tell, has none. */
export type Exports = ReadonlyMap<string, HostModule | undefined>;

export const isTyped = (module: HostModule | undefined) => Object.values(module ?? {}).some(signatureOf);

export class Catalog {
  readonly exports: Exports;
  /** Whether guests get our `ws:catalog`. One of the application's own comes first. */
  readonly isOffered: boolean;
  readonly #entries = new Map<string, Map<string, Entry>>();
  #index: SearchIndex<Entry> | undefined;

  constructor(modules: Exports) {
    this.exports = modules;
    this.isOffered = !modules.has(CATALOG) && [...modules.values()].some(isTyped);
    for (const [module, functions = {}] of modules) {
      const entries = Object.entries(functions).map(
        ([name, fn]) => [name, { module, name, signature: signatureOf(fn) }] as const,
      );
      this.#entries.set(module, new Map(entries));
    }
  }

  declarations(): string {
    const modules = [...this.exports].map(([key, module]) =>
      module ? declareModule(key, [...declarationsIn(module)]) : `declare module "${key}";`,
    );
    if (this.isOffered) modules.push(declareModule(CATALOG, CATALOG_DECLARATIONS));
    return modules.map((module) => `${module}\n`).join("\n");
  }

  search(query: string, limit = DEFAULT_LIMIT): Searchable[] {
    this.#index ??= new SearchIndex([...this.#entries.values()].flatMap((entries) => [...entries.values()]));
    return this.#index.search(query, limit);
  }

  describe(module: string, name: string): string {
    const entry = this.#entries.get(module)?.get(name);
    if (!entry) {
      const nearest = this.search(name, 3).map((found) => `${found.name} of ${found.module}`);
      const advice = nearest.length > 0 ? ` Did you mean ${nearest.join(", or ")}?` : "";
      throw new TypeError(
        `There is no function ${describeValue(name)} in ${describeValue(module)}.${advice}`,
      );
    }
    entry.declaration ??= declarationOf(name, entry.signature);
    return entry.declaration;
  }
}

/** Gives the same catalog until what `read` gives changes. */
export function following(read: () => Exports): () => Catalog {
  let catalog: Catalog | undefined;
  return () => {
    const modules = read();
    if (catalog && [...modules].every(([key, module]) => catalog?.exports.get(key) === module))
      return catalog;
    catalog = new Catalog(modules);
    return catalog;
  };
}

export function catalogModule(current: () => Catalog): HostModule {
  return {
    search(args) {
      checkArgumentCount("search", args, 2);
      const [query, options] = args;
      if (typeof query !== "string") throw invalid("query", "a string", query);
      const { limit } = readOptions("search", options, ["limit"]);
      checkInteger("limit", limit, 0);
      return current()
        .search(query, limit as number | undefined)
        .map(({ module, name, signature }) => ({ module, name, summary: summaryOf(signature?.description) }));
    },
    describe(args) {
      checkArgumentCount("describe", args, 2);
      return current().describe(nonEmptyString("module", args[0]), nonEmptyString("name", args[1]));
    },
  };
}

function summaryOf(description = ""): string {
  const [paragraph = ""] = description
    .slice(0, 4 * SUMMARY_BYTES)
    .trim()
    .split(/\n\s*\n/, 1);
  return shortened(paragraph.replace(/\s+/g, " "), SUMMARY_BYTES);
}

/** `text` within `maxBytes`, cut after a sentence if one ends there. */
export function shortened(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const start = startWithin(text, maxBytes - "...".length);
  return start.slice(0, start.lastIndexOf(". ") + 1) || `${start}...`;
}
