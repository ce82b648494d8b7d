// A body for a child's stdin.

import type { ReadableStream } from "web-streams-polyfill";
import { load, op } from "../../core/index.js";
import { bytesOf } from "../../shared/bytes.js";
import { STDIN_CHUNK_BYTES, stdinReady, tryStdin } from "../../shared/stdin.js";
import { encodeUtf8 } from "../../shared/utf8.js";
import { errors } from "../../shared/validate.js";
import { blobs, streams } from "../../web/fetch/lazy.js";

/** One child's reading of a body. */
export interface Source {
  read(): Promise<{ done: boolean; value?: unknown }>;
  cancel(): Promise<void>;
  releaseLock(): void;
}

/** Throws if the body is a stream that has been used. */
export type Body = () => Source;

export function chunkOf(chunk: unknown): Uint8Array {
  const bytes = typeof chunk === "string" ? encodeUtf8(chunk) : bytesOf(chunk);
  if (bytes) return bytes;
  throw errors().invalidArgType("chunk", ["string", "ArrayBuffer", "TypedArray", "DataView"], chunk);
}

function once(value: string | Uint8Array): Source {
  let reads = 0;
  return { read: async () => ({ done: reads++ > 0, value }), async cancel() {}, releaseLock() {} };
}

/** Each child gets the whole of bytes that came with the run. Of a stream, it gets what is left. */
function inherited(): Source {
  const whole = op<Uint8Array | undefined>("request", 0, "stdin.whole");
  if (whole) return once(whole);
  let isCancelled = false;
  return {
    async read() {
      while (!isCancelled) {
        const value = tryStdin(STDIN_CHUNK_BYTES);
        if (value) return { done: value.length === 0, value };
        await stdinReady();
      }
      return { done: true };
    },
    async cancel() {
      isCancelled = true;
    },
    releaseLock() {},
  };
}

function readerOf(stream: ReadableStream | null): Source {
  if (stream === null) return once("");
  if (!stream.locked && !streams().isDisturbed(stream)) return stream.getReader();
  throw errors().invalidState("The stream given as stdin is locked or has been read", TypeError);
}

/** `undefined` where the guest runtime has nothing to write. */
export function bodyOf(stdin: unknown): Body | undefined {
  if (stdin === "null" || stdin === "piped") return undefined;
  if (stdin === "inherit") return inherited;
  const whole = typeof stdin === "string" ? stdin : bytesOf(stdin);
  if (whole !== undefined) return () => once(whole);
  if (blobs().isBlob(stdin)) return () => once(blobs().contentsOf(stdin));
  if (stdin instanceof streams().ReadableStream) return () => readerOf(stdin);
  if (stdin instanceof load<typeof import("../../web/response.js")>("web/response").Response) {
    return () => readerOf((stdin as unknown as { body: ReadableStream | null }).body);
  }
  const kinds = ["string", "ArrayBuffer", "TypedArray", "Blob", "Response", "ReadableStream"];
  throw errors().invalidArgType("options.stdin", kinds, stdin);
}
