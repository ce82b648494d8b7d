// The arguments of `new Worker`, reduced to what the gate takes.

import { load, settings } from "../../core/index.js";
import { errors, validateObject } from "../../shared/validate.js";

export interface WorkerOptions {
  permissions?: readonly string[] | "inherit";
  env?: Record<string, unknown> | "inherit";
  memory?: number;
  name?: string;
  type?: "module";
}

const HAS_SCHEME = /^[a-z][a-z\d+.-]*:/i;

function refuse(option: string, rule: string, value: unknown): never {
  const message = `The Worker option ${option} must be ${rule}. Received ${errors().describeType(value)}`;
  throw errors().codedError(TypeError, "ERR_INVALID_ARG_VALUE", message);
}

/** A workspace path, or the error for a URL that cannot be one. A relative one starts at this agent's entry. */
export function entryPath(url: unknown): string | Error {
  const text = typeof url === "string" ? url : (url as { href?: unknown } | null | undefined)?.href;
  if (typeof text !== "string" || text === "") throw errors().invalidArgType("url", ["string", "URL"], url);
  if (!HAS_SCHEME.test(text)) {
    const directory = settings.entry.slice(0, settings.entry.lastIndexOf("/") + 1);
    return text.startsWith("/") ? text : directory + (text.startsWith("./") ? text.slice(2) : text);
  }
  try {
    return load<typeof import("../../shared/file-url.js")>("shared/file-url").fileURLToPath(text);
  } catch {
    const message = `A worker's entry must be a workspace file, as a path or a file: URL, not "${text.slice(0, 100)}".`;
    return errors().codedError(TypeError, "ERR_INVALID_URL_SCHEME", message);
  }
}

function permissionsOf(given: unknown): string[] | undefined {
  if (given === undefined) return [];
  if (given === "inherit") return undefined;
  if (!Array.isArray(given)) refuse("permissions", 'an array of names or "inherit"', given);
  const { validatePermission } = load<typeof import("../../shared/permissions.js")>("shared/permissions");
  const names = [...new Set<string>(given)];
  names.forEach(validatePermission);
  return names;
}

/** JSON text, which keeps lone surrogates. */
export function envOf(given: unknown): string | undefined {
  if (given === undefined || given === "inherit") return undefined;
  if (typeof given !== "object" || given === null || Array.isArray(given))
    refuse("env", 'an object or "inherit"', given);
  const { realText } = load<typeof import("../../shared/secret.js")>("shared/secret");
  const fields = Object.entries(given).map(
    ([name, value]) => `${JSON.stringify(name)}:${JSON.stringify(realText(value))}`,
  );
  return `{${fields.join(",")}}`;
}

export function readOptions(options: WorkerOptions | undefined = {}) {
  validateObject(options, "options");
  const { permissions, env, memory, name = "", type = "module" } = options;
  if (type !== "module") refuse("type", '"module"', type);
  if (typeof name !== "string") refuse("name", "a string", name);
  if (memory !== undefined && !(Number.isSafeInteger(memory) && memory > 0)) {
    refuse("memory", "a positive integer", memory);
  }
  return [permissionsOf(permissions), memory, envOf(env), name] as const;
}
