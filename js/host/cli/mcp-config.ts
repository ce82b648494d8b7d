// What `workcell mcp --config` adds to the sandbox that the flags describe.

import { statSync } from "node:fs";
import type { WorkerJavaScriptBackendOptions } from "../backends/javascript/types.js";
import { UsageError } from "../base/command-line.js";
import { codeOf, messageOf } from "../base/errors.js";
import type { Config } from "../mcp/config.js";
import type { Upstream } from "../mcp/upstream.js";
import { parsePermissions, planSandbox, type SandboxFlags } from "./sandbox-flags.js";
import { report } from "./terminal.js";

/** Tells each server, and whatever that starts, which files the workcells above it are serving. */
const ANCESTRY = "WORKCELL_MCP_ANCESTRY";

export interface Configured {
  upstream: Upstream;
  start(): Promise<void>;
  /** Its `modules` are filled in by `start`. */
  options: WorkerJavaScriptBackendOptions;
}

/** Refuses any mistake in the file or the flags, and starts nothing. */
export function configure(file: string, flags: SandboxFlags): Configured {
  const { readConfig, Upstream }: typeof import("../mcp/upstream.js") = require("../mcp/upstream.js");
  const config = readConfig(file, report);
  const upstream = new Upstream({ [ANCESTRY]: ancestryWith(file) }, report);
  const options = { ...egressOf(config, file, flags), modules: upstream.modules };
  try {
    planSandbox(flags, {}, options);
  } catch (error) {
    if (codeOf(error) !== "ERR_INVALID_OPTION") throw error;
    throw new UsageError(messageOf(error).replace(/^The backend option egress\./, () => `${file}: `));
  }
  const asks = config.servers.some(({ settings: { needsApproval: rule } }) =>
    Array.isArray(rule) ? rule.length > 0 : rule,
  );
  return {
    upstream,
    start: () => upstream.start(config.servers),
    options: asks ? { ...options, onInterrupt: "replay" } : options,
  };
}

function egressOf({ credentials, allow }: Config, file: string, flags: SandboxFlags) {
  if (!credentials?.length && !allow) return {};
  if (parsePermissions(flags).includes("net")) {
    return { egress: { mode: "direct", credentials, allow } } as WorkerJavaScriptBackendOptions;
  }
  const key = credentials?.length ? "credentials" : "allow";
  throw new UsageError(`${file} has "${key}", but guests have no network. Add --allow-net.`);
}

/** A client's own file lists workcell too, which would start itself without end. */
function ancestryWith(file: string): string {
  const { dev, ino } = statSync(file, { bigint: true });
  const mark = `${dev}:${ino}`;
  const above = process.env[ANCESTRY]?.split(",") ?? [];
  if (!above.includes(mark)) return [...above, mark].join(",");
  throw new UsageError(`${file} lists workcell itself with the same file, so this copy stops.`);
}
