import { load } from "../../core/index.js";
import { bytesOf } from "../../shared/bytes.js";
import { TextDecoder } from "../../web/encoding.js";
import { Buffer } from "../buffer.js";

type Source = AsyncIterable<unknown>;

const blobs = () => load<typeof import("../../web/blob.js")>("web/blob");

/** Takes a chunk as the `Blob` constructor takes a part. */
function chunkBytes(chunk: unknown): Uint8Array {
  const bytes = bytesOf(chunk);
  if (bytes) return bytes;
  return typeof chunk === "object" && blobs().isBlob(chunk)
    ? blobs().contentsOf(chunk)
    : Buffer.from(`${chunk}`);
}

async function buffer(stream: Source): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  for await (const chunk of stream) parts.push(chunkBytes(chunk));
  return Buffer.concat(parts);
}

async function arrayBuffer(stream: Source): Promise<ArrayBuffer> {
  return (await buffer(stream)).buffer;
}

async function bytes(stream: Source): Promise<Uint8Array> {
  return new Uint8Array(await arrayBuffer(stream));
}

async function blob(stream: Source): Promise<object> {
  return blobs().blobOver(await bytes(stream));
}

async function text(stream: Source): Promise<string> {
  const decoder = new TextDecoder();
  let whole = "";
  for await (const chunk of stream) {
    whole += typeof chunk === "string" ? chunk : decoder.decode(chunk as Uint8Array, { stream: true });
  }
  return whole + decoder.decode();
}

async function json(stream: Source): Promise<unknown> {
  return JSON.parse(await text(stream));
}

export default { arrayBuffer, blob, buffer, bytes, text, json };
