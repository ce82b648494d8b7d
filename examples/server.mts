// POST a program to /run, and get the run's events as they happen, one line of JSON each.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { WorkerJavaScriptBackend, Workspace } from "workcell";

const MAX_SOURCE_BYTES = 100_000;

const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend()] });

/** Why the request is refused, if it is. */
function refusal({ method, url, headers }: IncomingMessage): [status: number, message: string] | undefined {
  if (method !== "POST" || url !== "/run") return [404, "POST a program to /run."];
  // Any web page can make a browser post to loopback, but not without this header.
  if (headers.origin !== undefined) return [403, "Requests from web pages are refused."];
  if (headers["content-length"] === undefined) return [411, "Send a Content-Length."];
  if (Number(headers["content-length"]) > MAX_SOURCE_BYTES) return [413, "The program is too long."];
  return undefined;
}

async function streamRun(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const client = new AbortController();
  response.on("close", () => client.abort());

  const run = await workspace.runtime.exec(await text(request), { encoding: "utf8", signal: client.signal });
  response.writeHead(200, { "content-type": "application/x-ndjson" }).flushHeaders();
  try {
    await pipeline(async function* () {
      for await (const event of run) yield `${JSON.stringify(event)}\n`;
    }, response);
  } finally {
    const { status } = await (await workspace.runtime.getExec(run.id)).result();
    console.log(`Run ${run.id} ${status}`);
  }
}

const server = createServer((request, response) => {
  const fail = (status: number, message: string) => response.writeHead(status).end(`${message}\n`);
  const refused = refusal(request);
  if (refused) return fail(...refused);
  // `exec` rejects a program that does not parse, or that imports what it may not.
  return streamRun(request, response).catch((error: Error) =>
    response.headersSent ? response.destroy() : fail(400, error.message),
  );
});

server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
