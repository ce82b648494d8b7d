// The client's two transports, made to notice a lost server and to leave nothing behind.

import type { ChildProcess } from "node:child_process";
import { statSync } from "node:fs";
import type { Readable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { RequestId, Transport } from "@modelcontextprotocol/client";
import { STREAM_ENDED } from "./failures.js";
import type { Target } from "./options.js";
import type { Peer } from "./peer.js";

export interface Channel {
  transport: Transport;
  /** The end of what the server wrote to its stderr. */
  stderr(): string;
  close(): Promise<void>;
}

const KEPT_STDERR = 16_384;
const DRAIN_MS = 200;
const FAREWELL_MS = 2000;
/** The transport would wait four seconds, as long as a client does before it kills `workcell mcp` itself. */
const KILL_MS = 3000;

export function stdioChannel(peer: Peer, { command, args, env, cwd }: Target & { kind: "command" }): Channel {
  // Node would report this as a missing command.
  if (cwd !== undefined && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`its cwd, ${JSON.stringify(cwd)}, is not a directory`);
  }
  const transport = new peer.StdioClientTransport({ command, args, env, cwd, stderr: "pipe" });
  let stderr = "";
  (transport.stderr as Readable).setEncoding("utf8").on("data", (text) => {
    stderr = (stderr + text).slice(-KEPT_STDERR);
  });

  let child: ChildProcess | undefined;
  let ended: Promise<unknown> | undefined;
  const start = transport.start.bind(transport);
  transport.start = async () => {
    await start();
    // The transport waits for the pipes to close, which a process that the server left running can prevent.
    child = (transport as unknown as { _process?: ChildProcess })._process;
    if (!child) return;
    const { stdio } = child;
    // Each call that finds the pipe full adds a listener.
    child.stdin?.setMaxListeners(0);
    ended = new Promise((resolve) => child?.once("close", resolve));
    child.once("exit", () => {
      setTimeout(() => {
        for (const pipe of stdio) pipe?.destroy();
      }, DRAIN_MS).unref();
    });
  };
  return {
    transport,
    stderr: () => stderr,
    async close() {
      const timer = setTimeout(() => child?.kill("SIGKILL"), KILL_MS);
      await transport.close();
      await ended;
      clearTimeout(timer);
    },
  };
}

export function httpChannel(peer: Peer, { url, headers }: Target & { kind: "url" }): Channel {
  const transport = new peer.StreamableHTTPClientTransport(url, { requestInit: { headers } });
  const send = transport.send.bind(transport);
  const streams = new Map<RequestId, AbortController>();

  // Left alone, a request whose stream breaks waits for its timeout, and a cancelled one keeps its socket.
  transport.send = async (message, options) => {
    if (!("method" in message)) return await send(message, options);
    if (message.method === "notifications/cancelled") {
      const stream = streams.get(message.params?.requestId as RequestId);
      return await send(message, options).finally(() => stream?.abort());
    }
    if (!("id" in message) || !message.method.startsWith("tools/")) return await send(message, options);
    const { id } = message;
    const stream = new AbortController();
    stream.signal.addEventListener("abort", () => streams.delete(id));
    if (!options?.requestSignal) streams.set(id, stream);
    await send(message, {
      ...options,
      requestSignal: options?.requestSignal ?? stream.signal,
      onRequestStreamEnd() {
        streams.delete(id);
        // The client drops this if the request has had its answer.
        transport.onmessage?.({ jsonrpc: "2.0", id, error: { code: -32000, message: STREAM_ENDED } });
      },
    }).catch((error) => {
      streams.delete(id);
      throw error;
    });
  };
  // An answer in plain JSON has no stream whose end would say so. The client calls this before its own handler.
  transport.onmessage = (message) => {
    if (!("method" in message)) streams.delete(message.id as RequestId);
  };
  return {
    transport,
    stderr: () => "",
    async close() {
      const farewell = transport.terminateSession().catch(() => {});
      await Promise.race([farewell, delay(FAREWELL_MS, undefined, { ref: false })]);
      await transport.close();
    },
  };
}
