// zod is an optional peer, so it is loaded in one place, which can say that it is absent or too old.

import type * as Zod from "zod";
import { codedError, codeOf } from "../base/errors.js";

const INSTALL_ZOD = "Run `npm install zod@4`.";

function loadZod(): typeof Zod.z {
  let loaded: Partial<typeof Zod>;
  try {
    // The name is a literal so that bundlers follow it.
    loaded = require("zod");
  } catch (cause) {
    if (codeOf(cause) !== "MODULE_NOT_FOUND") throw cause;
    const message = `workcell's tools need the package "zod", which is not installed. ${INSTALL_ZOD}`;
    throw Object.assign(codedError("ERR_MISSING_PEER", message), { cause });
  }
  if (typeof loaded.z?.toJSONSchema === "function") return loaded.z;
  const message = `workcell's tools need version 4 of the package "zod", but an older one is installed.`;
  throw codedError("ERR_MISSING_PEER", `${message} ${INSTALL_ZOD}`);
}

/** zod's values. For its types, use `import type { ZodType } from "zod"`. */
export const z: typeof Zod.z = loadZod();
