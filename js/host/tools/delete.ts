import { codeOf, messageOf } from "../base/errors.js";
import { lenient } from "./arguments.js";
import { change, checkChangeOptions, orFailure } from "./change.js";
import type { ToolDefinition, ToolFailure } from "./definition.js";
import { z } from "./peers.js";
import type { FileStore } from "./store.js";

export interface DeleteToolOptions {
  store: FileStore;
}

export interface DeleteInput {
  path: string;
  recursive?: boolean | undefined;
}

export type DeleteOutput = { deleted: string } | ToolFailure;

export function defineDelete(options: DeleteToolOptions): ToolDefinition<DeleteInput, DeleteOutput> {
  checkChangeOptions("delete", options, []);
  const { store } = options;
  return lenient<DeleteInput, DeleteOutput>({
    description:
      "Delete a file or a directory. A directory that is not empty needs `recursive`. " +
      "Deleting a path that does not exist succeeds.",
    inputSchema: z.object({
      path: z.string().describe("The path to delete."),
      recursive: z.boolean().optional().describe("Also delete everything in the directory."),
    }),
    outputSchema: orFailure(z.object({ deleted: z.string() })),
    execute({ path, recursive: asked }) {
      const recursive = asked === true;
      return change(store, path, recursive ? "subtree" : "path", async (stored) => {
        try {
          await store.remove(stored, { recursive, force: true });
        } catch (error) {
          if (codeOf(error) === "ENOTEMPTY") {
            throw new Error(`${messageOf(error)}. Set \`recursive\` to delete all that is in it.`);
          }
          if (codeOf(error) !== "ENOENT") throw error;
        }
        return { deleted: stored };
      });
    },
  });
}
