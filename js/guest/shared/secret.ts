const REDACTED = "[redacted]";

let revealed: (value: unknown) => string | undefined;

/** A string that does not show in output by accident. It hides nothing from code that wants to see it. */
export class Secret {
  readonly #text: string;

  static {
    revealed = (value) =>
      typeof value === "object" && value !== null && #text in value ? value.#text : undefined;
  }

  constructor(text: unknown) {
    this.#text = realText(text);
  }

  toString(): string {
    return REDACTED;
  }

  toJSON(): string {
    return REDACTED;
  }

  [Symbol.toPrimitive](): string {
    return REDACTED;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return REDACTED;
  }
}

export function isSecret(value: unknown): value is Secret {
  return revealed(value) !== undefined;
}

/** What a secret holds, or any other value as a string. */
export function realText(value: unknown): string {
  return revealed(value) ?? `${value}`;
}
