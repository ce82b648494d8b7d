import { describeValue } from "../base/validate.js";
import { InvalidRepoNameError, InvalidSessionIdError } from "./errors.js";

const SEPARATOR = "__";

export const NAME_RULE = 'a letter or digit, then letters, digits, ".", "_" and "-"';
const SCOPED_RULE = `${NAME_RULE}, without "${SEPARATOR}"`;

export function isName(value: unknown): value is string {
  return typeof value === "string" && /^[A-Za-z0-9][A-Za-z0-9._-]*$/.test(value);
}

function isScopedName(value: unknown): value is string {
  return isName(value) && !value.includes(SEPARATOR);
}

/** Maps between the names that a client uses and those that its binding stores. */
export interface Naming {
  /** Throws for a malformed name. */
  stored(name: string): string;
  /** `undefined` for a repository that is out of scope. */
  short(stored: string): string | undefined;
}

export function namingFor(sessionId: string | undefined): Naming {
  const isScoped = sessionId !== undefined;
  if (isScoped && !isScopedName(sessionId)) {
    throw new InvalidSessionIdError(
      `The sessionId for Artifacts must be ${SCOPED_RULE}, but it is ${describeValue(sessionId)}.`,
    );
  }
  const prefix = isScoped ? sessionId + SEPARATOR : "";
  return {
    stored(name) {
      if (isScoped ? isScopedName(name) : isName(name)) return prefix + name;
      const rule = isScoped ? SCOPED_RULE : NAME_RULE;
      throw new InvalidRepoNameError(
        `A repository's name must be ${rule}, but it is ${describeValue(name)}.`,
      );
    },
    short(stored) {
      if (!isScoped) return stored;
      // The prefix is not enough: "a___b" starts with that of session "a", and belongs to session "a_".
      const name = stored.slice(prefix.length);
      return stored.startsWith(prefix) && isScopedName(name) ? name : undefined;
    },
  };
}
