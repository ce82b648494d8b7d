// What the model sees of a run's streams and of its value.

import { toBytes } from "../../base/bytes.js";
import { type KeptEnd, Tail } from "../../workspace/runs/tail.js";
import type { JsonValue, OutputLimits, Saved, TruncatedStream } from "../../workspace/runs/types.js";
import { jsonBytes, startThatFits } from "../fit.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Stores text that the model was not shown in full. It gives `undefined` if the workspace saves none. */
export type Save = (text: string) => Promise<Saved | undefined>;

/** A size as the model reads it: `900B`, `64.0KB`, `1.5MB`. */
export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes}B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)}KB` : `${(bytes / 1024 ** 2).toFixed(1)}MB`;
}

/** The model reads JSON, in which a control character takes six bytes. Ordinary text grows by less than this. */
const escapedLimit = (maxBytes: number) => Math.max(Math.floor(maxBytes * 1.25), 8192);

/** What the model sees of one stream of a run. It holds only the end, however much is added. */
export class ShownStream {
  readonly #limits: Required<OutputLimits>;
  readonly #tail: Tail;
  /** The stream from its start, if an earlier result has shown some of it. */
  #whole: Tail | undefined;

  constructor(limits: Required<OutputLimits>) {
    this.#limits = limits;
    this.#tail = new Tail(limits);
  }

  add(chunk: string | Uint8Array): void {
    const bytes = toBytes(chunk);
    for (const tail of [this.#tail, this.#whole]) {
      tail?.add(bytes);
      tail?.trim();
    }
  }

  /** Takes what an earlier result has shown. It is not shown again, but line numbers and saved files include it. */
  skip(chunk: string): void {
    this.#whole ??= new Tail(this.#limits);
    this.#whole.add(toBytes(chunk));
    this.#whole.trim();
  }

  text(): string {
    return this.#shown().text;
  }

  /** The text, and a note if it is not the whole stream. `cut` is the runtime's account of that. */
  async finalText(cut: TruncatedStream | undefined, save: Save): Promise<string> {
    const tail = this.#tail;
    const { text, end } = this.#shown();
    const whole = this.#whole ?? tail;
    const kept = this.#whole ? end : (end ?? cut);
    if (!kept) return text;
    const saved = cut ?? (whole.isOver ? undefined : await save(decoder.decode(whole.held())));
    // A backend that cuts its own output has counted lines that never arrived here.
    const total = cut?.totalLines ?? whole.totalLines;
    const first = kept.firstLine + (end ? total - tail.totalLines : 0);
    const { maxLines, maxBytes } = this.#limits;
    const limit = total - first + 1 < maxLines ? ` (${formatSize(maxBytes)} limit)` : "";
    const extent = kept.partialLine
      ? `last ${formatSize(Buffer.byteLength(text))} of line ${total}`
      : `lines ${first}-${total} of ${total}${limit}`;
    return withNote(text, extent, saved);
  }

  /** `end` is absent if the text is all that arrived. */
  #shown(): { text: string; end: KeptEnd | undefined } {
    const most = escapedLimit(this.#limits.maxBytes);
    let end = this.#tail.isOver ? this.#tail.end() : undefined;
    for (;;) {
      const bytes = end?.bytes ?? this.#tail.held();
      const text = decoder.decode(bytes);
      const size = jsonBytes(text);
      if (size <= most) return { text, end };
      const shorter = new Tail({ ...this.#limits, maxBytes: Math.floor((bytes.length * most) / size) });
      shorter.add(bytes);
      const next = shorter.end();
      end = { ...next, firstLine: next.firstLine + (end?.firstLine ?? 1) - 1 };
    }
  }
}

/** The start of a value that is too large to show, and a note. `undefined` if it is not too large. */
export async function cutValue(value: JsonValue, maxBytes: number, save: Save): Promise<string | undefined> {
  const most = escapedLimit(maxBytes);
  if (jsonBytes(value) <= most) return undefined;
  const whole = typeof value === "string" ? value : JSON.stringify(value);
  const start = startThatFits(whole, maxBytes, most);
  const extent = `first ${formatSize(Buffer.byteLength(start))} of ${formatSize(Buffer.byteLength(whole))}`;
  return withNote(start, extent, await save(typeof value === "string" ? whole : inLines(whole)));
}

/** The same JSON in lines, for `read` and `grep`. Indenting would multiply its size by its depth. */
function inLines(json: string): string {
  let inString = false;
  return json.replace(/\\.|[",]/g, (mark) => {
    if (mark === '"') inString = !inString;
    return mark === "," && !inString ? ",\n" : mark;
  });
}

function withNote(text: string, extent: string, saved: Saved | undefined): string {
  if (!saved) return `${text}\n\n[Showing ${extent}.]`;
  const where = saved.status === "saved" ? `: ${saved.path}` : ` not saved: ${saved.reason}`;
  return `${text}\n\n[Showing ${extent}. Full output${where}]`;
}
