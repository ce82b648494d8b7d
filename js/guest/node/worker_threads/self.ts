// What a thread knows of itself, and what it and its parent tell each other on their private channel.

import { settings } from "../../core/index.js";
import type { MessagePort } from "../../web/message-channel.js";

/** The first and only message from the parent. */
export interface Briefing {
  threadId: number;
  threadName: string;
  workerData: unknown;
  parentPort: MessagePort | null;
  argv: string[];
  environmentData: Map<unknown, unknown>;
  resourceLimits: object;
}

/** A clone of an error keeps neither its own fields nor a name of its own, so they go beside it. */
export type Report = [kind: "online"] | [kind: "error", thrown: unknown, name?: string, fields?: object];

export const self: Briefing = {
  threadId: settings.isWorker ? -1 : 0,
  threadName: "",
  workerData: null,
  parentPort: null,
  argv: [],
  environmentData: new Map(),
  resourceLimits: {},
};
