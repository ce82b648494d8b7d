// What packages reach for in a zlib stream's `_handle`.

import { view } from "../../shared/bytes.js";
import { type Codec, NOTHING } from "../../shared/zlib/codec.js";

export type Handle = ReturnType<typeof handleOf>;

/** `state` gets the room that a write has left in the output, and then the input that it has left. */
export function handleOf(codec: Codec, state: Uint32Array) {
  return {
    close: () => codec.close(),
    reset: () => codec.reset(),
    params: (level: number, strategy: number) => codec.tune(level, strategy),

    writeSync(
      flush: number,
      input: Uint8Array | null,
      inputAt: number,
      inputLength: number,
      output: Uint8Array,
      outputAt: number,
      outputLength: number,
    ): [inputLeft: number, roomLeft: number] {
      const source = input ? view(input, inputAt, inputAt + inputLength) : NOTHING;
      const [read, written] = codec.convertInto(
        source,
        flush,
        view(output, outputAt, outputAt + outputLength),
      );
      state.set([outputLength - written, source.length - read]);
      // Callers that date from Node 8 take this in preference, and mistake the order of `state`.
      return [source.length - read, outputLength - written];
    },
  };
}
