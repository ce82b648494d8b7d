import { existsSync } from "node:fs";
import { join } from "node:path";

const PLATFORM = `${process.platform}-${process.arch}`;

let loaded: unknown;

/**
 * The native addon, loaded on first use. Each caller names the part of it that it needs.
 * Its objects belong to Node's main realm, so none of them may be handed to the application.
 */
export function addon<Exports>(): Exports {
  loaded ??= load();
  return loaded as Exports;
}

/** A binary works with one V8 only, which the ABI number identifies. */
export function addonPath(): string {
  return join(__dirname, "../../prebuilds", PLATFORM, `workcell.abi${process.versions.modules}.node`);
}

function load(): unknown {
  if (!existsSync(addonPath())) {
    throw new Error(
      `workcell has no binary for Node ${process.versions.node} on ${PLATFORM}. ` +
        "Build one with `npm run build` in a clone of its repository.",
    );
  }
  const exports: { startLogging(filter: string): void } = require(addonPath());
  if (process.env.WORKCELL_LOG) exports.startLogging(process.env.WORKCELL_LOG);
  return exports;
}
