// The headers of a message that is being sent.

import { codedError } from "../../shared/errors.js";
import { validateString } from "../../shared/validate.js";
import Stream from "../stream.js";

export type HeaderValue = string | number | readonly string[];

export function validateHeaderName(name: unknown, label = "Header name"): void {
  if (typeof name === "string" && /^[\w!#$%&'*+.^`|~-]+$/.test(name)) return;
  throw codedError(TypeError, "ERR_INVALID_HTTP_TOKEN", `${label} must be a valid HTTP token ["${name}"]`);
}

export function validateHeaderValue(name: string, value: unknown): void {
  if (value === undefined) {
    throw codedError(
      TypeError,
      "ERR_HTTP_INVALID_HEADER_VALUE",
      `Invalid value "undefined" for header "${name}"`,
    );
  }
  if (/[^\t\x20-\x7e\x80-\xff]/.test(`${value}`)) {
    throw codedError(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
  }
}

function keyOf(name: unknown): string {
  validateString(name, "name");
  return name.toLowerCase();
}

export class OutgoingMessage extends Stream.Writable {
  readonly #headers = new Map<string, [name: string, value: HeaderValue]>();

  headersSent = false;

  get finished(): boolean {
    return this.writableEnded;
  }

  setHeader(name: string, value: HeaderValue): this {
    this.#requireUnsent("set");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(keyOf(name), [name, value]);
    return this;
  }

  setHeaders(headers: Iterable<[string, HeaderValue]>): this {
    for (const [name, value] of headers) this.setHeader(name, value);
    return this;
  }

  appendHeader(name: string, value: HeaderValue): this {
    validateHeaderValue(name, value);
    const earlier = this.getHeader(name);
    return this.setHeader(name, earlier === undefined ? value : ([earlier, value].flat() as string[]));
  }

  removeHeader(name: string): void {
    this.#requireUnsent("remove");
    this.#headers.delete(keyOf(name));
  }

  getHeader(name: string): HeaderValue | undefined {
    return this.#headers.get(keyOf(name))?.[1];
  }

  hasHeader(name: string): boolean {
    return this.#headers.has(keyOf(name));
  }

  getHeaderNames(): string[] {
    return [...this.#headers.keys()];
  }

  getRawHeaderNames(): string[] {
    return Array.from(this.#headers.values(), ([name]) => name);
  }

  getHeaders(): Record<string, HeaderValue> {
    const headers = Object.create(null);
    for (const [key, [, value]] of this.#headers) headers[key] = value;
    return headers;
  }

  #requireUnsent(verb: string): void {
    if (!this.headersSent) return;
    throw codedError(
      Error,
      "ERR_HTTP_HEADERS_SENT",
      `Cannot ${verb} headers after they are sent to the client`,
    );
  }
}
