// Writes the addon's TypeScript declarations, from the JSON lines that napi-derive leaves as it compiles.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail, ROOT, run } from "./commands.mjs";

const OUTPUT = "js/host/native/generated.ts";
const HEADER = "// Generated from native/addon by `npm run build`. Do not edit.";

export function writeAddonTypes(definitionsFile) {
  const definitions = readFileSync(definitionsFile, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const declarations = definitions
    .filter(({ kind }) => kind !== "impl")
    .map((definition) => definition.js_doc + declare(definition, definitions));
  writeFileSync(join(ROOT, OUTPUT), `${[HEADER, ...declarations].join("\n\n")}\n`);
  run("npx", ["biome", "format", "--write", OUTPUT]);
}

function declare({ kind, name, def }, definitions) {
  switch (kind) {
    case "fn":
      return `export declare ${def.trim()}`;
    case "interface":
      return `export interface ${name} {\n${def}\n}`;
    case "type":
      return `export type ${name} = ${def}`;
    // A union, because the generated file has no values.
    case "string_enum":
      return `export type ${name} = ${def.match(/(?<= = )'.*'(?=,?$)/gm).join(" | ")}`;
    case "struct": {
      const blocks = definitions.filter((other) => other.kind === "impl" && other.name === name);
      return `export declare class ${name} {\n${[def, ...blocks.map((block) => block.def)].join("\n")}\n}`;
    }
    default:
      return fail(`${name} is a napi ${kind}, which scripts/lib/addon-types.mjs cannot declare.`);
  }
}
