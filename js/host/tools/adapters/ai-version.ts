// `ai` is never loaded: version 7 is ESM only, which Jest cannot `require`. Its manifest says enough.

import { codedError, codeOf } from "../../base/errors.js";

function installedMajor(): number {
  try {
    // The name is a literal so that bundlers follow it, which they would not do for `require.resolve`.
    return Number.parseInt(require("ai/package.json").version, 10);
  } catch (cause) {
    if (codeOf(cause) !== "MODULE_NOT_FOUND") throw cause;
    const message = `workcell's AI SDK tools need the package "ai", which is not installed. Run \`npm install ai zod\`.`;
    throw Object.assign(codedError("ERR_MISSING_PEER", message), { cause });
  }
}

const INSTALLED_MAJOR = installedMajor();

/**
 * Whether a tool that was given `callOptions` answers to version 6. The manifest alone can mislead: a
 * linked workcell finds its own copy of `ai`, not the application's.
 */
export function isVersion6(callOptions?: object): boolean {
  return INSTALLED_MAJOR < 7 || (callOptions !== undefined && "experimental_context" in callOptions);
}
