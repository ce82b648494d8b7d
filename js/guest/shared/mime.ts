// `MIMEType` and `MIMEParams`, which follow the WHATWG MIME Sniffing standard.

import { errors } from "./validate.js";

const NOT_TOKEN = /[^!#$%&'*+\-.^_`|~A-Za-z0-9]/;
const NOT_VALUE = /[^\t\u0020-\u007e\u0080-\u00ff]/;
/** A name, and perhaps a value: a quoted one, of which anything after the quotes is dropped, or a bare one. */
const PARAMETER = /;[\t\n\r ]*([^;=]*)(?:=(?:"((?:[^"\\]|\\.?)*)"?[^;]*|([^;]*)))?/gs;

const isSpace = (character: string) => "\t\n\r ".includes(character);
const isToken = (text: string) => text !== "" && !NOT_TOKEN.test(text);

function trimEnd(text: string): string {
  let end = text.length;
  while (end > 0 && isSpace(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

function syntaxError(part: string, source: string, index: number): Error {
  const message = `The MIME syntax for a ${part} in "${source}" is invalid${index === -1 ? "" : ` at ${index}`}`;
  return errors().codedError(TypeError, "ERR_INVALID_MIME_SYNTAX", message);
}

function requireToken(text: string, part: string, source = text): string {
  if (!isToken(text)) throw syntaxError(part, source, text.search(NOT_TOKEN));
  return text;
}

export class MIMEParams {
  readonly #values = new Map<string, string>();

  get(name: string): string | null {
    return this.#values.get(`${name}`) ?? null;
  }

  has(name: string): boolean {
    return this.#values.has(`${name}`);
  }

  set(name: string, value: string): void {
    const key = requireToken(`${name}`, "parameter name");
    const text = `${value}`;
    if (NOT_VALUE.test(text)) throw syntaxError("parameter value", text, text.search(NOT_VALUE));
    this.#values.set(key, text);
  }

  delete(name: string): void {
    this.#values.delete(`${name}`);
  }

  entries() {
    return this.#values.entries();
  }

  keys() {
    return this.#values.keys();
  }

  values() {
    return this.#values.values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString(): string {
    const quote = (value: string) => (isToken(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`);
    return [...this.#values].map(([name, value]) => `${name}=${quote(value)}`).join(";");
  }

  toJSON(): string {
    return this.toString();
  }
}

export class MIMEType {
  #type: string;
  #subtype: string;
  readonly #params = new MIMEParams();

  constructor(input: string) {
    const source = `${input}`;
    const text = trimEnd(source.replace(/^[\t\n\r ]+/, ""));
    const [, type, subtype, parameters] = /^([^/]*)\/([^;]*)(.*)$/s.exec(text) ?? [];
    if (type === undefined) throw syntaxError("type", source, -1);
    this.#type = requireToken(type, "type", source).toLowerCase();
    this.#subtype = requireToken(trimEnd(subtype as string), "subtype", source).toLowerCase();
    for (const [, name = "", quoted, bare = ""] of (parameters as string).matchAll(PARAMETER)) {
      const value = quoted?.replace(/\\(.)/gs, "$1") ?? (trimEnd(bare) || undefined);
      if (value === undefined || !isToken(name) || NOT_VALUE.test(value)) continue;
      if (!this.#params.has(name.toLowerCase())) this.#params.set(name.toLowerCase(), value);
    }
  }

  get type(): string {
    return this.#type;
  }

  set type(value: string) {
    this.#type = requireToken(`${value}`, "type").toLowerCase();
  }

  get subtype(): string {
    return this.#subtype;
  }

  set subtype(value: string) {
    this.#subtype = requireToken(`${value}`, "subtype").toLowerCase();
  }

  get essence(): string {
    return `${this.#type}/${this.#subtype}`;
  }

  get params(): MIMEParams {
    return this.#params;
  }

  toString(): string {
    const params = this.#params.toString();
    return params ? `${this.essence};${params}` : this.essence;
  }

  toJSON(): string {
    return this.toString();
  }
}
