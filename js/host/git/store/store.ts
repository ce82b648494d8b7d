import { inBatches } from "../../base/batches.js";
import { remembered } from "../../base/remembered.js";
import type { Files } from "../repo/files.js";
import { crc32 } from "./codecs.js";
import {
  checkedSize,
  HASH,
  MIB,
  oidOf,
  PACK_HEADER,
  packEntry,
  packHeader,
  type StoredObject,
  withChecksum,
} from "./format.js";
import { decodeLoose, encodeLoose } from "./loose.js";
import { Pack, PackCache } from "./pack.js";
import { encodeIndex, type IndexRow, PackIndex } from "./pack-index.js";

/** As git's `unpackLimit`: fewer new objects than this get a file each. */
const FEWEST_PACKED = 100;
const MOST_UNSAVED = 32 * MIB;
const MOST_PACKS = 20;
const MOST_JOINED = 32 * MIB;

interface IndexedPack {
  pack: Pack;
  index: PackIndex;
}

const noop = () => {};
const storesByCall = new WeakMap<Files, Map<string, ObjectStore>>();

/** Every call that may have written objects ends with this. */
export async function saveObjects(files: Files): Promise<void> {
  for (const store of storesByCall.get(files)?.values() ?? []) await store.finish();
}

/** An `objects` directory, for one call. New objects wait in memory, so that many can share a pack. */
export class ObjectStore {
  readonly cache = new PackCache();
  readonly #unsaved = new Map<string, StoredObject>();
  readonly #listings = new Map<string, Promise<Set<string>>>();
  #unsavedBytes = 0;
  #saving: Promise<void> = Promise.resolve();
  #reading: Promise<void> = Promise.resolve();
  #loading: Promise<IndexedPack[]> | undefined;
  #hasNewPack = false;

  private constructor(
    readonly files: Files,
    readonly dir: string,
  ) {}

  static of(files: Files, dir: string): ObjectStore {
    if (!storesByCall.has(files)) storesByCall.set(files, new Map());
    return remembered(
      storesByCall.get(files) as Map<string, ObjectStore>,
      dir,
      () => new ObjectStore(files, dir),
    );
  }

  /** The bytes may be shared with other readers. */
  async read(oid: string): Promise<StoredObject | undefined> {
    const unsaved = this.#unsaved.get(oid);
    if (unsaved) return unsaved;
    for (const { pack } of await this.#packs()) {
      const offset = pack.offsetOf(oid);
      if (offset === undefined) continue;
      // One at a time, or a batch of large files would all be in memory together.
      const reading = this.#reading.then(() => pack.read(offset));
      this.#reading = reading.then(noop, noop);
      return reading;
    }
    const stored = await this.files.read(this.#loosePath(oid));
    return stored && decodeLoose(oid, stored);
  }

  async has(oid: string): Promise<boolean> {
    if (this.#unsaved.has(oid) || (await this.#isPacked(oid))) return true;
    return (await this.#loose(oid.slice(0, 2))).has(oid.slice(2));
  }

  async startingWith(prefix: string): Promise<string[]> {
    const packed = (await this.#packs()).flatMap(({ index }) => index.startingWith(prefix));
    const found = new Set(packed);
    const [directory, start] = [prefix.slice(0, 2), prefix.slice(2)];
    for (const rest of await this.#loose(directory)) {
      if (rest.length === 38 && rest.startsWith(start)) found.add(directory + rest);
    }
    for (const oid of this.#unsaved.keys()) if (oid.startsWith(prefix)) found.add(oid);
    return [...found].sort();
  }

  async packedCount(): Promise<number> {
    return (await this.#packs()).reduce((sum, { index }) => sum + index.count, 0);
  }

  async write(object: StoredObject): Promise<string> {
    const size = checkedSize(object.bytes.length);
    const oid = oidOf(object.type, object.bytes);
    if ((await this.#isPacked(oid)) || this.#unsaved.has(oid)) return oid;
    this.#unsaved.set(oid, object);
    this.#unsavedBytes += size;
    if (this.#unsavedBytes > MOST_UNSAVED) await this.#save();
    return oid;
  }

  /** Makes a pack that has been written part of the store. */
  async adopt(pack: Pack, rows: IndexRow[], checksum: Buffer): Promise<void> {
    const packs = await this.#packs();
    const [path, bytes] = [pack.path.replace(/pack$/, "idx"), encodeIndex(rows, checksum)];
    await this.files.write(path, bytes);
    if (packs.some((known) => known.pack.path === pack.path)) return;
    packs.unshift({ pack, index: new PackIndex(path, bytes) });
    this.#hasNewPack = true;
  }

  async finish(): Promise<void> {
    await this.#save();
    if (this.#hasNewPack && (await this.#packs()).length > MOST_PACKS) await this.#joinSmallPacks();
  }

  #save(): Promise<void> {
    this.#unsavedBytes = 0;
    this.#saving = this.#saving.then(async () => {
      const objects = [...this.#unsaved];
      if (objects.length < FEWEST_PACKED) {
        await inBatches(objects, ([oid, object]) =>
          this.files.create(this.#loosePath(oid), encodeLoose(object)),
        );
        this.#listings.clear();
      } else {
        let end = PACK_HEADER;
        const entries = objects.map(([oid, object]) => {
          const entry = packEntry(object);
          end += entry.length;
          return { entry, oid, offset: end - entry.length, crc: crc32(entry) };
        });
        await this.#writePack(
          entries.map(({ entry }) => entry),
          entries,
        );
      }
      for (const [oid] of objects) this.#unsaved.delete(oid);
    });
    return this.#saving;
  }

  async #writePack(parts: Buffer[], rows: IndexRow[]): Promise<void> {
    const bytes = withChecksum([packHeader(rows.length), ...parts]);
    const checksum = bytes.subarray(-HASH);
    const path = `${this.dir}/pack/pack-${checksum.toString("hex")}.pack`;
    await this.files.write(path, bytes);
    const offsets = new Map(rows.map(({ oid, offset }) => [oid, offset]));
    await this.adopt(
      new Pack(this.files, this.cache, path, bytes.length, (oid) => offsets.get(oid)),
      rows,
      checksum,
    );
  }

  /** A delta finds its base by distance or by oid, so the bodies of packs can simply be put end to end. */
  async #joinSmallPacks(): Promise<void> {
    const names = (await this.files.list(`${this.dir}/pack`)).map(({ name }) => `${this.dir}/pack/${name}`);
    if (names.some((name) => name.includes("/pack/multi-pack-index"))) return;
    const rows = new Map<string, IndexRow>();
    const [bodies, replaced]: [Buffer[], string[]] = [[], []];
    let shift = 0;
    for (const { pack, index } of (await this.#packs()).toSorted((a, b) => a.pack.size - b.pack.size)) {
      // A pack that outweighs all the smaller ones is not worth copying.
      if (shift + pack.size > MOST_JOINED || (bodies.length > MOST_PACKS / 2 && pack.size > shift)) break;
      const own = names.filter((name) => name.startsWith(pack.path.slice(0, -"pack".length)));
      const added = index.rows();
      if (own.some((name) => !/\.(pack|idx|rev)$/.test(name)) || added.some(({ oid }) => rows.has(oid)))
        continue;
      for (const row of added) rows.set(row.oid, { ...row, offset: row.offset + shift });
      bodies.push(await this.files.readRange(pack.path, PACK_HEADER, pack.size - PACK_HEADER - HASH));
      shift += pack.size - PACK_HEADER - HASH;
      replaced.push(...own);
    }
    if (bodies.length < 2) return;
    await this.#writePack(bodies, [...rows.values()]);
    await inBatches(replaced, (path) => this.files.remove(path));
    this.#loading = undefined;
  }

  #packs(): Promise<IndexedPack[]> {
    this.#loading ??= this.files.list(`${this.dir}/pack`).then(async (entries) => {
      const found = await inBatches(
        entries.filter(({ name }) => name.endsWith(".pack")),
        async ({ name, size }) => {
          const path = `${this.dir}/pack/${name}`;
          const bytes = await this.files.read(path.replace(/pack$/, "idx"));
          if (!bytes) return [];
          const index = new PackIndex(path.replace(/pack$/, "idx"), bytes);
          return [
            { index, pack: new Pack(this.files, this.cache, path, size, (oid) => index.offsetOf(oid)) },
          ];
        },
      );
      return found.flat().sort((a, b) => b.index.count - a.index.count);
    });
    return this.#loading;
  }

  async #isPacked(oid: string): Promise<boolean> {
    return (await this.#packs()).some(({ pack }) => pack.offsetOf(oid) !== undefined);
  }

  async #loose(directory: string): Promise<Set<string>> {
    const namesIn = (path: string) =>
      remembered(
        this.#listings,
        path,
        async () => new Set((await this.files.list(path)).map(({ name }) => name)),
      );
    return (await namesIn(this.dir)).has(directory) ? namesIn(`${this.dir}/${directory}`) : new Set();
  }

  #loosePath(oid: string): string {
    return `${this.dir}/${oid.slice(0, 2)}/${oid.slice(2)}`;
  }
}
