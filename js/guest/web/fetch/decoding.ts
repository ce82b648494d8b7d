// Undoes a response's `Content-Encoding`, no faster than the result is read.

import { Codec, NO_FLUSH } from "../../shared/zlib/codec.js";
import { type Mode, settingsOf } from "../../shared/zlib/options.js";
import type { Feed } from "./body.js";
import { networkError } from "./exchange.js";

const MAX_CODINGS = 5;

const MODES = new Map<string, Mode>([
  ["gzip", "Gunzip"],
  ["x-gzip", "Gunzip"],
  ["deflate", "Inflate"],
  ["br", "BrotliDecompress"],
]);

/** It never flushes, so a stream that lacks its trailer is accepted, as it is by Node and browsers. */
function decoded(source: Feed, mode: Mode): Feed {
  let codec: Codec | undefined;
  let pieces: Iterator<Uint8Array, void> | undefined;
  let isClosed = false;

  function close(reason?: unknown): void {
    if (!isClosed) codec?.close();
    isClosed = true;
    source.cancel(reason);
  }

  function nextPiece(): Uint8Array | undefined {
    try {
      return pieces?.next().value ?? undefined;
    } catch (error) {
      // A lack of memory is no fault of the network.
      throw error instanceof RangeError ? error : networkError(error, "terminated");
    }
  }

  async function read(): Promise<Uint8Array | undefined> {
    while (!isClosed) {
      const piece = nextPiece();
      if (piece) return piece;
      const chunk = await source.read();
      if (!chunk || isClosed) break;
      // Some servers send "deflate" without its header, whose low four bits are always 8.
      codec ??= new Codec(settingsOf(mode === "Inflate" && (chunk[0] ?? 8) % 16 !== 8 ? "InflateRaw" : mode));
      pieces = codec.convert(chunk, NO_FLUSH);
    }
    close();
    return undefined;
  }

  return {
    read: () =>
      read().catch((error) => {
        close(error);
        throw error;
      }),
    cancel: close,
  };
}

/** A body with a coding that is not known is left as it came. */
export function decode(source: Feed, codings: string): Feed {
  const modes = codings.split(",").map((coding) => MODES.get(coding.trim().toLowerCase()));
  if (modes.length > MAX_CODINGS) {
    source.cancel();
    throw networkError(new Error(`the response has more than ${MAX_CODINGS} content codings`));
  }
  return modes.every((mode) => mode !== undefined) ? modes.reduceRight(decoded, source) : source;
}
