// Keeps what a backend says of its modules in step with their exports.

import type { FoundFunction } from "../../../workspace/runs/types.js";
import { exportsOf } from "../modules.js";
import type { HostModule, HostModuleFactory, WorkerJavaScriptBackendOptions } from "../types.js";
import { CATALOG, catalogModule, following, isTyped } from "./catalog.js";
import { describeModules, exportsNote, type ModulesDescription, type Note } from "./description.js";
import { currentExports, hasChangingExports } from "./signature.js";

type Modules = NonNullable<WorkerJavaScriptBackendOptions["modules"]>;
type Built = readonly (readonly [key: string, module: HostModule])[];

export class Listing {
  readonly #given: [string, Modules[string]][];
  readonly #maxBytes: number;
  readonly #objects = new Map<string, () => HostModule>();
  /** What the factories last gave, for those that cannot tell beforehand. */
  #built = new Map<string, () => HostModule>();
  readonly #catalog = following(() =>
    this.#exports((key, factory) => this.#toldBy(factory) ?? this.#built.get(key)?.()),
  );
  #isAskingFactory = false;
  #described: { catalog: object; notes: string; description: ModulesDescription } | undefined;

  constructor(modules: Modules, maxBytes: number) {
    this.#given = Object.entries(modules);
    this.#maxBytes = maxBytes;
    for (const [key, module] of this.#given) {
      if (typeof module === "object") this.#objects.set(key, readerOf(module));
    }
  }

  describe(): ModulesDescription {
    const catalog = this.#catalog();
    const texts = this.#given.map(([, module]) =>
      typeof module === "function" && typeof module.description === "string" ? module.description : undefined,
    );
    const notes = JSON.stringify(texts);
    if (this.#described?.catalog === catalog && this.#described.notes === notes)
      return this.#described.description;
    const all = this.#given.map(([key, module], index): Note => {
      if (typeof module === "string") return [key, "a bundled library."];
      const exports = catalog.exports.get(key) ?? {};
      const isPlain = typeof module === "object" && !isTyped(exports);
      return [key, isPlain ? exportsNote(Object.keys(exports)) : texts[index]];
    });
    const description = describeModules(catalog, all, this.#maxBytes);
    this.#described = { catalog, notes, description };
    return description;
  }

  declarations(): string {
    return this.#catalog().declarations();
  }

  readonly search = (query: string): FoundFunction[] => {
    const catalog = this.#catalog();
    return catalog
      .search(query)
      .map(({ module, name }) => ({ module, name, declaration: catalog.describe(module, name) }));
  };

  /** Takes what the factories gave for a connection. Gives its `ws:catalog`, if it has or may gain typed functions. */
  connect(built: Built): Built {
    for (const [key, module] of built) exportsOf(key, module);
    const readers = new Map(built.map(([key, module]) => [key, readerOf(module)]));
    this.#built = readers;
    const catalog =
      built.length === 0 ? this.#catalog : following(() => this.#exports((key) => readers.get(key)?.()));
    const mayChange = [...this.#given, ...built].some(
      ([, module]) => typeof module === "object" && hasChangingExports(module),
    );
    const isOffered = catalog().isOffered || (mayChange && !catalog().exports.has(CATALOG));
    return isOffered ? [[CATALOG, catalogModule(catalog)]] : [];
  }

  #exports(ofFactory: (key: string, factory: HostModuleFactory) => HostModule | undefined) {
    const exports = new Map<string, HostModule | undefined>();
    for (const [key, module] of this.#given) {
      if (typeof module === "function") exports.set(key, ofFactory(key, module));
      else if (typeof module === "object") exports.set(key, this.#objects.get(key)?.());
    }
    return exports;
  }

  /** To answer, a factory may build the `exec` tool, which reads the description. Its tools may also not exist yet. */
  #toldBy(factory: HostModuleFactory): HostModule | undefined {
    if (this.#isAskingFactory) return undefined;
    this.#isAskingFactory = true;
    try {
      return currentExports(factory);
    } catch {
      return undefined;
    } finally {
      this.#isAskingFactory = false;
    }
  }
}

/** Only a module that says that it changes is read again. Any other stays as it was when it was checked. */
function readerOf(module: HostModule): () => HostModule {
  if (hasChangingExports(module)) return () => currentExports(module) ?? module;
  const checked = { ...module };
  return () => checked;
}
