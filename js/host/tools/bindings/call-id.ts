import { randomUUID } from "node:crypto";

/** The prefix lets a tool, or a log, tell a guest's call from a model's. */
export function newCallId(): string {
  return `ws-tools-${randomUUID()}`;
}
