import { callFiles } from "../../core/index.js";

export default {
  readFile: (path: string, encoding?: string) => callFiles("readFile", [path, encoding === "utf8"]),
  writeFile: (path: string, data: string | Uint8Array) => callFiles("writeFile", [path, data]),
  stat: (path: string) => callFiles("stat", [path]),
  readdir: (path = ".") => callFiles("readdir", [path]),
};
