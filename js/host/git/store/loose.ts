import { constants, inflateSync } from "node:zlib";
import { messageOf } from "../../base/errors.js";
import { checkedSize, compress, inflateExactly, type ObjectType, type StoredObject } from "./format.js";

/** Deflate shrinks by at most about 1,000 times, so this much can be inflated unseen. */
const HARMLESS = 2048;

export function encodeLoose({ type, bytes }: StoredObject): Buffer {
  return compress(Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]));
}

export function decodeLoose(oid: string, stored: Buffer): StoredObject {
  try {
    const isSmall = stored.length <= HARMLESS;
    const start = inflateSync(
      stored.subarray(0, HARMLESS),
      isSmall ? {} : { finishFlush: constants.Z_SYNC_FLUSH },
    );
    const [header, type, size] =
      /^(blob|tree|commit|tag) (\d+)\0/.exec(start.toString("latin1", 0, 32)) ?? [];
    if (!header) throw new Error("its header is damaged");
    const length = header.length + checkedSize(Number(size));
    const whole = isSmall ? start : inflateExactly(stored, length);
    if (whole?.length !== length) throw new Error("it does not have its declared size");
    return { type: type as ObjectType, bytes: whole.subarray(header.length) };
  } catch (error) {
    throw new Error(`cannot read object ${oid}: ${messageOf(error)}`);
  }
}
