import { declareModule } from "../backends/javascript/functions/declaration.js";
import type { BackendInfo } from "../workspace/runs/types.js";
import { lenient } from "./arguments.js";
import type { ToolDefinition } from "./definition.js";
import { jsonBytes, startThatFits } from "./fit.js";
import { z } from "./peers.js";

const MAX_BYTES = 6 * 1024;
const CUT = "\n// The rest is too long to show here. `describe` of ws:catalog gives all of it.";

/** Nothing if the description of each of `backends` already declares all its functions. */
export function defineSearchFunctions(
  backends: readonly BackendInfo[],
): ToolDefinition<{ query: string }, string> | undefined {
  if (!backends.some(({ searchFunctions }) => searchFunctions)) return undefined;
  return lenient<{ query: string }, string>({
    description:
      "Find the functions that code run by `exec` can import, and get their TypeScript declarations, best first.",
    inputSchema: z.object({
      query: z.string().describe("A function's name, or a few words for what it does."),
    }),
    async execute({ query }) {
      const found = backends.flatMap(({ id, searchFunctions }) =>
        (searchFunctions?.(query) ?? []).map(({ module, declaration }, rank) => {
          const where = backends.length > 1 ? `// In the backend ${JSON.stringify(id)}\n` : "";
          return { rank, text: where + declareModule(module, [declaration]) };
        }),
      );
      return answerWith(found.sort((a, b) => a.rank - b.rank).map(({ text }) => text));
    },
    show: (_, text) => ({ type: "text", text }),
  });
}

function answerWith([best, ...others]: string[]): string {
  if (best === undefined) return "No function matches. Try other words, or fewer.";
  if (jsonBytes(best) > MAX_BYTES) return startThatFits(best, MAX_BYTES - jsonBytes(CUT)) + CUT;
  return others.reduce((answer, text) => {
    const longer = `${answer}\n${text}`;
    return jsonBytes(longer) <= MAX_BYTES ? longer : answer;
  }, best);
}
