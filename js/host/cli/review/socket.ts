// The socket on which the owner of a storage file serves the reviewing commands.
// A connection carries one request and one answer, each as JSON up to the end of its stream.

import { once } from "node:events";
import { chmodSync, lstatSync, realpathSync, unlinkSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { basename, dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { hasCode, messageOf } from "../../base/errors.js";
import { openDirectory } from "../../host-directory/host-side.js";
import type { Workspace } from "../../workspace/workspace.js";
import { perform, type Request } from "./operations.js";

type Answer = { output: string } | { error: string };

/** The least of the systems' limits. Node would cut a longer path short, and use another file. */
const MAX_ADDRESS_BYTES = 103;
const MAX_REQUEST_BYTES = 16 * 2 ** 20;

const socketOf = (storage: string) => `${realpathSync(storage)}-sock`;

/** A short way to `path`, which holds until `close`. */
function addressOf(path: string): { address: string; close(): void } {
  if (Buffer.byteLength(path) <= MAX_ADDRESS_BYTES) return { address: path, close() {} };
  const directory = openDirectory(dirname(path));
  const address = join(directory.path, basename(path));
  if (Buffer.byteLength(address) <= MAX_ADDRESS_BYTES) return { address, close: directory.close };
  directory.close();
  throw new Error(`the path ${path} is too long for a socket`);
}

/** Call it only while `workspace` owns `storage`. Gives the function that stops serving. */
export async function serveReviews(workspace: Workspace, storage: string): Promise<() => Promise<void>> {
  const path = socketOf(storage);
  const left = lstatSync(path, { throwIfNoEntry: false });
  if (left && !left.isSocket()) throw new Error(`${path} exists, and is not a socket`);
  // The storage has one owner, so this is from a server that was killed.
  if (left) unlinkSync(path);

  const clients = new Set<Socket>();
  const working = new Set<Promise<unknown>>();
  const server = createServer({ allowHalfOpen: true }, (client) => {
    clients.add(client);
    client.on("close", () => clients.delete(client)).on("error", () => client.destroy());
    const pieces: Buffer[] = [];
    client.on("data", (piece: Buffer) => {
      if (client.bytesRead > MAX_REQUEST_BYTES) client.destroy();
      else pieces.push(piece);
    });
    client.on("end", () => {
      const work = answerTo(workspace, Buffer.concat(pieces)).then((answer) => {
        client.end(JSON.stringify(answer));
        working.delete(work);
      });
      working.add(work);
    });
  });

  const { address, close } = addressOf(path);
  // `listen` makes the file before it returns, so there is no moment at which others could connect.
  const umask = process.umask(0o077);
  try {
    server.listen(address);
  } finally {
    process.umask(umask);
  }
  await once(server, "listening").catch((error: unknown) => {
    close();
    throw error;
  });
  chmodSync(path, 0o600);

  return async () => {
    server.close();
    close();
    // An apply that has begun is finished.
    while (working.size > 0) await Promise.all(working);
    for (const client of clients) client.destroy();
  };
}

async function answerTo(workspace: Workspace, request: Buffer): Promise<Answer> {
  try {
    return { output: await perform(workspace, JSON.parse(request.toString())) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

/** The output of the server that owns `storage`, or `undefined` if none is listening. */
export async function askOwner(storage: string, request: Request): Promise<string | undefined> {
  const path = socketOf(storage);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  // In a shared directory, another user could have put one there to show a false diff.
  if (!stats?.isSocket() || stats.uid !== process.geteuid?.()) return undefined;
  const { address, close } = addressOf(path);
  const server = connect(address);
  try {
    await once(server, "connect");
  } catch (error) {
    if (hasCode(error, "ECONNREFUSED", "ENOENT")) return undefined;
    throw error;
  } finally {
    close();
  }
  server.end(JSON.stringify(request));
  const answer = (await json(server).catch(() => ({
    error: "The server that owns the storage stopped before it answered.",
  }))) as Answer;
  if ("error" in answer) throw new Error(answer.error);
  return answer.output;
}
