import { define, defineProperty } from "../core/index.js";
import { bytesOf } from "../shared/bytes.js";
import { base64, base64url, type Codec, requireCodec, utf8, utf16le } from "../shared/codecs.js";
import { isContinuation } from "../shared/utf8.js";
import { errors, validateBufferView } from "../shared/validate.js";
import { Buffer } from "./buffer.js";

/** The end of the input that cannot be decoded yet: how many bytes it has, and how many make it whole. */
type Tail = [held: number, total: number];

interface State {
  codec: Codec;
  bytes: Buffer;
  tail: Tail;
}

const NO_TAIL: Tail = [0, 0];
const STATE = Symbol("state");

export interface StringDecoder {
  encoding: string;
  [STATE]: State;
  write(chunk: string | ArrayBufferView): string;
  end(chunk?: string | ArrayBufferView): string;
}

function utf8Tail(bytes: Uint8Array): Tail {
  for (let held = 1; held <= Math.min(3, bytes.length); held++) {
    const byte = bytes[bytes.length - held] as number;
    if (isContinuation(byte)) continue;
    const total = Math.clz32(~byte << 24);
    return total > held && total <= 4 ? [held, total] : NO_TAIL;
  }
  return NO_TAIL;
}

/** As in Node, the first `owed` bytes complete what was held, and are never held again. */
function utf16Tail(bytes: Uint8Array, owed: number): Tail {
  if (bytes.length < owed) return [bytes.length, owed];
  if (bytes.length % 2) return [1, 2];
  const endsInHighSurrogate = bytes.length > owed && ((bytes[bytes.length - 1] as number) & 0xfc) === 0xd8;
  return endsInHighSurrogate ? [2, 4] : NO_TAIL;
}

function tailOf(bytes: Uint8Array, { codec, tail }: State): Tail {
  if (codec === utf8) return utf8Tail(bytes);
  if (codec === utf16le) return utf16Tail(bytes, tail[1]);
  return (codec === base64 || codec === base64url) && bytes.length % 3 ? [bytes.length % 3, 3] : NO_TAIL;
}

function stateOf(decoder: StringDecoder): State {
  const state = decoder?.[STATE];
  if (!state) throw errors().invalidThis("StringDecoder");
  return state;
}

/** A function and not a class, because libraries inherit from it with `StringDecoder.call(this)`. */
export const StringDecoder = function (this: StringDecoder, encoding?: string | null) {
  const codec = requireCodec(encoding === null || encoding === "" ? undefined : encoding);
  this.encoding = codec.name;
  define(this, STATE, { codec, bytes: Buffer.alloc(4), tail: NO_TAIL }, false);
} as unknown as { new (encoding?: string | null): StringDecoder; prototype: StringDecoder };

Object.assign(StringDecoder.prototype, {
  write(this: StringDecoder, chunk: string | ArrayBufferView): string {
    if (typeof chunk === "string") return chunk;
    validateBufferView(chunk, "buf");
    const state = stateOf(this);
    let bytes = bytesOf(chunk) as Uint8Array;
    if (state.tail[0] > 0) bytes = Buffer.concat([state.bytes.subarray(0, state.tail[0]), bytes]);
    state.tail = tailOf(bytes, state);
    const end = bytes.length - state.tail[0];
    for (let index = end; index < bytes.length; index++) state.bytes[index - end] = bytes[index] as number;
    return state.codec.decode(bytes, 0, end);
  },

  end(this: StringDecoder, chunk?: string | ArrayBufferView): string {
    const text = chunk === undefined ? "" : this.write(chunk);
    const state = stateOf(this);
    const held = state.tail[0];
    state.tail = NO_TAIL;
    return text + state.codec.decode(state.bytes, 0, held);
  },

  text(this: StringDecoder, bytes: Uint8Array, offset: number): string {
    stateOf(this).tail = NO_TAIL;
    return this.write(bytes.subarray(offset));
  },
});

function addGetter(name: string, read: (state: State) => unknown): void {
  defineProperty(StringDecoder.prototype, name, {
    configurable: true,
    enumerable: true,
    get() {
      return read(stateOf(this));
    },
  });
}

addGetter("lastChar", (state) => state.bytes);
addGetter("lastNeed", ({ tail }) => tail[1] - tail[0]);
addGetter("lastTotal", ({ tail }) => tail[1]);

export default { StringDecoder };
