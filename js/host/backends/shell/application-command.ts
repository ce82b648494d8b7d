import { isBytes } from "../../base/bytes.js";
import { checkOptionNames, invalid } from "../../base/validate.js";
import type { HostedCommand } from "./hosted.js";
import type { ShellCommand } from "./types.js";

const STREAMS = ["stdout", "stderr"] as const;

/** One of the `commands` option, as the shell calls it. */
export function applicationCommand(command: ShellCommand): HostedCommand {
  return async (args, { host: _host, readFile: _readFile, write, ...context }) => {
    const result = (await command.run(args, context)) ?? {};
    checkOptionNames("Its result", result, [...STREAMS, "exitCode"]);
    const { exitCode = 0 } = result;
    if (!Number.isInteger(exitCode) || exitCode < 0 || exitCode > 255) {
      throw invalid("Its exitCode", "an integer from 0 to 255", exitCode);
    }
    const outputs = STREAMS.map((stream) => {
      const data = result[stream] ?? "";
      if (typeof data !== "string" && !isBytes(data))
        throw invalid(`Its ${stream}`, "a string or bytes", data);
      return [stream, data] as const;
    });
    for (const [stream, data] of outputs) await write(stream, data);
    return exitCode;
  };
}
