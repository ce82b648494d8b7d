import { load, op } from "../core/index.js";
import { errors } from "../shared/validate.js";
import type { URL } from "../web/url.js";
import { Module, requireFor } from "./module/commonjs.js";

function createRequire(from: string | URL): (id: string) => unknown {
  let filename = from;
  try {
    if (typeof filename !== "string" || !filename.startsWith("/")) {
      filename = load<typeof import("../shared/file-url.js")>("shared/file-url").fileURLToPath(from);
    }
  } catch {
    const rule = "must be a file URL object, file URL string, or absolute path string";
    throw errors().codedError(
      TypeError,
      "ERR_INVALID_ARG_VALUE",
      `The argument 'filename' ${rule}. Received '${from}'`,
    );
  }
  const module = new Module(filename);
  module.filename = filename;
  module.paths = Module._nodeModulePaths(module.path);
  return requireFor(module);
}

const refusal = (name: string) => (): never => {
  throw errors().notSupported(`module.${name}`);
};

export default Object.assign(Module, {
  Module,
  builtinModules: op<string[]>("module.builtins"),
  globalPaths: [],
  createRequire,
  isBuiltin: (name: unknown) =>
    typeof name === "string" && !!op<string | undefined>("module.builtin", name)?.startsWith("node:"),
  /** Stacks are mapped already, and no map is kept for a guest to read. */
  findSourceMap: () => undefined,
  /** Compiled code is always kept. This is Node's answer when that was asked for before. */
  enableCompileCache: () => ({ status: 2 }),
  register: refusal("register"),
  registerHooks: refusal("registerHooks"),
  runMain: refusal("runMain"),
  syncBuiltinESMExports: refusal("syncBuiltinESMExports"),
  SourceMap: refusal("SourceMap"),
});
