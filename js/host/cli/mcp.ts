import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { PassThrough, type Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { setTimeout as delay } from "node:timers/promises";
import { UsageError } from "../base/command-line.js";
import { causeOf } from "../base/errors.js";
import { WORKSPACE_ROOT } from "../base/paths.js";
import { storageOf } from "../workspace/storage.js";
import type { Workspace } from "../workspace/workspace.js";
import { attach } from "./attach.js";
import { defineCommand, type FlagValues } from "./command.js";
import { type Configured, configure } from "./mcp-config.js";
import { parsePermissions, planSandbox, SANDBOX_FLAGS } from "./sandbox-flags.js";
import { report } from "./terminal.js";

const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"];
const FLUSH_GRACE_MS = 1000;
/** Enough to name a missing program to someone who tries a file with no client. */
const START_GRACE_MS = 500;

/** Each signal is heard once, so that a second ends a process that is slow to close. */
function stopRequested(): Promise<unknown> {
  return Promise.race(STOP_SIGNALS.map((signal) => once(process, signal)));
}

function openAssets(ws: Workspace, dir: string) {
  const assets: typeof import("../assets/local/client.js") = require("../assets/local/client.js");
  return assets.createLocalAssets({ ws, dir });
}

/** The tools work without the socket, so its failure is only reported. */
function openReviews(workspace: Workspace, storage: string) {
  const { serveReviews }: typeof import("./review/socket.js") = require("./review/socket.js");
  return serveReviews(workspace, storage).catch((error: unknown) => {
    report(`Commands such as "workcell diff" will work only once this server stops: ${causeOf(error)}.`);
    return undefined;
  });
}

const FLAGS = {
  ...SANDBOX_FLAGS,
  config: {
    value: "file",
    help: 'Give guests the "mcpServers" of this JSON file as modules, and its "credentials"',
  },
  "no-shell": { help: "Leave out the bash tool, and the shell behind node:child_process" },
  checkpoints: { help: "Offer the checkpoint, changes and restore tools" },
  publish: {
    value: "dir",
    help: "Offer the publish tool, which keeps copies here and serves them on 127.0.0.1",
  },
} as const;

export const command = defineCommand({
  summary: "Serve the agent tools to an MCP client, over stdio",
  operands: [],
  flags: FLAGS,
  async run(flags) {
    if (flags.publish && flags["read-only"])
      throw new UsageError("--read-only contradicts --publish. Leave one out.");
    if (flags.publish && existsSync(flags.publish) && !statSync(flags.publish).isDirectory()) {
      throw new UsageError(`--publish needs a directory, and ${flags.publish} is a file.`);
    }
    const configured = flags.config ? configure(flags.config, flags) : undefined;
    const stopped = stopRequested();
    // Read from now on, so that a client which leaves while servers start is noticed.
    const input = new PassThrough();
    const inputEnded = pipeline(process.stdin, input).catch(() => {});
    try {
      const left = Promise.race([stopped, inputEnded]).then(() =>
        delay(START_GRACE_MS, true, { ref: false }),
      );
      if (configured && (await Promise.race([configured.start(), left]))) return 0;
      return await serveSandbox(flags, configured, input, stopped);
    } finally {
      process.stdin.destroy();
      await configured?.upstream.close();
      // Answers that the client never reads would keep the process alive.
      setTimeout(() => process.exit(), FLUSH_GRACE_MS).unref();
    }
  },
});

async function serveSandbox(
  flags: FlagValues<typeof FLAGS>,
  configured: Configured | undefined,
  input: Readable,
  stopped: Promise<unknown>,
): Promise<number> {
  const writes = !flags["read-only"];
  const { workspace, env } = planSandbox(flags, {}, configured?.options)();
  const assets = flags.publish ? openAssets(workspace, flags.publish) : undefined;
  let closeReviews: (() => Promise<void>) | undefined;
  try {
    await workspace.fs.mkdir(WORKSPACE_ROOT, { recursive: true });
    const { path: storage } = storageOf(workspace.fs);
    const attached = flags.dir !== undefined;
    // Cancels what an earlier server left waiting when it was killed.
    if (configured && storage) await workspace.runtime.recover();
    if (flags.dir) await attach(workspace, flags.dir);
    if (storage) closeReviews = await openReviews(workspace, storage);
    else if (attached && writes) report(`Changes to ${flags.dir} cannot be applied without --storage <db>.`);
    // Loaded late, so that help and usage mistakes do not wait for the SDK.
    const { serve }: typeof import("../mcp/server.js") = require("../mcp/server.js");
    const upstream = configured?.upstream;
    const leavesSandbox =
      Object.keys(upstream?.modules ?? {}).length > 0 ||
      parsePermissions(flags).some((name) => name === "net" || name === "run");
    const durable = storage !== undefined;
    const { checkpoints } = flags;
    const offer = { workspace, assets, env, durable, attached, checkpoints, writes, leavesSandbox, upstream };
    return await serve(offer, input, stopped, report);
  } finally {
    await closeReviews?.();
    await Promise.all([assets?.close(), workspace.close()]);
  }
}
