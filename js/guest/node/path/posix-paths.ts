import { op } from "../../core/index.js";
import { validateString } from "../../shared/validate.js";
import { collapse, commonFunctions, lastSegment, route, sharedLength } from "./segments.js";

function resolvedSegments(paths: string[]): string[] {
  let joined = "";
  for (let index = paths.length - 1; index >= 0 && joined[0] !== "/"; index--) {
    const path = paths[index];
    validateString(path, `paths[${index}]`);
    if (path) joined = `${path}/${joined}`;
  }
  if (joined[0] !== "/") joined = `${op<string>("run.cwd")}/${joined}`;
  return collapse(joined.split("/"), false);
}

function normalize(path: string): string {
  validateString(path, "path");
  const isAbsolute = path[0] === "/";
  const body = collapse(path.split("/"), !isAbsolute).join("/");
  if (isAbsolute && !body) return "/";
  return `${isAbsolute ? "/" : ""}${body || "."}${path.endsWith("/") ? "/" : ""}`;
}

const rootLength = (path: string) => (path[0] === "/" ? 1 : 0);
const toNamespacedPath = (path: string) => path;

export const posix = {
  ...commonFunctions("/", () => 0, rootLength),
  sep: "/",
  delimiter: ":",
  normalize,
  toNamespacedPath,
  _makeLong: toNamespacedPath,

  resolve: (...paths: string[]) => `/${resolvedSegments(paths).join("/")}`,

  isAbsolute(path: string): boolean {
    validateString(path, "path");
    return path[0] === "/";
  },

  join(...paths: string[]): string {
    for (const path of paths) validateString(path, "path");
    return normalize(paths.filter(Boolean).join("/"));
  },

  relative(from: string, to: string): string {
    validateString(from, "from");
    validateString(to, "to");
    const source = resolvedSegments([from]);
    const target = resolvedSegments([to]);
    return route(source, target, sharedLength(source, target)).join("/");
  },

  dirname(path: string): string {
    validateString(path, "path");
    const [start] = lastSegment(path, 0, "/");
    if (start <= 1) return path[0] === "/" ? "/" : ".";
    return start === 2 && path[0] === "/" ? "//" : path.slice(0, start - 1);
  },
};
