import { messageOf } from "../../base/errors.js";
import { deflate, inflate } from "./codecs.js";
import { checkedSize, inflateExactly, type ObjectType, type StoredObject } from "./format.js";

/** This much is inflated before the header is known, and it is all of most objects. */
const START = 8192;

export function encodeLoose({ type, bytes }: StoredObject): Buffer {
  return deflate(Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]));
}

export function decodeLoose(oid: string, stored: Buffer): StoredObject {
  try {
    const start = inflate(stored, START)?.bytes;
    if (!start) throw new Error("it is cut short");
    const [header, type, size] =
      /^(blob|tree|commit|tag) (\d+)\0/.exec(start.toString("latin1", 0, 32)) ?? [];
    if (!header) throw new Error("its header is damaged");
    const length = header.length + checkedSize(Number(size));
    const whole = start.length < START ? start : inflateExactly(stored, length)?.bytes;
    if (whole?.length !== length) throw new Error("it does not have its declared size");
    return { type: type as ObjectType, bytes: whole.subarray(header.length) };
  } catch (error) {
    throw new Error(`cannot read object ${oid}: ${messageOf(error)}`);
  }
}
