import { toBytes } from "../base/bytes.js";
import { invalid } from "../base/validate.js";
import { change, checkChangeOptions, DEFAULT_MAX_FILE_BYTES, orFailure } from "./change.js";
import type { ToolDefinition, ToolFailure } from "./definition.js";
import { z } from "./peers.js";
import type { FileStore } from "./store.js";

export interface WriteLimits {
  /** The largest content, as UTF-8. @default 2097152 */
  maxBytes?: number | undefined;
}

export interface WriteToolOptions extends WriteLimits {
  store: FileStore;
}

export interface WriteInput {
  path: string;
  content: string;
}

export type WriteOutput = { path: string; bytesWritten: number } | ToolFailure;

export function defineWrite(options: WriteToolOptions): ToolDefinition<WriteInput, WriteOutput> {
  checkChangeOptions("write", options, ["maxBytes"]);
  const { store, maxBytes = DEFAULT_MAX_FILE_BYTES } = options;
  return {
    description:
      "Create a text file, or replace all of an existing one. Missing directories are created. " +
      `The content can have up to ${maxBytes} bytes. To change part of a file, use edit.`,
    inputSchema: z.object({
      path: z.string().describe("The path of the file."),
      content: z.string().describe("All of the file's text."),
    }),
    outputSchema: orFailure(z.object({ path: z.string(), bytesWritten: z.number().int() })),
    execute: ({ path, content }) =>
      change(store, path, "path", async () => {
        if (typeof content !== "string") throw invalid("content", "a string", content);
        const size = Buffer.byteLength(content);
        if (size > maxBytes) {
          throw new RangeError(
            `Content too large: it has ${size} bytes, and the limit is ${maxBytes}. Split it into several files.`,
          );
        }
        const mode = (await store.stat(path))?.mode;
        await store.write(path, toBytes(content), mode === undefined ? undefined : { mode });
        return { path, bytesWritten: size };
      }),
  };
}
