// The `env` of `runtime:process`.

import { define, op } from "../../core/index.js";
import { requirePermission } from "../../shared/permissions.js";
import { realText, Secret } from "../../shared/secret.js";
import { errors } from "../../shared/validate.js";

export type Environment = Record<string, string | Secret>;

const SECRET_NAME = /_(?:SECRET|PASSWORD|PASS|KEY|TOKEN)S?$|(?:^|_)(?:CREDENTIAL|AUTH)S?(?:_|$)/i;

const TRAPS = [
  "get",
  "set",
  "has",
  "ownKeys",
  "deleteProperty",
  "defineProperty",
  "getOwnPropertyDescriptor",
];

/** Secrets are wrapped as they are stored, because printing an object bypasses its proxy. */
function store(variables: Environment, key: string | symbol, value: unknown): boolean {
  const name = `${key as string}`;
  define(variables, name, SECRET_NAME.test(name) ? new Secret(value) : realText(value));
  return true;
}

export function createEnvironment(): Environment {
  const given = op<Environment | undefined>("run.env") ?? op<Environment | undefined>("run.hostEnv");
  if (!given) {
    const refuse = () => requirePermission("env", "Using the host's environment");
    return new Proxy({}, Object.fromEntries(TRAPS.map((trap) => [trap, refuse])));
  }
  for (const [name, value] of Object.entries(given)) store(given, name, value);
  return new Proxy(given, {
    set: store,
    defineProperty(variables, name, descriptor) {
      if ("value" in descriptor && descriptor.configurable !== false)
        return store(variables, name, descriptor.value);
      const message = "env only accepts a configurable data descriptor";
      throw errors().codedError(TypeError, "ERR_INVALID_OBJECT_DEFINE_PROPERTY", message);
    },
  });
}
