// The `node` and `js` commands.

import { posix } from "node:path";
import { codedError } from "../../base/errors.js";
import type { Backend, CommandHost, ExecInput } from "../../workspace/runs/backend-types.js";
import type { HostedCall, HostedCommand } from "./hosted.js";
import { runNested } from "./nested-run.js";

export const NODE_NAMES = ["node", "js"];

const BAD_OPTION = 9;

/** The application holds it, outside the limits of any run. */
const MAX_PIPED_BYTES = 4 * 1024 * 1024;

/** They ask for what every run has. */
const ALWAYS_ON =
  /^--(enable-source-maps|experimental-(strip-types|transform-types|detect-module|require-module))$/;

/** Only its own kind of module can end in each, and the loader goes by syntax. */
const INPUT_TYPES = new Map([
  ["module", "\n;export {};"],
  ["commonjs", "\n;new.target;"],
]);

class UsageError extends Error {}

interface Words {
  /** From `-e` or `-p`. */
  code?: string;
  prints?: boolean;
  inputType?: string;
  operands: string[];
}

/** The backend behind `node`, if there is one. */
export function nodeBackendOf(option: string | false | undefined, backends: readonly Backend[]) {
  return option === false
    ? undefined
    : backends.find(({ id, protocol }) => protocol === "module" && id === (option ?? id));
}

export function checkNodeBackend(option: string | false | undefined, backends: readonly Backend[]): void {
  if (!option || nodeBackendOf(option, backends)) return;
  const message = `The shell's javascript option is "${option}", but the workspace has no module backend with that id.`;
  throw codedError("ENOBACKEND", message);
}

function parse(args: string[]): Words {
  const words: Words = { operands: [...args] };
  const { operands } = words;
  while (/^-./.test(operands[0] ?? "")) {
    const word = operands.shift() as string;
    if (word === "--") break;
    const [, flag = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    const value = () => {
      const given = attached ?? operands.shift();
      if (given === undefined) throw new UsageError(`${flag} requires an argument`);
      return given;
    };
    if (flag === "-v" || flag === "--version") return { code: "console.log(process.version)", operands: [] };
    if (flag === "-p" || flag === "--print" || flag === "-pe") {
      words.prints = true;
      if (flag === "-pe" || attached !== undefined || /^(?!-)/.test(operands[0] ?? "-")) words.code = value();
    } else if (flag === "-e" || flag === "--eval") words.code = value();
    else if (flag === "--input-type") words.inputType = value();
    else if (!ALWAYS_ON.test(word)) {
      throw new UsageError(
        `bad option: ${flag}. This node takes a file, -e, -p, --input-type and --version.`,
      );
    }
  }
  if (words.inputType !== undefined && !INPUT_TYPES.has(words.inputType))
    throw new UsageError('--input-type must be "commonjs" or "module"');
  return words;
}

/** `js/guest/core/main.ts` takes it. */
const asCommand = (file: string | null) => ({ "workcell:node": { file } });

async function programIn(stdin: ReadableStream<Uint8Array>): Promise<string> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of stdin) {
    length += chunk.length;
    if (length > MAX_PIPED_BYTES)
      throw new Error(`a program on stdin may have at most ${MAX_PIPED_BYTES} bytes. Run it from a file.`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

async function inputOf(
  { code, prints, inputType, operands }: Words,
  { cwd, stdin }: HostedCall,
): Promise<ExecInput> {
  const [first, ...rest] = operands;
  if (code === undefined && first !== undefined && first !== "-") {
    if (inputType)
      throw new Error("--input-type can only be used with string input via --eval, --print, or STDIN");
    return { source: "", file: first, args: rest, input: asCommand(posix.resolve(cwd, first)) };
  }
  if (prints && inputType === "module") throw new Error("--print cannot be used with ESM input");
  const text = code ?? (await programIn(stdin));
  const source = prints ? `console.log(eval(${JSON.stringify(text)}))` : text;
  return {
    source: source + (INPUT_TYPES.get(inputType ?? "") ?? ""),
    args: operands,
    input: asCommand(null),
    ...(code === undefined && { stdin: "" }),
  };
}

export function nodeCommand(host: CommandHost, backend: string): HostedCommand {
  return async (args, call) => {
    try {
      return await runNested(host, backend, call, await inputOf(parse(args), call));
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      await call.write("stderr", `node: ${error.message}\n`);
      return BAD_OPTION;
    }
  };
}
