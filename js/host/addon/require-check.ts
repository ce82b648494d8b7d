// Imported first, for its effect. In an ES module bundle, esbuild's own error would name neither us nor a remedy.

import { codedError } from "../errors.js";

try {
  require("node:path");
} catch (cause) {
  const message =
    "workcell was bundled into an ES module, which has no `require`. Leave it out of the bundle: " +
    'add `external: ["workcell"]` to esbuild\'s options.';
  throw Object.assign(codedError("ERR_BUNDLED", message), { cause });
}
