export { attachDirectory } from "./project.js";
export type {
  ApplyOptions,
  AttachedDirectory,
  AttachOptions,
  DirectoryChange,
  HostDirectory,
  SkippedEntry,
} from "./types.js";
