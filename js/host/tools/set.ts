import { flag } from "../fs/arguments.js";
import { checkInteger, checkOptionNames, invalid, isObject } from "../validate.js";
import type { ToolDefinition, ToolName } from "./definition.js";
import { defineFind } from "./find.js";
import { defineGrep } from "./grep.js";
import { defineList } from "./list.js";
import { defineRead, READ_LIMITS, type ReadLimits } from "./read.js";
import { confine, normalRoot } from "./root.js";
import { checkWorkspace, type ToolWorkspace, WorkspaceFileStore } from "./store.js";

type OfferedBackends = Record<string, { description?: string }>;

interface OutputLimits {
  maxLines?: number;
  maxBytes?: number;
}

export interface ToolSetOptions {
  workspace: ToolWorkspace;
  /** Offers only `read`, `ls`, `find` and `grep`. */
  readonly?: boolean;
  /** Confines the file tools and `publish` to this directory. It does not confine `exec`. */
  root?: string;
  read?: ReadLimits;
  write?: { maxBytes?: number };
  edit?: { maxBytes?: number; maxDiffLines?: number; maxDiffBytes?: number };
  /** The backends that `exec` offers, by id. Default: all. `{}` leaves the tool out. */
  exec?: OfferedBackends;
  /** How much of each output stream `exec` shows. Default: 2000 lines and 64 KiB. */
  execOutput?: OutputLimits;
  /** `false` leaves `publish` out. */
  assets?: boolean;
  /** @deprecated Use `exec` and `execOutput`. It is ignored when `exec` is given. */
  shell?: OutputLimits & { backends: OfferedBackends; defaultBackend?: string };
}

type ToolSet = Partial<Record<ToolName, ToolDefinition>>;

export const TOOL_SET_OPTIONS = [
  "workspace",
  "readonly",
  "root",
  "read",
  "write",
  "edit",
  "exec",
  "execOutput",
  "assets",
  "shell",
];

const OUTPUT_LIMITS = ["maxLines", "maxBytes"] as const;

const NESTED_OPTIONS = {
  read: READ_LIMITS,
  write: ["maxBytes"],
  edit: ["maxBytes", "maxDiffLines", "maxDiffBytes"],
  execOutput: OUTPUT_LIMITS,
  shell: ["backends", "defaultBackend", ...OUTPUT_LIMITS],
};

/** The tools that `options` ask for, in the order that they are offered. */
export function defineTools(options: ToolSetOptions): ToolSet {
  checkOptions(options);
  const root = options.root === undefined ? undefined : normalRoot(options.root);
  const workspace = root === undefined ? options.workspace : confine(options.workspace, root);
  const store = new WorkspaceFileStore(workspace);
  const note =
    root && ` Paths must be inside ${root}. A relative path starts there, and symbolic links are refused.`;
  const confined = (tool: ToolDefinition) =>
    note ? { ...tool, description: tool.description + note } : tool;

  const tools: ToolSet = {
    read: confined(defineRead({ store, ...options.read })),
    ls: confined(defineList({ workspace })),
    find: confined(defineFind({ workspace })),
    grep: confined(defineGrep({ workspace })),
  };
  return tools;
}

function checkOptions(options: ToolSetOptions): void {
  checkOptionNames("tools", options, TOOL_SET_OPTIONS);
  checkWorkspace(options.workspace);
  flag("readonly", options.readonly);
  flag("assets", options.assets);
  for (const [name, known] of Object.entries(NESTED_OPTIONS)) {
    const nested = options[name as keyof typeof NESTED_OPTIONS];
    if (nested !== undefined) checkOptionNames(name, nested, known);
  }
  for (const name of OUTPUT_LIMITS) checkInteger(`execOutput.${name}`, options.execOutput?.[name], 1);
  if (options.exec !== undefined && !isObject(options.exec)) {
    throw invalid("exec", "an object with a key for each backend to offer", options.exec);
  }
}
