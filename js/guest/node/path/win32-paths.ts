import { op } from "../../core/index.js";
import { validateString } from "../../shared/validate.js";
import { collapse, commonFunctions, lastSegment, route, sharedLength } from "./segments.js";

const SEPARATORS = "\\/";
const SEPARATOR = /[\\/]/;
const SHARE = /^[\\/]{2}([^\\/]+)[\\/]+([^\\/]+)[\\/]?/;
const DRIVE = /^[a-z]:/i;

const isSeparator = (character: string | undefined) => character === "\\" || character === "/";
const driveLength = (path: string) => (DRIVE.test(path) ? 2 : 0);

interface Root {
  /** A drive such as `C:`, a share such as `\\host\name`, or nothing. */
  device: string;
  isAbsolute: boolean;
  /** How much of the path it takes up, with one separator after the device. */
  length: number;
}

function rootOf(path: string): Root {
  const share = SHARE.exec(path);
  if (share) return { device: `\\\\${share[1]}\\${share[2]}`, isAbsolute: true, length: share[0].length };
  const drive = driveLength(path);
  const isAbsolute = isSeparator(path[drive]);
  return { device: path.slice(0, drive), isAbsolute, length: drive + (isAbsolute ? 1 : 0) };
}

/** In `\\.\name` and `\\?\name`, the name is no share: `..` can remove it. */
function fixedRootOf(path: string): Root {
  const root = rootOf(path);
  return /^\\\\[.?]\\/.test(root.device) ? { ...root, device: root.device.slice(0, 3), length: 4 } : root;
}

function resolve(...paths: string[]): string {
  let device = "";
  let tail = "";
  let isAbsolute = false;
  for (let index = paths.length - 1; index >= -1 && !(device && isAbsolute); index--) {
    const path = index < 0 ? op<string>("run.cwd") : paths[index];
    validateString(path, `paths[${index}]`);
    const root = fixedRootOf(path);
    if (device && root.device && root.device.toLowerCase() !== device.toLowerCase()) continue;
    device ||= root.device;
    if (isAbsolute) continue;
    tail = `${path.slice(root.length)}\\${tail}`;
    isAbsolute = root.isAbsolute;
  }
  return `${device}\\${collapse(tail.split(SEPARATOR), false).join("\\")}`;
}

function normalize(path: string): string {
  validateString(path, "path");
  const { device, isAbsolute, length } = fixedRootOf(path);
  let tail = collapse(path.slice(length).split(SEPARATOR), !isAbsolute).join("\\");
  if (!tail && !isAbsolute) tail = ".";
  if (tail && isSeparator(path.at(-1))) tail += "\\";
  // A relative path must not come out looking like one on a drive.
  if (length === 0 && (DRIVE.test(tail) || /:([\\/]|$)/.test(path))) return `.\\${tail}`;
  return `${device}${isAbsolute ? "\\" : ""}${tail}`;
}

function toNamespacedPath(path: string): string {
  if (typeof path !== "string" || path === "") return path;
  const resolved = resolve(path);
  if (resolved.length <= 2) return path;
  if (/^\\\\[^?.]/.test(resolved)) return `\\\\?\\UNC\\${resolved.slice(2)}`;
  return DRIVE.test(resolved) ? `\\\\?\\${resolved}` : resolved;
}

export const win32 = {
  ...commonFunctions(SEPARATORS, driveLength, (path) => rootOf(path).length),
  sep: "\\",
  delimiter: ";",
  resolve,
  normalize,
  toNamespacedPath,
  _makeLong: toNamespacedPath,

  isAbsolute(path: string): boolean {
    validateString(path, "path");
    return isSeparator(path[driveLength(path)]);
  },

  join(...paths: string[]): string {
    for (const path of paths) validateString(path, "path");
    const parts = paths.filter(Boolean);
    const joined = parts.join("\\");
    // Only the first part can name a share: joining must not make one by accident.
    const isShare = /^[\\/]{2}[^\\/]/.test(parts[0] ?? "");
    return normalize(isShare ? joined : joined.replace(/^[\\/]{2,}/, "\\"));
  },

  relative(from: string, to: string): string {
    validateString(from, "from");
    validateString(to, "to");
    const destination = resolve(to);
    const segmentsOf = (path: string) => path.split("\\").filter(Boolean);
    const source = segmentsOf(resolve(from).toLowerCase());
    const shared = sharedLength(source, segmentsOf(destination.toLowerCase()));
    const target = segmentsOf(destination);
    if (shared === 0 && source.length > 0 && target.length > 0) return destination;
    return route(source, target, shared).join("\\");
  },

  dirname(path: string): string {
    validateString(path, "path");
    const { length } = rootOf(path);
    const [start] = lastSegment(path, length, SEPARATORS);
    return path.slice(0, start > length ? start - 1 : length) || ".";
  },
};
