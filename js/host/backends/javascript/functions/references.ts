// Follows the references inside one JSON Schema. Any other leads nowhere.

export type Keywords = { readonly [keyword: string]: unknown };

const hasKeys = (value: unknown): value is Keywords => typeof value === "object" && value !== null;

/** Each object and array in `root`, once, outermost first. `onRepeat` hears of one that is in two places. */
export function partsOf(root: unknown, onRepeat?: (part: Keywords) => void): Set<Keywords> {
  const parts = new Set(hasKeys(root) ? [root] : []);
  for (const part of parts) {
    for (const child of Object.values(part)) {
      if (!hasKeys(child)) continue;
      if (parts.has(child)) onRepeat?.(child);
      else parts.add(child);
    }
  }
  return parts;
}

export class References {
  /** The parts that can be reached in more than one way, with what to call them. */
  readonly shared = new Map<unknown, string>();
  readonly #root: unknown;
  readonly #byId = new Map<string, unknown>();

  constructor(root: unknown, rootName: string) {
    this.#root = root;
    const parts = partsOf(root, (part) => {
      if (Object.values(part).some(hasKeys)) this.shared.set(part, "Shared");
    });
    for (const part of parts) {
      if (typeof part.$id === "string") this.#byId.set(part.$id.replace(/#$/, ""), part);
      if (typeof part.$anchor === "string") this.#byId.set(`#${part.$anchor}`, part);
    }
    for (const { $ref } of parts) {
      const target = this.resolve($ref);
      if (typeof $ref !== "string" || !hasKeys(target)) continue;
      this.shared.set(target, target === root ? rootName : $ref.slice($ref.lastIndexOf("/") + 1));
    }
  }

  resolve(reference: unknown): unknown {
    if (typeof reference !== "string") return undefined;
    if (this.#byId.has(reference)) return this.#byId.get(reference);
    const [id, pointer = ""] = reference.split("#", 2);
    const [anchor, ...steps] = decoded(pointer).split("/");
    if (anchor) return undefined;
    let target = id ? this.#byId.get(id) : this.#root;
    for (const step of steps) {
      const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
      target = hasKeys(target) && Object.hasOwn(target, key) ? target[key] : undefined;
    }
    return target;
  }
}

function decoded(pointer: string): string {
  try {
    return decodeURIComponent(pointer);
  } catch {
    return pointer;
  }
}
