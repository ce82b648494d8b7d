// Git's entry in its isolate. The build bundles it with cli, commands and repo, into program.json.

import { callFiles, exit } from "runtime:internal";
import * as host from "ws:host";
import { messageOf } from "../base/errors.js";
import type { GitCliInput } from "../workspace/clients/git.js";
import { failureOf, runCommandLine } from "./cli/index.js";
import { METHODS } from "./commands/index.js";
import { GitError } from "./errors.js";
import { type Failure, type Order, PIECE_BYTES } from "./messages.js";
import { Files } from "./repo/files.js";
import type { Network } from "./repo/network.js";
import type { Call } from "./repo/repository.js";
import { saveObjects } from "./store/store.js";

// Missing files are common, and nobody reads these stacks.
Error.stackTraceLimit = 0;

async function* piecesOf(id: number): AsyncIterable<Uint8Array> {
  for (let piece = await host.download(id); piece; piece = await host.download(id)) yield piece;
}

function networkOf({ wantsProgress }: Order): Network {
  return {
    async request({ body = new Uint8Array(), ...head }) {
      for (let at = 0; at < body.length; at += PIECE_BYTES) {
        await host.upload(body.subarray(at, at + PIECE_BYTES));
      }
      const { id, ...response } = await host.request(head);
      return { ...response, body: piecesOf(id) };
    },
    progress: (progress) => void (wantsProgress && host.progress(progress)),
    message: (text) => void host.message(text),
  };
}

function failureFor({ method }: Order, error: unknown): Failure {
  if (method === "cli" && !(error instanceof GitError && error.code === "EACCES")) {
    return { printed: failureOf(error) };
  }
  const own: Partial<GitError & { path: string }> = error instanceof GitError ? error : {};
  return { name: own.name ?? "GitError", message: messageOf(error), code: own.code, path: own.path };
}

export default async function run(order: Order): Promise<{ value: unknown }> {
  const { method, options, dir, root, defaultIdentity } = order;
  for (const [name, digits] of Object.entries(order.bytes)) options[name] = Buffer.from(digits, "base64");
  const call: Call = {
    files: new Files(callFiles, root),
    network: networkOf(order),
    dir,
    defaultIdentity,
    env: options.env as Call["env"],
  };
  try {
    const value = await (method === "cli"
      ? runCommandLine(call, options as unknown as GitCliInput, order.canWrite)
      : METHODS[method](call, options as never));
    await saveObjects(call.files);
    return { value };
  } catch (error) {
    await host.fail(failureFor(order, error));
    return exit(1);
  }
}
