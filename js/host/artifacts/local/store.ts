import { randomUUID } from "node:crypto";
import { mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../../base/errors.js";
import type { ArtifactSummary } from "../../workspace/clients/artifacts.js";
import { isStorableName } from "./checks.js";
import { alreadyExists } from "./errors.js";
import { readRecord, writeRecord } from "./records.js";
import { DEFAULT_TTL, Tokens } from "./tokens.js";

const RECORD = "repository.json";

/** Whatever has been in the scratch directory this long was left by a process that died. */
const ABANDONED_AFTER_MS = 86_400_000;

/** What is fixed when a repository is made. */
type RepositoryRecord = Omit<ArtifactSummary, "updatedAt" | "lastPushAt">;

/**
 * One repository's files. All but its record have its id in their paths, so that work which began
 * before it was deleted cannot reach a new repository of the same name.
 */
export class Repository {
  readonly gitDir: string;
  readonly tokens: Tokens;
  readonly #lastPush: string;

  constructor(
    directory: string,
    readonly record: RepositoryRecord,
  ) {
    this.gitDir = gitDirOf(directory, record.id);
    this.tokens = new Tokens(join(directory, record.id, "tokens"));
    this.#lastPush = join(directory, record.id, "last-push.json");
  }

  async summary(): Promise<ArtifactSummary> {
    const lastPushAt = (await readRecord<{ at: string }>(this.#lastPush))?.at ?? null;
    return { ...this.record, updatedAt: lastPushAt ?? this.record.createdAt, lastPushAt };
  }

  recordPush(): Promise<void> {
    return writeRecord(this.#lastPush, { at: new Date().toISOString() });
  }
}

/** The repositories under a directory. One appears or disappears by a single rename. */
export class Store {
  readonly #repositories: string;
  readonly #scratch: string;

  constructor(dir: string) {
    this.#repositories = join(dir, "repositories");
    this.#scratch = join(dir, "scratch");
  }

  async prepare(): Promise<void> {
    for (const path of [this.#repositories, this.#scratch])
      await mkdir(path, { recursive: true, mode: 0o700 });
    for (const name of await readdir(this.#scratch)) {
      const path = join(this.#scratch, name);
      const entry = await stat(path).catch(() => undefined);
      if (entry && Date.now() - entry.mtimeMs > ABANDONED_AFTER_MS) await remove(path);
    }
  }

  /** Sorted. */
  async names(): Promise<string[]> {
    return (await readdir(this.#repositories)).filter(isStorableName).sort();
  }

  async find(name: string): Promise<Repository | undefined> {
    if (!isStorableName(name)) return undefined;
    const directory = join(this.#repositories, name);
    const record = await readRecord<RepositoryRecord>(join(directory, RECORD));
    // A file system that ignores case finds the repositories of other names too.
    return record?.name === name ? new Repository(directory, record) : undefined;
  }

  /** Makes a repository and its first token, or leaves nothing. `fill` gives the default branch. */
  async add(
    given: Pick<RepositoryRecord, "name" | "description" | "source" | "readOnly">,
    fill: (gitDir: string) => Promise<string>,
  ) {
    const id = randomUUID();
    const draft = join(this.#scratch, id);
    try {
      await mkdir(join(draft, id), { recursive: true });
      const defaultBranch = await fill(gitDirOf(draft, id));
      const record = { id, ...given, defaultBranch, createdAt: new Date().toISOString() };
      const { tokens } = new Repository(draft, record);
      await mkdir(tokens.directory);
      const token = await tokens.create("write", DEFAULT_TTL);
      await writeRecord(join(draft, RECORD), record);
      await rename(draft, join(this.#repositories, given.name)).catch((error: unknown) => {
        throw hasCode(error, "ENOTEMPTY", "EEXIST") ? alreadyExists(given.name) : error;
      });
      return { record, token };
    } finally {
      await remove(draft);
    }
  }

  async delete(name: string): Promise<boolean> {
    if (!(await this.find(name))) return false;
    const trash = join(this.#scratch, randomUUID());
    try {
      await rename(join(this.#repositories, name), trash);
    } catch (error) {
      if (hasCode(error, "ENOENT")) return false;
      throw error;
    }
    await remove(trash);
    return true;
  }
}

function gitDirOf(directory: string, id: string): string {
  return join(directory, id, "bare.git");
}

/** It retries because a git process may still be writing there. */
function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 5 });
}
