import { setImmediate as nextTurn } from "node:timers/promises";
import { toBytes } from "../../base/bytes.js";
import { messageOf } from "../../base/errors.js";
import type { WorkspaceFs } from "../fs/types.js";
import { boundedFs, elsewhereOf, type Storage, storageOf } from "../storage.js";
import { costOf } from "./event-log.js";
import type { OutputSettings } from "./options.js";
import type { OutputLimits, Saved } from "./types.js";

const LOG_NAME = /\.(stdout|stderr|result)\.log$/;
const MAX_QUEUED_BYTES = 256 * 1024;

/** Guests cannot delete saved output, so it must leave them most of the quota. */
const SHARE_OF_QUOTA = 1 / 4;

const BY_STORAGE = new WeakMap<Storage, OutputFiles>();

export function outputFilesOf(fs: WorkspaceFs): OutputFiles | undefined {
  return BY_STORAGE.get(storageOf(fs));
}

/** Saves `text` beside the long output of runs. It gives `undefined` if the workspace of `fs` saves none. */
export async function saveOutput(
  fs: object | undefined,
  backend: string,
  id: string,
  stream: "stdout" | "stderr" | "result",
  text: string,
): Promise<Saved | undefined> {
  const elsewhere = elsewhereOf(fs);
  if (elsewhere) {
    const saving = elsewhere.saveOutput(backend, id, stream, text);
    return await saving.catch((error) => ({ status: "not-saved", reason: messageOf(error) }));
  }
  let files: OutputFiles | undefined;
  try {
    files = outputFilesOf(fs as WorkspaceFs);
  } catch {
    return { status: "not-saved", reason: "The tool was not given the `fs` of a Workspace." };
  }
  const file = files?.create(backend, id, stream);
  void file?.write(toBytes(text));
  return file?.finish();
}

/** The directory in which a workspace saves long output. */
export class OutputFiles {
  /** Rises as handles take output, which they do over many turns of the event loop. */
  progress = 0;
  readonly #fs: WorkspaceFs;
  readonly #maxBytes: number;
  readonly #settings: OutputSettings;
  readonly #unfinished = new Set<OutputFile>();
  /** The names saved last, newest first. They order files that have the same `mtime`. */
  #recent: string[] = [];

  constructor(storage: Storage, settings: OutputSettings) {
    this.#fs = storage.ownFs();
    this.#maxBytes = storage.maxBytes * SHARE_OF_QUOTA;
    this.#settings = settings;
    BY_STORAGE.set(storage, this);
  }

  limitsWith(overrides: OutputLimits | undefined): Required<OutputLimits> {
    if (!overrides) return this.#settings;
    const { maxLines = this.#settings.maxLines, maxBytes = this.#settings.maxBytes } = overrides;
    return { maxLines, maxBytes };
  }

  create(backend: string, id: string, stream: string): OutputFile {
    const file = new OutputFile(async (content) => {
      try {
        return await this.save(backend, id, stream, content);
      } finally {
        // Later than `add` below, even if the name cannot be encoded.
        queueMicrotask(() => this.#unfinished.delete(file));
      }
    });
    this.#unfinished.add(file);
    return file;
  }

  /** Waits for the saves that are being fed, and drops those whose handle nobody is reading. */
  async settle(): Promise<void> {
    for (;;) {
      const { progress } = this;
      // Lets handles take the events that their backend has just published.
      await nextTurn();
      const busy = [...this.#unfinished].flatMap((file) => file.busy ?? []);
      if (busy.length === 0 && progress === this.progress) break;
      await Promise.all(busy);
    }
    await Promise.all([...this.#unfinished].map((file) => file.abandon("The workspace was closed.")));
  }

  async save(
    backend: string,
    id: string,
    stream: string,
    content: ReadableStream<Uint8Array>,
  ): Promise<string> {
    const name = `${encodePart(backend)}.${encodePart(id)}.${stream}.log`;
    const { dir, keep } = this.#settings;
    const path = `${dir}/${name}`;
    await this.#fs.mkdir(dir, { recursive: true });
    // A run that can write to `dir` could leave a link here, to aim its output at another file.
    const existing = await this.#fs.lstat(path).catch(() => undefined);
    if (existing?.isSymbolicLink) await this.#fs.rm(path, { force: true });
    await boundedFs(this.#fs).writeFile(path, content);
    this.#recent = [name, ...this.#recent.filter((other) => other !== name)].slice(0, keep);
    // The file is saved even if older ones cannot be removed.
    await this.#prune().catch(() => {});
    return path;
  }

  async #prune(): Promise<void> {
    const { dir, keep } = this.#settings;
    const logs = (await this.#fs.readdir(dir)).filter((entry) => entry.isFile && LOG_NAME.test(entry.name));
    const ages = new Map(this.#recent.map((name, age) => [name, age]));
    const age = (name: string) => ages.get(name) ?? keep;
    logs.sort((a, b) => b.mtime - a.mtime || age(a.name) - age(b.name));
    // The last one saved stays even if the clock has gone back.
    const last = logs.find(({ name }) => age(name) === 0);
    let count = last ? 1 : 0;
    let bytes = last?.size ?? 0;
    for (const { name, size } of logs.filter((log) => log !== last)) {
      count++;
      bytes += size;
      if (count > keep || bytes > this.#maxBytes) await this.#fs.rm(`${dir}/${name}`, { force: true });
    }
  }
}

function encodePart(part: string): string {
  return encodeURIComponent(part).replaceAll(".", "%2E");
}

/** One stream on its way into a file. No method throws or rejects: a failure shows in what `finish` gives. */
export class OutputFile {
  /** Set while the writer is waiting for the storage. */
  busy: Promise<unknown> | undefined;
  readonly #saved: Promise<Saved>;
  /** Unset once the content takes no more chunks. */
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  #resume: (() => void) | undefined;

  /** `save` stores the content and gives its path. */
  constructor(save: (content: ReadableStream<Uint8Array>) => Promise<string>) {
    const content = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          this.#controller = controller;
        },
        pull: () => this.#wake(),
        cancel: () => this.#stop(),
      },
      { highWaterMark: MAX_QUEUED_BYTES, size: (chunk) => costOf(chunk.length) },
    );
    this.#saved = save(content).then(
      (path) => ({ status: "saved", path }),
      (error: unknown) => {
        this.#stop();
        return { status: "not-saved", reason: messageOf(error) };
      },
    );
  }

  /** Returns a promise if the queue is full, which resolves when it has room. */
  write(chunk: Uint8Array): Promise<void> | undefined {
    if (!this.#controller) return undefined;
    this.#controller.enqueue(chunk);
    if ((this.#controller.desiredSize ?? 1) > 0) return undefined;
    const room = new Promise<void>((resolve) => {
      this.#resume = resolve;
    });
    this.busy = room;
    return room;
  }

  finish(): Promise<Saved> {
    this.#controller?.close();
    this.#stop();
    this.busy = this.#saved;
    return this.#saved;
  }

  /** Fails the save, unless it has all of its content. What was at the path stays. */
  abandon(reason: string): Promise<Saved> {
    this.#controller?.error(new Error(reason));
    this.#stop();
    return this.#saved;
  }

  #stop(): void {
    this.#controller = undefined;
    this.#wake();
  }

  #wake(): void {
    if (!this.#resume) return;
    this.#resume();
    this.#resume = undefined;
    this.busy = undefined;
  }
}
