import { UsageError } from "../../base/command-line.js";
import { messageOf } from "../../base/errors.js";
import { describeValue } from "../../base/validate.js";
import type {
  ArtifactsCLIInput,
  ArtifactsCLIResult,
  ArtifactsClient,
} from "../../workspace/clients/artifacts.js";
import { parseArguments, synopsis } from "./arguments.js";
import { COMMANDS, type Command } from "./commands.js";

const FAILED = 1;
const MISUSED = 129;
const HELP_FLAGS = ["--help", "-h"];

type Entry = [name: string, command: Command];

/** Runs an Artifacts command line. Every failure is in the result. */
export async function runArtifactsCLI(
  client: ArtifactsClient,
  input: ArtifactsCLIInput,
): Promise<ArtifactsCLIResult> {
  const argv = input?.argv;
  if (!Array.isArray(argv) || argv.some((word) => typeof word !== "string")) {
    return failure(MISUSED, "artifacts: argv must be an array of strings.");
  }
  const all = Object.entries(COMMANDS);
  const [first, second] = argv;
  if (first === undefined) return failure(FAILED, usage(all));
  if (isHelp(first)) return success(usage(all));

  const group = all.filter(([name]) => name.split(" ")[0] === first);
  const entry = group.find(([name]) => name === first || name === `${first} ${second}`);
  if (entry) return runCommand(client, entry, input);
  if (group.length > 0 && second === undefined) return failure(FAILED, usage(group));
  if (group.length > 0 && isHelp(second)) return success(usage(group));
  const unknown = describeValue(group.length > 0 ? `${first} ${second}` : first);
  return failure(FAILED, `artifacts: unknown command ${unknown}. See "artifacts help".`);
}

async function runCommand(client: ArtifactsClient, entry: Entry, input: ArtifactsCLIInput) {
  const [name, command] = entry;
  const args = input.argv.slice(name.split(" ").length);
  if (args.some((word) => HELP_FLAGS.includes(word))) return success(usage([entry]));
  try {
    const output = await command.run(client, parseArguments(command, args), input);
    return success(typeof output === "string" ? output : JSON.stringify(output, null, 2));
  } catch (error) {
    const line = `artifacts ${name}: ${messageOf(error)}`;
    if (error instanceof UsageError) return failure(MISUSED, `${line}\nusage: artifacts ${formOf(entry)}`);
    return failure(FAILED, line);
  }
}

function isHelp(word: string): boolean {
  return word === "help" || HELP_FLAGS.includes(word);
}

function formOf([name, command]: Entry): string {
  return [name, ...synopsis(command)].join(" ");
}

function usage(entries: Entry[]): string {
  return [
    "usage: artifacts <command> [<arguments>]\n",
    ...entries.map((entry) => `  ${formOf(entry)}\n      ${entry[1].summary}`),
    '\nA <duration> is seconds, or parts such as "2h30m" in s, m, h and d.',
  ].join("\n");
}

function success(text: string): ArtifactsCLIResult {
  return { stdout: `${text}\n`, stderr: "", exitCode: 0 };
}

function failure(exitCode: number, text: string): ArtifactsCLIResult {
  return { stdout: "", stderr: `${text}\n`, exitCode };
}
