/** The directory that runs work in unless their backend names another. */
export const WORKSPACE_ROOT = "/workspace";

/** Whether `path` is `directory` or under it. Both are absolute and normal. */
export function isWithin(directory: string, path: string): boolean {
  return directory === "/" || path === directory || path.startsWith(`${directory}/`);
}
