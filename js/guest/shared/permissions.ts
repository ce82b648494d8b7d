// What this agent was told that it holds. It only serves to fail early: the gate keeps its own record.

import { op } from "../core/index.js";
import { domException, errors } from "./validate.js";

export const NAMES = [
  "read",
  "write",
  "imports",
  "net",
  "listen",
  "env",
  "run",
  "signals",
  "workers",
] as const;

export type Permission = (typeof NAMES)[number];

const held = op<string[]>("run.permissions");

export function holds(name: Permission): boolean {
  return held.includes(name);
}

export function validatePermission(name: unknown): asserts name is Permission {
  if (NAMES.includes(name as Permission)) return;
  const shown = typeof name === "string" ? `"${name}"` : errors().describeType(name);
  const message = `There is no permission ${shown}. The permissions are: ${NAMES.join(", ")}.`;
  throw errors().codedError(TypeError, "ERR_INVALID_ARG_VALUE", message);
}

/** Throws what the gate would answer. */
export function requirePermission(name: Permission, action: string): void {
  if (holds(name)) return;
  const message = `${action} needs the "${name}" permission, which the permissions option grants.`;
  const error = domException(message, "NotAllowedError");
  throw Object.defineProperty(error, "code", { value: "ERR_CAPABILITY_DENIED", enumerable: true });
}
