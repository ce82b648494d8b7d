import type { Files } from "../repo/files.js";
import {
  applyDelta,
  checkedSize,
  damaged,
  type EntryHeader,
  HASH,
  inflateExactly,
  MIB,
  readEntryHeader,
  type StoredObject,
} from "./format.js";

const BLOCK = 128 * 1024;
const LONGEST_HEADER = 32;
/** Git itself makes no chain longer than 4,095. */
const MAX_CHAIN = 10_000;

/** Keeps what was used lately, in two generations of `capacity` bytes each. */
class Recent<Value> {
  #young = new Map<string, Value>();
  #old = new Map<string, Value>();
  #size = 0;

  constructor(
    readonly capacity: number,
    readonly sizeOf: (value: Value) => number,
  ) {}

  get(key: string): Value | undefined {
    const young = this.#young.get(key);
    const old = young ? undefined : this.#old.get(key);
    if (old) this.set(key, old);
    return young ?? old;
  }

  set(key: string, value: Value): void {
    const size = this.sizeOf(value);
    this.#size += size;
    if (this.#size > this.capacity) [this.#old, this.#young, this.#size] = [this.#young, new Map(), size];
    if (size <= 4 * this.capacity) this.#young.set(key, value);
  }
}

/** What all the packs of a repository may keep in memory. */
export class PackCache {
  readonly blocks = new Recent<Promise<Buffer>>(8 * MIB, () => BLOCK);
  readonly objects = new Recent<StoredObject>(16 * MIB, ({ bytes }) => bytes.length + 256);
  packs = 0;
}

/** A pack file, which is read by range. */
export class Pack {
  /** Hears of each number of bytes before they are inflated, or made from a delta. */
  spend: (bytes: number) => void = () => {};
  readonly #files: Files;
  readonly #cache: PackCache;
  readonly #key: string;

  constructor(
    files: Files,
    cache: PackCache,
    readonly path: string,
    readonly size: number,
    readonly offsetOf: (oid: string) => number | undefined,
  ) {
    this.#files = files;
    this.#cache = cache;
    this.#key = `${cache.packs++}:`;
  }

  /** The entry at `offset`: inflated in `bytes`, and as it is stored in `raw`. */
  async entry(offset: number): Promise<EntryHeader & { bytes: Buffer; raw: Buffer }> {
    const { type, base, size, length } = readEntryHeader(await this.#range(offset, LONGEST_HEADER), offset);
    this.spend(size);
    // Only inflating tells where an entry ends. The first guess is enough for what zlib writes.
    for (const most of [size + (size >> 9) + 64, 2 * size + BLOCK]) {
      const stored = await this.#range(offset, length + most);
      const found = inflateExactly(stored.subarray(length), size);
      if (found)
        return { type, base, size, length, bytes: found.bytes, raw: stored.subarray(0, length + found.read) };
    }
    throw damaged("an entry is cut short");
  }

  async read(start: number): Promise<StoredObject> {
    const chain: { offset: number; delta: Buffer }[] = [];
    let [offset, held] = [start, 0];
    let object = this.#cache.objects.get(this.#key + offset);
    while (!object) {
      const { type, base, bytes } = await this.entry(offset);
      if (type) {
        object = this.remember(offset, { type, bytes });
        break;
      }
      held = checkedSize(held + bytes.length);
      if (chain.push({ offset, delta: bytes }) > MAX_CHAIN)
        throw damaged("deltas form a cycle, or too long a chain");
      const next = typeof base === "string" ? this.offsetOf(base) : base;
      if (next === undefined) throw damaged(`the base ${base} of a delta is missing`);
      offset = next;
      object = this.#cache.objects.get(this.#key + offset);
    }
    for (const link of chain.reverse()) {
      object = this.remember(link.offset, {
        type: object.type,
        bytes: applyDelta(object.bytes, link.delta, this.spend),
      });
    }
    return object;
  }

  remember(offset: number, object: StoredObject): StoredObject {
    this.#cache.objects.set(this.#key + offset, object);
    return object;
  }

  /** Stops before the checksum at the end of the pack. */
  async #range(start: number, length: number): Promise<Buffer> {
    const end = Math.min(start + length, this.size - HASH);
    if (end <= start) throw damaged("it is cut short");
    if (end - start > BLOCK) return this.#files.readRange(this.path, start, end - start);
    const from = start % BLOCK;
    const first = (await this.#block(start - from)).subarray(from, from + end - start);
    const rest = from + end - start - BLOCK;
    return rest <= 0
      ? first
      : Buffer.concat([first, (await this.#block(start - from + BLOCK)).subarray(0, rest)]);
  }

  #block(start: number): Promise<Buffer> {
    let block = this.#cache.blocks.get(this.#key + start);
    if (!block) {
      block = this.#files.readRange(this.path, start, Math.min(BLOCK, this.size - start));
      this.#cache.blocks.set(this.#key + start, block);
    }
    return block;
  }
}
