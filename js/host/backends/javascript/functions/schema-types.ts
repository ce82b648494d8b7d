// Writes a JSON Schema as a TypeScript type. Schemas come from other people's servers, so each part is written once,
// and nothing in one is trusted to have its proper shape.

import { isObject } from "../../../base/validate.js";
import { type Keywords, References } from "./references.js";
import { block, comment, literal, propertyKey } from "./syntax.js";

export interface Type {
  readonly text: string;
  /** Whether `{}` is one of its values. */
  readonly takesEmpty?: boolean;
  /** It needs brackets inside another type. */
  readonly isCompound?: boolean;
  /** About how many members it has, once multiplied out as a union. */
  readonly width?: number;
}

const UNKNOWN: Type = { text: "unknown", takesEmpty: true };
const NEVER: Type = { text: "never" };
const ANY_OBJECT: Type = { text: "{ [key: string]: unknown }", takesEmpty: true };

const MAX_DEPTH = 32;
/** tsc refuses an intersection that multiplies out to 100,000 members. */
const MAX_WIDTH = 10_000;
const LINE_LENGTH = 100;

const NOTED = ["default", "format", "minimum", "maximum", "minLength", "maxLength"];

export class SchemaTypes {
  readonly type: Type;
  /** The `type` statements that `type` needs. */
  readonly aliases: string[] = [];
  readonly #references: References;
  readonly #nameFor: (hint: string) => string;
  readonly #names = new Map<Keywords, string>();
  /** An alias that is still being written is `UNKNOWN` here. */
  readonly #written = new Map<Keywords, Type>();

  constructor(root: unknown, rootName: string, nameFor: (hint: string) => string) {
    this.#references = new References(root, rootName);
    this.#nameFor = nameFor;
    this.type = this.#typeOf(root, 0, false);
    for (const schema of this.#names.keys()) this.#alias(schema, 0);
  }

  /** `isNested` says that an object or array lies between this and its alias. Only there may an alias name itself. */
  #typeOf(schema: unknown, depth: number, isNested: boolean): Type {
    if (schema === false) return NEVER;
    if (!isKeywords(schema) || depth > MAX_DEPTH) return UNKNOWN;
    const hint = this.#references.shared.get(schema);
    if (hint === undefined) return this.#spelledOut(schema, depth, isNested);
    const text = this.#names.get(schema) ?? this.#nameFor(hint);
    this.#names.set(schema, text);
    return isNested ? { text, width: this.#written.get(schema)?.width ?? 2 } : this.#alias(schema, depth);
  }

  #alias(schema: Keywords, depth: number): Type {
    const known = this.#written.get(schema);
    if (known) return known;
    this.#written.set(schema, UNKNOWN);
    const type = this.#spelledOut(schema, depth, false);
    const text = this.#names.get(schema) as string;
    this.aliases.push(`${comment(notesOn(schema))}type ${text} = ${type.text};`);
    const named = { ...type, text, isCompound: false };
    this.#written.set(schema, named);
    return named;
  }

  #spelledOut(schema: Keywords, depth: number, isNested: boolean): Type {
    const beside = (other: unknown) => this.#typeOf(other, depth + 1, isNested);
    const inside = (other: unknown) => this.#typeOf(other, depth + 1, true);
    const others = [
      beside(this.#references.resolve(schema.$ref)),
      ...listOf(schema.allOf).map(beside),
      ...[schema.anyOf, schema.oneOf].filter(Array.isArray).map((choices) => union(choices.map(beside))),
    ].filter((type) => type !== UNKNOWN);
    const own = ownType(schema, inside);
    const type = intersection(own === ANY_OBJECT && others.length > 0 ? others : [own, ...others]);
    return schema.nullable === true ? union([type, { text: "null" }]) : type;
  }
}

type Inside = (schema: unknown) => Type;

function ownType(schema: Keywords, inside: Inside): Type {
  if (schema.const !== undefined) return literalType(schema.const);
  if (Array.isArray(schema.enum)) return union(schema.enum.map(literalType));
  const kinds = new Set(Array.isArray(schema.type) ? schema.type : [schema.type ?? impliedKind(schema)]);
  return union(
    [...kinds].map((kind) => {
      if (kind === "object") return objectType(schema, inside);
      if (kind === "array") return arrayType(schema, inside);
      if (kind === "integer") return { text: "number" };
      return ["string", "number", "boolean", "null"].includes(kind) ? { text: kind } : UNKNOWN;
    }),
  );
}

function impliedKind(schema: Keywords): string | undefined {
  if (schema.properties || schema.additionalProperties || Array.isArray(schema.required)) return "object";
  return schema.items || schema.prefixItems ? "array" : undefined;
}

function literalType(value: unknown): Type {
  const text = literal(value);
  return text === undefined ? UNKNOWN : { text, takesEmpty: text === "{}" };
}

function objectType(schema: Keywords, inside: Inside): Type {
  const declared = entriesOf(schema.properties);
  const required = new Set(listOf(schema.required).filter((key) => typeof key === "string"));
  const properties = new Map([...declared]);
  for (const key of required) if (!properties.has(key)) properties.set(key, true);
  const fields = [...properties].map(([key, field]) => ({ key, field, type: inside(field) }));
  const members = fields.map(
    ({ key, field, type }) =>
      `${comment(notesOn(field))}${propertyKey(key)}${required.has(key) ? "" : "?"}: ${type.text}`,
  );

  // Where a schema lists fields and is silent on others, one that it does not list is most likely misspelt.
  const { additionalProperties = declared.length === 0 } = schema;
  const patterned = entriesOf(schema.patternProperties).map(([, field]) => field);
  const rest = union([additionalProperties, ...patterned].map(inside));
  if (rest === UNKNOWN && fields.length === 0) return ANY_OBJECT;
  if (rest !== NEVER || fields.length === 0) {
    // An index signature must cover the fields too. Repeating long ones would double the text at each level.
    const optional = fields.length > required.size ? [{ text: "undefined" }] : [];
    const { text } = union([rest, ...fields.map(({ type }) => type), ...optional]);
    members.push(`[key: string]: ${fields.length === 0 || isShort(text) ? text : "unknown"}`);
  }
  const line = `{ ${members.join("; ")} }`;
  const text = isShort(line) ? line : block(members.map((member) => `${member};`));
  return { text, takesEmpty: required.size === 0 };
}

function arrayType(schema: Keywords, inside: Inside): Type {
  const [first, further] = Array.isArray(schema.items)
    ? [schema.items, schema.additionalItems]
    : [listOf(schema.prefixItems), schema.items];
  const isFull = typeof schema.maxItems === "number" && schema.maxItems <= first.length;
  const rest = isFull ? NEVER : inside(further);
  if (first.length === 0) return { text: `${bracketed(rest)}[]` };
  const least = typeof schema.minItems === "number" ? schema.minItems : 0;
  const items = first.map(inside).map((type, index) => (index < least ? type.text : `${bracketed(type)}?`));
  if (rest !== NEVER) items.push(`...${bracketed(rest)}[]`);
  return { text: `[${items.join(", ")}]` };
}

function union(choices: Type[]): Type {
  if (choices.includes(UNKNOWN)) return UNKNOWN;
  const types = distinct(choices.filter((type) => type !== NEVER));
  if (types.length <= 1) return types[0] ?? NEVER;
  return {
    text: types.map(({ text }) => text).join(" | "),
    takesEmpty: types.some(({ takesEmpty }) => takesEmpty),
    isCompound: true,
    width: types.reduce((sum, { width = 1 }) => sum + width, 0),
  };
}

function intersection(parts: Type[]): Type {
  const types: Type[] = [];
  let width = 1;
  for (const type of distinct(parts.filter((part) => part !== UNKNOWN))) {
    const widened = width * (type.width ?? 1);
    if (widened > MAX_WIDTH && types.length > 0) continue;
    types.push(type);
    width = widened;
  }
  if (types.length <= 1) return types[0] ?? UNKNOWN;
  const takesEmpty = parts.every((type) => type.takesEmpty);
  return { text: types.map(bracketed).join(" & "), takesEmpty, isCompound: true, width };
}

/** What a reader should know of a value that its type does not say. */
function notesOn(schema: unknown): string {
  if (!isKeywords(schema)) return "";
  const tags = NOTED.flatMap((keyword) => {
    const value = schema[keyword];
    // zod gives every integer these bounds.
    if (typeof value === "number" && Math.abs(value) === Number.MAX_SAFE_INTEGER) return [];
    const text = literal(value);
    return text !== undefined && isShort(text) ? [`@${keyword} ${text}`] : [];
  });
  if (schema.deprecated === true) tags.push("@deprecated");
  return [typeof schema.description === "string" ? schema.description : "", ...tags].join(" ");
}

const isKeywords = (value: unknown): value is Keywords => isObject(value);
const isShort = (text: string) => text.length <= LINE_LENGTH && !text.includes("\n");
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const entriesOf = (value: unknown) => (isKeywords(value) ? Object.entries(value) : []);
const bracketed = ({ text, isCompound }: Type) => (isCompound ? `(${text})` : text);
const distinct = (types: Type[]) => [...new Map(types.map((type) => [type.text, type])).values()];
