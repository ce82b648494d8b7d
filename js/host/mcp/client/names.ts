import { createHash } from "node:crypto";
import { RESERVED } from "../../backends/javascript/functions/declaration.js";
import { exportName } from "../../tools/export-name.js";

function plainName(tool: string): string {
  const name = exportName(tool);
  return RESERVED.has(name) ? `${name}_` : name;
}

/** A different export for each of these different names, whatever their order. */
export function exportNames(tools: readonly string[]): Map<string, string> {
  const names = new Map([...tools].sort().map((tool) => [tool, plainName(tool)]));
  const claims = new Map<string, number>();
  for (const name of names.values()) claims.set(name, (claims.get(name) ?? 0) + 1);
  for (const [tool, plain] of names) {
    if (plain === tool || claims.get(plain) === 1) continue;
    let name = `${plain}_${createHash("sha256").update(tool).digest("hex").slice(0, 6)}`;
    while (claims.has(name)) name += "_";
    claims.set(name, 1);
    names.set(tool, name);
  }
  return names;
}
