// node-inspect-extracted guesses at what only V8 knows, in parts of a bundle that it gives no way to replace.
// This turns the bundle into a function that takes those parts. See js/guest/shared/inspect-library.ts.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fail } from "./commands.mjs";

/** The bundle's numbers for its parts, which is why package.json pins its version. */
const PARTS = { binding: 763, types: 567, helpers: 641 };
const EMPTY_CACHE = "e={};function r(n){var o=e[n]";
const PRIMORDIALS = "f=r(951),y=f.internalBinding";

export const inspectPlugin = {
  name: "inspect",
  setup(bundler) {
    bundler.onResolve({ filter: /^node-inspect-extracted\/factory$/ }, () => ({
      path: createRequire(import.meta.url).resolve("node-inspect-extracted"),
    }));
    bundler.onLoad({ filter: /node-inspect-extracted.dist.inspect\.js$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const landmarks = [EMPTY_CACHE, PRIMORDIALS, ...Object.values(PARTS).map((id) => `,${id}:`)];
      if (!landmarks.every((text) => source.includes(text))) fail(`${path} is not laid out as expected.`);
      const cache = Object.entries(PARTS).map(([name, id]) => `${id}:{exports:$parts.${name}}`);
      const body = source
        .replace(PRIMORDIALS, () =>
          PRIMORDIALS.replace("r(951)", () => "Object.assign(r(951),$parts.primordials)"),
        )
        .replace(EMPTY_CACHE, () => EMPTY_CACHE.replace("{}", () => `{${cache}}`));
      return {
        contents: `export function createInspect($parts) {
          const exports = {}, module = { exports };
          ${body}
          return module.exports;
        }`,
      };
    });
  },
};
