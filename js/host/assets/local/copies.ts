import { type FileHandle, mkdir, open, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../../base/errors.js";
import type { HttpMetadata } from "../headers.js";
import type { Asset } from "../share.js";

/** Identifies a copy. `expires` is in epoch milliseconds. */
export interface CopyName {
  id: string;
  expires: number;
}

const DIRECTORY_NAME = /^(\d+)-[\da-z]{26}$/;
const CONTENT = "content";
const HEADERS = "headers.json";

/** A copy in the making has an expiry too, so that what a crash leaves is swept like the rest. */
const DRAFT_LIFETIME_MS = 86_400_000;
/** Timers stand still while a machine sleeps, so none is trusted for longer than this. */
const MAX_SWEEP_DELAY_MS = 3_600_000;

/** The published copies: a directory for each, whose name holds its expiry and nothing that a guest chose. */
export class Copies {
  readonly #dir: string;
  #next: { at: number; timer: NodeJS.Timeout } | undefined;
  #sweeping: Promise<unknown> | undefined;
  #closed = false;

  constructor(dir: string) {
    this.#dir = join(dir, "copies");
  }

  /** Stores the asset, and gives what `finish` makes of its expiry. If either fails, nothing stays. */
  async add<Result>(asset: Asset, finish: (expires: number) => Promise<Result>): Promise<Result> {
    const { id, content, httpMetadata, lifetimeSeconds } = asset;
    const draft = this.#pathOf({ id, expires: Date.now() + DRAFT_LIFETIME_MS });
    await mkdir(draft, { recursive: true, mode: 0o700 });
    try {
      await writeFile(join(draft, HEADERS), JSON.stringify(httpMetadata), { mode: 0o600, flush: true });
      await writeFile(join(draft, CONTENT), content, { mode: 0o600, flush: true });
      const expires = Date.now() + lifetimeSeconds * 1000;
      const result = await finish(expires);
      await rename(draft, this.#pathOf({ id, expires }));
      this.#sweepAt(expires);
      return result;
    } catch (error) {
      await rm(draft, { recursive: true, force: true });
      throw error;
    }
  }

  /** The caller closes `file`. */
  async open(name: CopyName): Promise<(HttpMetadata & { file: FileHandle }) | undefined> {
    const path = this.#pathOf(name);
    try {
      const headers: HttpMetadata = JSON.parse(await readFile(join(path, HEADERS), "utf8"));
      return { ...headers, file: await open(join(path, CONTENT)) };
    } catch (error) {
      if (codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  /** Deletes the expired copies, arranges the same for the others, and counts those. It never rejects. */
  sweep(): Promise<number> {
    const sweeping = Promise.resolve(this.#sweeping).then(() => this.#deleteExpired());
    this.#sweeping = sweeping;
    return sweeping;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#next?.timer);
    await this.#sweeping;
  }

  async #deleteExpired(): Promise<number> {
    let live = 0;
    for (const name of await readdir(this.#dir).catch(() => [])) {
      const expires = Number(DIRECTORY_NAME.exec(name)?.[1]);
      if (expires > Date.now()) {
        live++;
        this.#sweepAt(expires);
      } else if (!Number.isNaN(expires)) {
        const retry = () => this.#sweepAt(Date.now() + MAX_SWEEP_DELAY_MS);
        await rm(join(this.#dir, name), { recursive: true, force: true }).catch(retry);
      }
    }
    return live;
  }

  #sweepAt(time: number): void {
    // Copies that expire within one second share a sweep.
    const at = Math.ceil(time / 1000) * 1000;
    if (this.#closed || (this.#next && this.#next.at <= at)) return;
    clearTimeout(this.#next?.timer);
    const fire = () => {
      this.#next = undefined;
      void this.sweep();
    };
    const delay = Math.min(Math.max(at - Date.now(), 0), MAX_SWEEP_DELAY_MS);
    this.#next = { at, timer: setTimeout(fire, delay).unref() };
  }

  #pathOf({ id, expires }: CopyName): string {
    return join(this.#dir, `${expires}-${id}`);
  }
}
