import { existsSync } from "node:fs";
import { join } from "node:path";

let loaded: unknown;

/**
 * The native addon, loaded on first use. Each caller names the part of it that it needs.
 * Its objects belong to Node's main realm, so none of them may be handed to the application.
 */
export function addon<Exports>(): Exports {
  loaded ??= load();
  return loaded as Exports;
}

function load(): unknown {
  // A binary works with one V8 only, which the ABI number identifies.
  const platform = `${process.platform}-${process.arch}`;
  const binary = join(__dirname, "../../prebuilds", platform, `workcell.abi${process.versions.modules}.node`);
  if (!existsSync(binary)) {
    throw new Error(
      `workcell has no binary for Node ${process.versions.node} on ${platform}. ` +
        "Build one with `npm run build` in a clone of its repository.",
    );
  }
  return require(binary);
}
