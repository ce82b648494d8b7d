// The `.idx` file beside a pack, in version 2.

import { HASH, withChecksum } from "./format.js";

const MAGIC = "ff744f6300000002";
const FANOUT = 8;
const OIDS = FANOUT + 256 * 4;

export interface IndexRow {
  oid: string;
  offset: number;
  crc: number;
}

/** For a pack of under 2 GiB, whose offsets need no second table. */
export function encodeIndex(unsorted: IndexRow[], packChecksum: Buffer): Buffer {
  const rows = unsorted.toSorted((a, b) => (a.oid < b.oid ? -1 : 1));
  const bytes = Buffer.alloc(OIDS + rows.length * (HASH + 8));
  bytes.write(MAGIC, "hex");
  bytes.write(rows.map(({ oid }) => oid).join(""), OIDS, "hex");
  for (let first = 0, row = 0; first < 256; first++) {
    while (row < rows.length && bytes[OIDS + row * HASH] === first) row++;
    bytes.writeUInt32BE(row, FANOUT + first * 4);
  }
  const view = new DataView(bytes.buffer, bytes.byteOffset + OIDS + rows.length * HASH);
  rows.forEach(({ crc, offset }, row) => {
    view.setUint32(row * 4, crc);
    view.setUint32((rows.length + row) * 4, offset);
  });
  return withChecksum([bytes, packChecksum]);
}

export class PackIndex {
  readonly count: number;
  readonly #bytes: Buffer;
  readonly #view: DataView;

  constructor(path: string, bytes: Buffer) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    if (bytes.length < OIDS || bytes.toString("hex", 0, FANOUT) !== MAGIC) {
      throw new Error(`${path} is damaged, or is not a pack index of version 2`);
    }
    this.count = this.#view.getUint32(OIDS - 4);
    if (bytes.length < OIDS + this.count * (HASH + 8) + 2 * HASH) throw new Error(`${path} is cut short`);
  }

  offsetOf(oid: string): number | undefined {
    const [row] = this.#rowsStartingWith(oid);
    return row === undefined ? undefined : this.#offset(row);
  }

  startingWith(prefix: string): string[] {
    return this.#rowsStartingWith(prefix).map((row) => this.#oid(row));
  }

  rows(): IndexRow[] {
    return Array.from({ length: this.count }, (_, row) => ({
      oid: this.#oid(row),
      offset: this.#offset(row),
      crc: this.#view.getUint32(OIDS + this.count * HASH + row * 4),
    }));
  }

  /** Searches by the first four bytes as a number, which makes no strings. */
  #rowsStartingWith(prefix: string): number[] {
    const least = Number.parseInt(prefix.slice(0, 8).padEnd(8, "0"), 16);
    const most = least + 16 ** Math.max(8 - prefix.length, 0) - 1;
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#view.getUint32(OIDS + middle * HASH) < least) low = middle + 1;
      else high = middle;
    }
    const rows: number[] = [];
    for (; low < this.count && this.#view.getUint32(OIDS + low * HASH) <= most; low++) {
      if (this.#oid(low).startsWith(prefix)) rows.push(low);
    }
    return rows;
  }

  #oid(row: number): string {
    return this.#bytes.toString("hex", OIDS + row * HASH, OIDS + (row + 1) * HASH);
  }

  #offset(row: number): number {
    const offset = this.#view.getUint32(OIDS + this.count * (HASH + 4) + row * 4);
    if (offset < 2 ** 31) return offset;
    return Number(this.#view.getBigUint64(OIDS + this.count * (HASH + 8) + (offset - 2 ** 31) * 8));
  }
}
