// Takes in a pack from a server, and trusts nothing about it.

import { remembered } from "../../base/remembered.js";
import type { GitProgress } from "../../workspace/clients/git.js";
import { crc32, Sha1 } from "./codecs.js";
import { damaged, HASH, linksOf, MIB, oidOf, PACK_HEADER, type StoredObject } from "./format.js";
import { Pack } from "./pack.js";
import type { IndexRow } from "./pack-index.js";
import type { ObjectStore } from "./store.js";

const MAX_PACK = 2048 * MIB;
/** A pack may inflate to this much, and to `MAX_RATIO` times its own size on top. */
const MAX_INFLATED = 1024 * MIB;
const MAX_RATIO = 32;
const PIECE = 2 * MIB;
const PROGRESS_STEP = 1024;

/** Writes the pack to `path` as it comes, and checks its two ends. */
async function download(store: ObjectStore, path: string, chunks: AsyncIterable<Buffer>) {
  const hash = new Sha1();
  let held: Buffer[] = [];
  let [size, written, count] = [0, 0, 0];
  /** The last bytes may be the checksum, so they stay behind. */
  async function writeHeld(): Promise<void> {
    const all = Buffer.concat(held);
    const piece = all.subarray(0, -HASH);
    if (written === 0) {
      if (piece.length < PACK_HEADER) throw damaged("it is cut short");
      if (!/^5041434b0000000[23]$/.test(piece.toString("hex", 0, 8)))
        throw damaged("its header is not a pack's");
      count = piece.readUInt32BE(8);
    }
    hash.update(piece);
    await (written === 0 ? store.files.write(path, piece) : store.files.append(path, piece));
    written += piece.length;
    held = [all.subarray(-HASH)];
  }
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size >= MAX_PACK) throw new Error("the pack is over the limit of 2 GiB");
    if (size - written >= PIECE) await writeHeld();
  }
  await writeHeld();
  const checksum = Buffer.concat(held);
  if (!hash.digest().equals(checksum)) throw damaged("it is cut short, or its checksum is wrong");
  await store.files.append(path, checksum);
  return { size, count, checksum };
}

/** Fails unless the store then has all that the pack's objects name, but for the parents of `shallow` commits. */
export async function receivePack(
  store: ObjectStore,
  chunks: AsyncIterable<Buffer>,
  shallow: ReadonlySet<string>,
  progress: (progress: GitProgress) => void,
): Promise<void> {
  const incoming = `${store.dir}/pack/tmp_pack`;
  const { size, count, checksum } = await download(store, incoming, chunks);
  if (count === 0) return store.files.remove(incoming);
  const path = `${store.dir}/pack/pack-${checksum.toString("hex")}.pack`;
  await store.files.rename(incoming, path);

  const rows = new Map<string, IndexRow>();
  const pack = new Pack(store.files, store.cache, path, size, (oid) => rows.get(oid)?.offset);
  let allowed = MAX_INFLATED + MAX_RATIO * size;
  pack.spend = (bytes) => {
    allowed -= bytes;
    if (allowed < 0)
      throw new Error(`the pack inflates past the limit of 1 GiB plus ${MAX_RATIO} times its size`);
  };
  const named = new Set<string>();
  function note(object: StoredObject, place: { offset: number; crc: number }): IndexRow {
    const row = { oid: oidOf(object.type, object.bytes), offset: place.offset, crc: place.crc };
    if (rows.has(row.oid)) throw damaged(`it holds ${row.oid} twice`);
    rows.set(row.oid, row);
    for (const oid of linksOf(object).slice(0, shallow.has(row.oid) ? 1 : undefined)) named.add(oid);
    if (rows.size % PROGRESS_STEP === 0 || rows.size === count) {
      progress({ phase: "Receiving objects", loaded: rows.size, total: count });
    }
    return row;
  }

  const deltas = new Map<number | string | undefined, { offset: number; crc: number }[]>();
  let offset = PACK_HEADER;
  for (let done = 0; done < count; done++) {
    const { type, base, bytes, raw } = await pack.entry(offset);
    const place = { offset, crc: crc32(raw) };
    if (type) note(pack.remember(offset, { type, bytes }), place);
    else remembered(deltas, base, () => []).push(place);
    offset += raw.length;
  }
  if (offset !== size - HASH) throw damaged("it has more than its objects");

  // Depth first, so that each delta's base is still in the cache.
  const deltasOn = (row: IndexRow) => [...(deltas.get(row.offset) ?? []), ...(deltas.get(row.oid) ?? [])];
  const waiting = deltas.size > 0 ? [...rows.values()].flatMap(deltasOn) : [];
  for (let place = waiting.pop(); place; place = waiting.pop()) {
    for (const next of deltasOn(note(await pack.read(place.offset), place))) waiting.push(next);
  }
  if (rows.size < count) throw damaged(`${count - rows.size} deltas have no base, or form a cycle`);

  for (const oid of named) {
    if (!rows.has(oid) && !(await store.has(oid)))
      throw new Error(`the remote did not send the object ${oid}`);
  }
  pack.spend = () => {};
  await store.adopt(pack, [...rows.values()], checksum);
}
