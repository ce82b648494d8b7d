// `require`, and the `Module` that it works through. Packages replace its members, so each is looked up when used.

import { apply, builtin, define, intrinsic, type Leaf, link, op, table } from "../../core/index.js";
import { errors } from "../../shared/validate.js";

type Loaded = ["commonjs"] | ["json", unknown] | ["module", Leaf[]];
type Parent = Module | null | undefined;
type Handler = (module: Module, filename: string) => unknown;

export interface Module {
  id: string;
  path: string;
  exports: unknown;
  filename: string | null;
  loaded: boolean;
  children: Module[];
  paths?: string[];
  parent: Parent;
  require(id: string): unknown;
  load(filename: string): void;
  _compile(code: string, filename: string): unknown;
}

const REJECTED = 2;

let main: Module | undefined;
/** What the entry returned at its top level. */
let returned: unknown;

const directoryOf = (path: string) =>
  path.slice(0, path.lastIndexOf("/")) || (path.startsWith("/") ? "/" : ".");
const nameOf = (parent: Parent) => parent?.filename ?? "";

function construct(this: Module, id = "", parent?: Parent): void {
  this.id = id;
  this.path = directoryOf(id);
  this.exports = {};
  this.filename = null;
  this.loaded = false;
  this.children = [];
  define(this, "parent", parent, false);
  parent?.children?.push(this);
}

/** The built-in handler of every extension: the loader tells JSON, CommonJS and ES modules apart. */
function loadFile(module: Module, filename: string): void {
  const loaded = op<Loaded>("module.require", nameOf(module.parent), filename);
  if (loaded[0] === "json") module.exports = loaded[1];
  else if (loaded[0] === "commonjs") runBody(module, filename, intrinsic("takeFunction")(filename));
  else {
    // An ES module has no partial exports for a cycle to find.
    delete Module._cache[filename];
    module.exports = requireModule(filename, loaded[1]);
    Module._cache[filename] = module;
  }
}

function runBody(module: Module, filename: string, body: (...args: never[]) => unknown): unknown {
  const { exports } = module;
  const value = apply(body, exports, [exports, requireFor(module), module, filename, directoryOf(filename)]);
  if (module === main) returned = value;
  return value;
}

function requireModule(name: string, leaves: Leaf[]): unknown {
  const refuse = (code: string, reason: string) =>
    errors().codedError(
      Error,
      code,
      `Cannot require() the ES module ${name}: ${reason}. Use import() instead.`,
    );
  if (link(name, leaves))
    throw refuse("ERR_REQUIRE_ASYNC_MODULE", "it awaits at its top level, or one of its imports does");
  const evaluation = intrinsic("evaluateModule")(name);
  if (!evaluation) throw refuse("ERR_REQUIRE_CYCLE_MODULE", "it is part of a cycle that is being evaluated");
  const [state, reason] = intrinsic("promiseDetails")(evaluation) ?? [];
  if (state === REJECTED) {
    evaluation.catch(() => {});
    throw reason;
  }
  const namespace = intrinsic("moduleNamespace")(name);
  if ("module.exports" in namespace) return namespace["module.exports"];
  return "default" in namespace && !("__esModule" in namespace) ? markedAsModule(namespace) : namespace;
}

/** Code that a compiler turned into CommonJS looks for this mark before it trusts `default`. */
function markedAsModule(namespace: Record<string, unknown>): object {
  const marked = Object.create(null, {
    __esModule: { value: true, enumerable: true },
    [Symbol.toStringTag]: { value: "Module" },
  });
  for (const key of Object.keys(namespace))
    Object.defineProperty(marked, key, { get: () => namespace[key], enumerable: true });
  return marked;
}

/** The longest extension of the file's name that has a handler. */
function handlerFor(filename: string): Handler {
  const name = filename.slice(filename.lastIndexOf("/") + 1);
  for (let dot = name.indexOf(".", 1); dot !== -1; dot = name.indexOf(".", dot + 1)) {
    const handler = Module._extensions[name.slice(dot)];
    if (handler) return handler;
  }
  return Module._extensions[".js"] ?? loadFile;
}

const statics = {
  _cache: table<Module>(),
  _extensions: Object.assign(table<Handler>(), { ".js": loadFile, ".json": loadFile, ".node": loadFile }),

  _nodeModulePaths(directory: string): string[] {
    const paths = [];
    for (let at = directory; at.length > 1; at = directoryOf(at)) {
      if (!at.endsWith("/node_modules")) paths.push(`${at}/node_modules`);
    }
    return [...paths, "/node_modules"];
  },

  _resolveFilename(
    request: string,
    parent: Parent,
    _isMain?: boolean,
    options?: { paths?: string[] },
  ): string {
    const inDirectory = (path: string) => `${path.startsWith("/") ? "" : `${op("run.cwd")}/`}${path}/`;
    const importers = options?.paths?.length ? options.paths.map(inDirectory) : [nameOf(parent)];
    for (let index = 0; ; index++) {
      try {
        const name = op<string>("module.resolve", importers[index], request, true);
        return name.startsWith("node:") && !request.startsWith("#") ? request : name;
      } catch (error) {
        if ((error as { code?: string }).code !== "MODULE_NOT_FOUND") throw error;
        define(error as Error, "requireStack", requireStack(parent));
        if (index === importers.length - 1) throw error;
      }
    }
  },

  _load(request: string, parent: Parent, isMain = false): unknown {
    const filename = Module._resolveFilename(request, parent, isMain);
    const builtinName = filename.startsWith("/")
      ? undefined
      : op<string | undefined>("module.builtin", filename);
    const cached = filename.startsWith("node:") ? undefined : Module._cache[filename];
    if (!cached) return builtinName ? builtin(builtinName) : loadAnew(new Module(filename, parent), filename);
    if (parent?.children && !parent.children.includes(cached)) parent.children.push(cached);
    return cached.exports;
  },
};

const methods = {
  require(this: Module, id: string): unknown {
    if (typeof id !== "string") throw errors().invalidArgType("id", "string", id);
    if (id === "")
      throw errors().codedError(
        TypeError,
        "ERR_INVALID_ARG_VALUE",
        "The argument 'id' must be a non-empty string. Received ''",
      );
    return Module._load(id, this, false);
  },

  load(this: Module, filename: string): void {
    this.filename = filename;
    this.paths = Module._nodeModulePaths(directoryOf(filename));
    handlerFor(filename)(this, filename);
    this.loaded = true;
  },

  /** For a guest's own handler of an extension. It needs `allowEval`. */
  _compile(this: Module, code: string, filename: string): unknown {
    const body = Function(
      "exports",
      "require",
      "module",
      "__filename",
      "__dirname",
      code.replace(/^#!/, "//"),
    );
    return runBody(this, filename, body as () => unknown);
  },
};

export const Module = Object.assign(construct, statics) as unknown as typeof statics &
  (new (
    id?: string,
    parent?: Parent,
  ) => Module);
Object.defineProperty(Module, "name", { value: "Module" });
Object.assign(Module.prototype, methods);

function requireStack(parent: Parent): string[] {
  const stack = [];
  for (let module = parent; module; module = module.parent) stack.push(module.filename ?? module.id);
  return stack;
}

/** A module that throws leaves no trace, so that it can be tried again. */
function loadAnew(module: Module, filename: string): unknown {
  Module._cache[filename] = module;
  let hasThrown = true;
  try {
    module.load(filename);
    hasThrown = false;
  } finally {
    if (hasThrown) {
      delete Module._cache[filename];
      const siblings = module.parent?.children;
      if (siblings?.includes(module)) siblings.splice(siblings.indexOf(module), 1);
    }
  }
  return module.exports;
}

export function requireFor(module: Module): (id: string) => unknown {
  const require = (id: string) => module.require(id);
  const resolve = (request: string, options?: { paths?: string[] }) => {
    if (typeof request !== "string") throw errors().invalidArgType("request", "string", request);
    return Module._resolveFilename(request, module, false, options);
  };
  resolve.paths = (request: string) => {
    if (op("module.builtin", request) !== undefined) return null;
    return request.startsWith(".") ? [module.path] : module.paths;
  };
  return Object.assign(require, { resolve, main, extensions: Module._extensions, cache: Module._cache });
}

export const mainModule = (): Module | undefined => main;

/** Gives what the entry returned at its top level. */
export function runMain(filename: string): unknown {
  main = new Module(filename, null);
  main.id = ".";
  loadAnew(main, filename);
  return returned;
}

/** What `import` sees of CommonJS or JSON. As in Node, `names` are read once, when it has run. */
export function exportsForImport(name: string, names: string[]): object {
  const filename = op<string>("module.path", name);
  const cached = Module._cache[filename];
  const module = (cached ? cached.exports : loadAnew(new Module(filename), filename)) as Record<
    string,
    unknown
  >;
  const exports = table<unknown>();
  for (const key of names) {
    try {
      if (Object.hasOwn(module, key)) exports[key] = module[key];
    } catch {
      // A getter that throws leaves its export undefined.
    }
  }
  exports.default = module;
  return exports;
}
