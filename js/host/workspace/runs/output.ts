import { concatBytes, isBytes } from "../../base/bytes.js";
import { invalid } from "../../base/validate.js";
import type { Envelope } from "./backend-types.js";
import type { OutputFile, OutputFiles } from "./output-files.js";
import { Tail } from "./tail.js";
import type { KillSignal, OutputEvent, OutputLimits, Truncation } from "./types.js";

/** What one handle knows about its run. */
export interface Run {
  id: string;
  backend: string;
  /** Whether output is decoded. */
  utf8: boolean;
  /** How long output is cut and saved, unless all of it is kept. */
  cut: { files: Pick<OutputFiles, "create" | "progress">; limits: Required<OutputLimits> } | undefined;
  kill(signal: KillSignal | undefined): Promise<void>;
  /** Subscribes again, from the first event. */
  replay(): Promise<Envelope>;
  /** Called, perhaps more than once, when the run is known to have ended. */
  onEnd: (() => void) | undefined;
}

export const STREAM_NAMES = ["stdout", "stderr"] as const;
export type StreamName = (typeof STREAM_NAMES)[number];

/** The output that one handle has seen: the end of each stream in memory, and all of a long one in a file. */
export class RunOutput {
  readonly #run: Run;
  readonly #streams: Partial<Record<StreamName, { tail: Tail; file?: OutputFile }>> = {};
  /** In place of those, when nothing is cut, and so no line needs counting. */
  readonly #whole: Partial<Record<StreamName, Uint8Array[]>> = {};

  constructor(run: Run) {
    this.#run = run;
  }

  get isCut(): boolean {
    return Boolean(this.#streams.stdout?.file ?? this.#streams.stderr?.file);
  }

  /** Returns a promise if the file has fallen behind. Wait for it before adding more. */
  add({ name, value }: OutputEvent): Promise<void> | undefined {
    const { cut, backend, id } = this.#run;
    if (!isBytes(value))
      throw invalid(`The value of a ${name} event from backend "${backend}"`, "a Uint8Array", value);
    if (!cut) {
      this.#whole[name] ??= [];
      this.#whole[name].push(value);
      return undefined;
    }
    const stream = this.#streams[name] ?? { tail: new Tail(cut.limits) };
    this.#streams[name] = stream;
    stream.tail.add(value);
    cut.files.progress++;
    if (!stream.tail.isOver) return undefined;
    const unsaved = stream.file ? value : stream.tail.held();
    stream.file ??= cut.files.create(backend, id, name);
    stream.tail.trim();
    return stream.file.write(unsaved);
  }

  /** What `result()` holds of a stream, unless it had no output. */
  kept(name: StreamName): Uint8Array | undefined {
    const [whole, stream] = [this.#whole[name], this.#streams[name]];
    if (whole)
      return concatBytes(
        whole,
        whole.reduce((sum, { length }) => sum + length, 0),
      );
    return stream?.file ? stream.tail.end().bytes : stream?.tail.held();
  }

  /** Completes the files, and describes each stream that was cut. */
  async finish(): Promise<Truncation> {
    const truncated: Truncation = {};
    for (const name of STREAM_NAMES) {
      const { tail, file } = this.#streams[name] ?? {};
      if (!tail || !file) continue;
      const { totalBytes, totalLines } = tail;
      const { firstLine, partialLine } = tail.end();
      truncated[name] = { ...(await file.finish()), totalBytes, totalLines, firstLine, partialLine };
    }
    return truncated;
  }

  /** Drops the files that are not complete. */
  abandon(): void {
    for (const name of STREAM_NAMES)
      this.#streams[name]?.file?.abandon("The handle was not read to its end.");
  }
}
