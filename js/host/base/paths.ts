/** The directory that runs work in unless their backend names another. */
export const WORKSPACE_ROOT = "/workspace";

/** Whether `path` is `directory` or under it. Both are absolute and normal. */
export function isWithin(directory: string, path: string): boolean {
  return directory === "/" || path === directory || path.startsWith(`${directory}/`);
}

/** A name as git writes it, so that none can pass for a line of a patch. */
export function quotedForPatch(name: string): string {
  const escaped = name.replace(/[^ -~\u0080-\uffff]|["\\]/g, (character) =>
    '"\\'.includes(character)
      ? `\\${character}`
      : `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}
