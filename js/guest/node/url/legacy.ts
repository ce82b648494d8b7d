// The legacy `Url` class. Few programs use it, so its methods load when one is first called.

import { apply, load } from "../../core/index.js";

export interface Url {
  parse(url: string, parseQueryString?: boolean, slashesDenoteHost?: boolean): this;
  format(): string;
  resolve(relative: string): string;
  resolveObject(relative: string): Url;
}

const FIELDS = "protocol slashes auth host port hostname hash search query pathname path href".split(" ");

export const Url = function Url(this: Record<string, unknown>) {
  for (const field of FIELDS) this[field] = null;
} as unknown as { new (): Url; prototype: Url };

for (const name of ["parse", "format", "resolve", "resolveObject", "parseHost"]) {
  Reflect.set(Url.prototype, name, function (this: Url, ...args: unknown[]) {
    const { methods } = load<typeof import("./legacy-methods.js")>("node/url/legacy-methods");
    return apply(methods[name] as () => unknown, this, args);
  });
}
Object.defineProperty(Url, "name", { value: "Url" });
