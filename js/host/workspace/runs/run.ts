import type { Envelope } from "./backend-types.js";
import type { OutputFiles } from "./output-files.js";
import type { KillSignal, OutputLimits } from "./types.js";

/** What one handle knows about its run. */
export interface Run {
  id: string;
  backend: string;
  /** Whether output is decoded. */
  utf8: boolean;
  /** How long output is cut and saved, unless all of it is kept. */
  cut: { files: OutputFiles; limits: Required<OutputLimits> } | undefined;
  kill(signal: KillSignal | undefined): Promise<void>;
  /** Subscribes again, from the first event. */
  replay(): Promise<Envelope>;
  /** Called, perhaps more than once, when the run is known to have ended. */
  onEnd: (() => void) | undefined;
}
