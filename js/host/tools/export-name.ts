/** The name under which a module can export a tool. */
export function exportName(toolName: string): string {
  const name = toolName
    .normalize("NFC")
    .replace(/[-.\s]/g, "_")
    .replace(/[^\p{ID_Continue}$]/gu, "");
  if (!/^[\p{ID_Start}_$]/u.test(name)) return `_${name}`;
  return ["default", "then", "__proto__"].includes(name) ? `${name}_` : name;
}
