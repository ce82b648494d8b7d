// How git encodes objects, alone and in packs. Every size that is read here may be forged.

import { messageOf } from "../../base/errors.js";
import { deflate, inflate, sha1 } from "./codecs.js";

export type ObjectType = "blob" | "tree" | "commit" | "tag";

export interface StoredObject {
  type: ObjectType;
  bytes: Buffer;
}

export const MIB = 1024 * 1024;
const MAX_OBJECT = 256 * MIB;
export const PACK_HEADER = 12;
export const HASH = 20;
/** By the number that a pack gives each. */
const TYPES = [undefined, "commit", "tree", "blob", "tag"] as const;

export const damaged = (what: string) => new Error(`a pack is damaged: ${what}`);

export function checkedSize(size: number): number {
  if (size <= MAX_OBJECT) return size;
  throw new Error(`an object of ${size} bytes is over the limit of ${MAX_OBJECT / MIB} MiB`);
}

export function oidOf(type: ObjectType, content: Uint8Array): string {
  return sha1(`${type} ${content.length}\0`, content).toString("hex");
}

export function withChecksum(parts: Uint8Array[]): Buffer {
  const all = Buffer.concat([...parts, Buffer.alloc(HASH)]);
  all.set(sha1(all.subarray(0, -HASH)), all.length - HASH);
  return all;
}

/** Inflates the start of `input` to exactly `size` bytes. Gives `undefined` if it needs more input. */
export function inflateExactly(input: Buffer, size: number): { bytes: Buffer; read: number } | undefined {
  let inflated: ReturnType<typeof inflate>;
  try {
    inflated = inflate(input, size + 1);
  } catch (error) {
    throw new Error(`an object is damaged: ${messageOf(error)}`);
  }
  if (!inflated || inflated.bytes.length === size) return inflated;
  if (inflated.bytes.length > size) throw new Error("an object inflates past its declared size");
  throw new Error("an object does not have its declared size");
}

export function packHeader(count: number): Buffer {
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
  header.writeUInt32BE(count, 8);
  return header;
}

/** A whole object, as a pack holds it. */
export function packEntry({ type, bytes }: StoredObject): Buffer {
  const header = [(TYPES.indexOf(type) << 4) | (bytes.length & 15)];
  for (let rest = bytes.length >>> 4; rest > 0; rest >>>= 7)
    header.push((header.pop() as number) | 128, rest & 127);
  return Buffer.concat([Buffer.from(header), deflate(bytes)]);
}

class Cursor {
  at = 0;

  constructor(readonly bytes: Buffer) {}

  byte(): number {
    const byte = this.bytes[this.at++];
    if (byte === undefined) throw damaged("an entry is cut short");
    return byte;
  }

  /** Seven bits to a byte, the lowest first. */
  size(): number {
    let size = 0;
    for (let scale = 1, byte = 128; byte & 128; scale *= 128) {
      byte = this.byte();
      size += (byte & 127) * scale;
    }
    return size;
  }
}

export interface EntryHeader {
  /** A delta has no type, and has the offset or the oid of its base. */
  type: ObjectType | undefined;
  base: number | string | undefined;
  size: number;
  length: number;
}

export function readEntryHeader(bytes: Buffer, offset: number): EntryHeader {
  const cursor = new Cursor(bytes);
  const first = cursor.byte();
  const kind = (first >> 4) & 7;
  const size = checkedSize((first & 15) + (first & 128 ? cursor.size() * 16 : 0));
  let base: number | string | undefined;
  if (kind === 6) {
    let distance = -1;
    for (let byte = 128; byte & 128; distance = (distance + 1) * 128 + (byte & 127)) byte = cursor.byte();
    base = offset - distance;
    if (distance === 0 || base < PACK_HEADER) throw damaged("a delta's base is out of bounds");
  } else if (kind === 7) {
    base = bytes.toString("hex", cursor.at, cursor.at + HASH);
    cursor.at += HASH;
  } else if (!TYPES[kind]) throw damaged(`an entry has the unknown type ${kind}`);
  return { type: TYPES[kind], base, size, length: cursor.at };
}

/** `spend` hears the size of the result before any of it is made. */
export function applyDelta(base: Buffer, delta: Buffer, spend: (bytes: number) => void): Buffer {
  const cursor = new Cursor(delta);
  if (cursor.size() !== base.length) throw damaged("a delta does not fit its base");
  const size = checkedSize(cursor.size());
  spend(size);
  const result = Buffer.allocUnsafe(size);
  let filled = 0;
  while (cursor.at < delta.length) {
    const command = cursor.byte();
    let [source, start, length] = [delta, cursor.at, command];
    if (command & 128) {
      [source, start, length] = [base, 0, 0];
      for (let bit = 0; bit < 4; bit++) if (command & (1 << bit)) start += cursor.byte() * (1 << (8 * bit));
      for (let bit = 0; bit < 3; bit++) if (command & (16 << bit)) length += cursor.byte() * (1 << (8 * bit));
      length ||= 0x10000;
    } else cursor.at += length;
    if (length === 0 || start + length > source.length || filled + length > size) {
      throw damaged("a delta reaches out of bounds");
    }
    if (length < 64) for (let at = 0; at < length; at++) result[filled + at] = source[start + at] as number;
    else result.set(source.subarray(start, start + length), filled);
    filled += length;
  }
  if (filled !== size) throw damaged("a delta does not have its declared size");
  return result;
}

/** The objects that one names. A commit's tree comes first. */
export function linksOf({ type, bytes }: StoredObject): string[] {
  if (type === "blob") return [];
  if (type !== "tree") {
    const pattern =
      type === "tag" ? /^object [0-9a-f]{40}\n/ : /^tree [0-9a-f]{40}\n(parent [0-9a-f]{40}\n)*/;
    const gap = bytes.indexOf("\n\n");
    const oids = pattern
      .exec(bytes.toString("latin1", 0, gap < 0 ? bytes.length : gap + 1))?.[0]
      .match(/[0-9a-f]{40}/g);
    if (!oids) throw new Error(`a ${type} is damaged`);
    return oids;
  }
  const oids: string[] = [];
  visitTree(bytes, (oid) => oids.push(oid));
  return oids;
}

/** Passes over submodules, which are in other repositories. */
export function visitTree(bytes: Buffer, visit: (oid: string, isTree: boolean) => void): void {
  for (let at = 0; at < bytes.length; ) {
    const end = bytes.indexOf(0, at) + 1;
    if (end === 0 || end + HASH > bytes.length) throw new Error("a tree is damaged");
    let mode = 0;
    for (; at < end && bytes[at] !== 0x20; at++) mode = mode * 8 + ((bytes[at] as number) & 7);
    if (mode !== 0o160000) visit(bytes.toString("hex", end, end + HASH), mode === 0o40000);
    at = end + HASH;
  }
}
