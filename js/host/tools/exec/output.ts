import { toBytes } from "../../base/bytes.js";
import { Tail } from "../../workspace/runs/tail.js";
import type { OutputLimits, TruncatedStream } from "../../workspace/runs/types.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A size as the model reads it: `900B`, `64.0KB`, `1.5MB`. */
export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes}B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)}KB` : `${(bytes / 1024 ** 2).toFixed(1)}MB`;
}

/** What the model sees of one stream of a run. It holds only the end, however much is added. */
export class ShownStream {
  readonly #limits: Required<OutputLimits>;
  readonly #tail: Tail;

  constructor(limits: Required<OutputLimits>) {
    this.#limits = limits;
    this.#tail = new Tail(limits);
  }

  add(chunk: string | Uint8Array): void {
    this.#tail.add(toBytes(chunk));
    this.#tail.trim();
  }

  text(): string {
    return decoder.decode(this.#tail.isOver ? this.#tail.end().bytes : this.#tail.held());
  }

  /** The text, and a note if it is not the whole stream. `cut` is the runtime's account of that. */
  finalText(cut: TruncatedStream | undefined): string {
    const text = this.text();
    const extent = this.#extent(cut);
    if (!extent) return text;
    return `${text}\n\n[Showing ${extent}.${whereSaved(cut)}]`;
  }

  #extent(cut: TruncatedStream | undefined): string | undefined {
    const tail = this.#tail;
    const kept = tail.isOver ? tail.end() : cut;
    if (!kept) return undefined;
    // A backend that cuts its own output has counted lines that never arrived here.
    const total = cut?.totalLines ?? tail.totalLines;
    const first = kept.firstLine + (tail.isOver ? total - tail.totalLines : 0);
    if (kept.partialLine) return `last ${formatSize(Buffer.byteLength(this.text()))} of line ${total}`;
    const { maxLines, maxBytes } = this.#limits;
    const limit = total - first + 1 < maxLines ? ` (${formatSize(maxBytes)} limit)` : "";
    return `lines ${first}-${total} of ${total}${limit}`;
  }
}

function whereSaved(cut: TruncatedStream | undefined): string {
  if (!cut) return "";
  return cut.status === "saved" ? ` Full output: ${cut.path}` : ` Full output not saved: ${cut.reason}`;
}
