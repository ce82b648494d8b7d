// Declares host functions in TypeScript.

import type { HostModule } from "../types.js";
import { SchemaTypes } from "./schema-types.js";
import { type Signature, signatureOf } from "./signature.js";
import { block, comment, literal, Scope } from "./syntax.js";

/** A module can export these, but no function in one can be called by them. */
export const RESERVED = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval export extends
  false finally for function if implements import in instanceof interface let new null package private protected
  public return static super switch this throw true try typeof var void while with yield`.split(/\s+/),
);

/** One function in TypeScript, with the named types that it needs. */
export function declarationOf(
  name: string,
  signature: Signature | undefined,
  scope = new Scope([name]),
): string {
  const isReserved = RESERVED.has(name);
  const head = isReserved ? scope.claim(`${name}_`) : name;
  const { call, aliases } = signature
    ? typedCall(name, signature, scope)
    : { call: "(...args: unknown[]): Promise<unknown>", aliases: [] };
  return [
    `${comment(signature?.description ?? "")}${isReserved ? "" : "export "}function ${head}${call};`,
    ...(isReserved ? [`export { ${head} as ${name} };`] : []),
    ...aliases,
  ].join("\n");
}

/** The declaration of each export in turn, so that a reader with little room can stop early. */
export function* declarationsIn(module: HostModule): Generator<string> {
  const scope = new Scope(Object.keys(module));
  for (const [name, fn] of Object.entries(module)) yield declarationOf(name, signatureOf(fn), scope);
}

export function declareModule(key: string, declarations: readonly string[]): string {
  return `declare module ${literal(key)} ${block(declarations)}`;
}

function typedCall(name: string, signature: Signature, scope: Scope) {
  // The underscore keeps these from hiding a global, such as `Promise`.
  const nameFor = (hint: string) =>
    scope.claim(`${typeWord(name) || "Type"}_${typeWord(hint)}`.replace(/^\d/, "_$&"));
  const input = new SchemaTypes(signature.input, "Input", nameFor);
  const output = new SchemaTypes(signature.output, "Output", nameFor);
  return {
    call: `(input${input.type.takesEmpty ? "?" : ""}: ${input.type.text}): Promise<${output.type.text}>`,
    aliases: [...input.aliases, ...output.aliases],
  };
}

function typeWord(text: string): string {
  const words = text.slice(0, 40).match(/[A-Za-z\d]+/g) ?? [];
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}
