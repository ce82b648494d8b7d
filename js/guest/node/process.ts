import { exit, op, settings, write } from "../core/index.js";
import { nextTick } from "../internal/ticks.js";

function output(isStderr: boolean) {
  return {
    write(chunk: string | Uint8Array): boolean {
      write(isStderr, chunk);
      return true;
    },
  };
}

export const process = {
  env: op<Record<string, string> | undefined>("run.env") ?? {},
  argv: ["workspace", settings.entry],
  platform: "linux",
  cwd: () => op<string>("run.cwd"),
  exit: (code = 0) => exit(code),
  nextTick,
  stdout: output(false),
  stderr: output(true),
};

export default process;
