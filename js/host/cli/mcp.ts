import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { UsageError } from "../base/command-line.js";
import { causeOf } from "../base/errors.js";
import { WORKSPACE_ROOT } from "../base/paths.js";
import { storageOf } from "../workspace/storage.js";
import type { Workspace } from "../workspace/workspace.js";
import { attach } from "./attach.js";
import { defineCommand } from "./command.js";
import { openSandbox, parsePermissions, SANDBOX_FLAGS } from "./sandbox-flags.js";
import { report } from "./terminal.js";

const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"];
const FLUSH_GRACE_MS = 1000;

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

export const command = defineCommand({
  summary: "Serve the agent tools to an MCP client, over stdio",
  operands: [],
  flags: {
    ...SANDBOX_FLAGS,
    checkpoints: { help: "Offer the checkpoint, changes and restore tools" },
    publish: {
      value: "dir",
      help: "Offer the publish tool, which keeps copies here and serves them on 127.0.0.1",
    },
  },
  async run(flags) {
    const writes = !flags["read-only"];
    if (flags.publish && !writes) throw new UsageError("--read-only contradicts --publish. Leave one out.");
    if (flags.publish && existsSync(flags.publish) && !statSync(flags.publish).isDirectory()) {
      throw new UsageError(`--publish needs a directory, and ${flags.publish} is a file.`);
    }
    const stopped = stopRequested();
    const { workspace, env } = openSandbox(flags);
    const assets = flags.publish ? openAssets(workspace, flags.publish) : undefined;
    let closeReviews: (() => Promise<void>) | undefined;
    try {
      await workspace.fs.mkdir(WORKSPACE_ROOT, { recursive: true });
      const { path: storage } = storageOf(workspace.fs);
      const attached = flags.dir !== undefined;
      if (flags.dir) await attach(workspace, flags.dir);
      if (storage) closeReviews = await openReviews(workspace, storage);
      else if (attached && writes)
        report(`Changes to ${flags.dir} cannot be applied without --storage <db>.`);
      // Loaded late, so that help and usage mistakes do not wait for the SDK.
      const { serve }: typeof import("../mcp/server.js") = require("../mcp/server.js");
      const leavesSandbox = parsePermissions(flags).some((name) => name === "net" || name === "run");
      const durable = storage !== undefined;
      const { checkpoints } = flags;
      const offer = { workspace, assets, env, durable, attached, checkpoints, writes, leavesSandbox };
      return await serve(offer, stopped, report);
    } finally {
      await closeReviews?.();
      await Promise.all([assets?.close(), workspace.close()]);
      // Answers that the client never reads would keep the process alive.
      setTimeout(() => process.exit(), FLUSH_GRACE_MS).unref();
    }
  },
});
