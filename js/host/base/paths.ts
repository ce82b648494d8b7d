/** The directory that runs work in unless their backend names another. */
export const WORKSPACE_ROOT = "/workspace";

/** Whether `path` is `directory` or under it. Both are absolute and normal. */
export function isWithin(directory: string, path: string): boolean {
  return directory === "/" || path === directory || path.startsWith(`${directory}/`);
}

const ESCAPES = new Map(Array.from('\x07\b\t\n\v\f\r"\\', (character, at) => [character, 'abtnvfr"\\'[at]]));

/** A name as git writes it, so that none can pass for a line of a patch. */
export function quotedForPatch(name: string, onlyAscii = false): string {
  const octal = (character: string) =>
    Array.from(Buffer.from(character), (byte) => byte.toString(8).padStart(3, "0"));
  const escaped = name.replace(/[^ -~]|["\\]/gu, (character) =>
    character > "\x7f" && !onlyAscii
      ? character
      : `\\${ESCAPES.get(character) ?? octal(character).join("\\")}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}
