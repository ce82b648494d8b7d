import type { ServerContext } from "@modelcontextprotocol/server";

/** Clients can put off their timeout at each notification, so a silent run needs some too. */
const HEARTBEAT_MS = 2000;
const MAX_MESSAGE_LENGTH = 200;

interface Streams {
  stdout: string;
  stderr: string;
}

export interface Progress {
  report(snapshot: unknown): void;
  stop(): void;
}

function lastLineOf(text: string): string {
  const end = text.trimEnd().slice(-MAX_MESSAGE_LENGTH);
  // The cut may have split a surrogate pair, which strict JSON parsers refuse.
  return Buffer.from(end.slice(end.lastIndexOf("\n") + 1)).toString();
}

/** Tells the client of a run's latest line of output, if its request asked for progress. */
export function startProgress({ mcpReq: request }: ServerContext): Progress | undefined {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  let message = "Running";
  let seen: Streams = { stdout: "", stderr: "" };

  const notify = () => {
    if (request.signal.aborted) return;
    const params = { progressToken, progress: ++progress, message };
    // It fails only once the connection has closed, and that ends the call too.
    request.notify({ method: "notifications/progress", params }).catch(() => {});
  };
  const heartbeat = setInterval(notify, HEARTBEAT_MS);

  return {
    report(snapshot) {
      const streams = snapshot as Streams & { exitCode?: number | null };
      if (streams.exitCode !== null) return;
      message = lastLineOf(streams.stdout === seen.stdout ? streams.stderr : streams.stdout) || message;
      seen = streams;
      notify();
      heartbeat.refresh();
    },
    stop: () => clearInterval(heartbeat),
  };
}
