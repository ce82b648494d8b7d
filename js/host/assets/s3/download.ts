import type { IncomingMessage } from "node:http";
import { connectionError, type S3Error, s3Error } from "./errors.js";
import { backOff, MAX_ATTEMPTS, open, type S3Request } from "./requests.js";
import type { S3Settings } from "./settings.js";

/** An object's bytes as they are stored. A download that is cut short goes on from where it stopped. */
export async function download(
  s3: S3Settings,
  key: string,
): Promise<{ body: ReadableStream<Uint8Array>; size: number }> {
  const cancelled = new AbortController();
  const request = { action: "read the object", method: "GET", key, signal: cancelled.signal } as const;
  const first = await open(s3, request);
  const chunks = chunksOf(s3, request, first);
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => cancelled.abort(),
  });
  return { body, size: Number(first.headers["content-length"]) };
}

async function* chunksOf(s3: S3Settings, request: S3Request, first: IncomingMessage) {
  const { etag } = first.headers;
  let [response, position] = [first, 0];
  let delivered = 0;
  let failures = 0;
  for (;;) {
    try {
      for await (const chunk of response as AsyncIterable<Buffer>) {
        // A service that ignores Range starts again from the beginning.
        const fresh = chunk.subarray(delivered - position);
        position += chunk.length;
        if (fresh.length === 0) continue;
        delivered = position;
        failures = 0;
        yield fresh;
      }
      if (!(delivered < Number(first.headers["content-length"]))) return;
      throw new Error("The answer ended before the object did.");
    } catch (cause) {
      const error = connectionError(request.action, cause);
      // Only a strong ETag can show that the rest belongs to the same bytes.
      if (!etag || etag.startsWith("W/") || ++failures === MAX_ATTEMPTS) throw error;
      await backOff(failures, error, request.signal);
      [response, position] = await reopen(s3, request, etag, delivered);
    }
  }
}

/** A response that has the object's bytes from `offset` on, and the position at which it starts. */
async function reopen(
  s3: S3Settings,
  request: S3Request,
  etag: string,
  offset: number,
): Promise<[IncomingMessage, number]> {
  const changed = () => s3Error(request.action, "it changed while it was being downloaded");
  const headers = { range: `bytes=${offset}-`, "if-match": etag };
  const response = await open(s3, { ...request, headers }).catch((error: S3Error) => {
    throw error.status === 412 || error.status === 404 ? changed() : error;
  });
  const range = /^bytes (\d+)-/.exec(response.headers["content-range"] ?? "");
  const start = response.statusCode === 206 ? Number(range?.[1]) : 0;
  if (response.headers.etag === etag && start <= offset) return [response, start];
  response.destroy();
  throw response.headers.etag === etag ? s3Error(request.action, "it sent the wrong range") : changed();
}
