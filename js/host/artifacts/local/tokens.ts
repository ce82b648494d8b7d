import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { ArtifactScope, ArtifactToken, ArtifactTokenInfo } from "../../workspace/clients/artifacts.js";
import { readEach, readRecord, writeRecord } from "./records.js";

export const DEFAULT_TTL = 86_400;

const ID = /^[0-9a-f]{16}$/;
/** The id says which record to compare with. */
const PLAINTEXT = /^art_([0-9a-f]{16})_[0-9a-f]{64}$/;

interface TokenRecord extends Omit<ArtifactTokenInfo, "state"> {
  /** SHA-256 of the plaintext, which is random enough to need no salt. */
  hash: string;
  revoked: boolean;
}

/** The tokens of one repository. Each has its own file, so that concurrent calls cannot undo each other. */
export class Tokens {
  constructor(readonly directory: string) {}

  async create(scope: ArtifactScope, ttl: number): Promise<ArtifactToken> {
    const id = randomBytes(8).toString("hex");
    const plaintext = `art_${id}_${randomBytes(32).toString("hex")}`;
    const now = Date.now();
    const createdAt = new Date(now).toISOString();
    const expiresAt = new Date(now + ttl * 1000).toISOString();
    await this.#write({ id, scope, createdAt, expiresAt, hash: hashOf(plaintext), revoked: false });
    return { id, plaintext, scope, expiresAt };
  }

  /** Oldest first. */
  async list(): Promise<ArtifactTokenInfo[]> {
    const ids = (await readdir(this.directory)).filter((file) => ID.test(file)).sort();
    const records = await readEach(ids, (id) => this.#read(id));
    return records.map(infoOf).sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
  }

  /** `false` if there is no such token, or it was revoked before. */
  async revoke(idOrPlaintext: string): Promise<boolean> {
    const record = await (ID.test(idOrPlaintext) ? this.#read(idOrPlaintext) : this.#match(idOrPlaintext));
    if (!record || record.revoked) return false;
    await this.#write({ ...record, revoked: true });
    return true;
  }

  /** What this plaintext may do now, if anything. */
  async scopeOf(plaintext: string): Promise<ArtifactScope | undefined> {
    const record = await this.#match(plaintext);
    return record && infoOf(record).state === "active" ? record.scope : undefined;
  }

  async #match(plaintext: string): Promise<TokenRecord | undefined> {
    const id = PLAINTEXT.exec(plaintext)?.[1];
    const record = id === undefined ? undefined : await this.#read(id);
    if (!record) return undefined;
    return timingSafeEqual(Buffer.from(hashOf(plaintext)), Buffer.from(record.hash)) ? record : undefined;
  }

  #read(id: string): Promise<TokenRecord | undefined> {
    return readRecord(join(this.directory, id));
  }

  #write(record: TokenRecord): Promise<void> {
    return writeRecord(join(this.directory, record.id), record);
  }
}

function hashOf(plaintext: string): string {
  return createHash("sha256").update(plaintext).digest("hex");
}

function infoOf({ id, scope, createdAt, expiresAt, revoked }: TokenRecord): ArtifactTokenInfo {
  const unrevoked = Date.now() < Date.parse(expiresAt) ? "active" : "expired";
  return { id, scope, state: revoked ? "revoked" : unrevoked, createdAt, expiresAt };
}
