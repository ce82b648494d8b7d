// What differs when the shell's `node` has started the run.

import { builtin, define, defineProperty } from "../../core/index.js";
import { process } from "../process.js";

/** Node gives these to code that is no file. `crypto` is a global already. */
const GLOBAL_MODULES = `assert async_hooks buffer child_process events fs http https net os path perf_hooks querystring
  readline stream string_decoder timers tty url util v8 vm worker_threads zlib`;

export function actAsCommand(file: string | null): void {
  if (file !== null) return void process.argv.splice(1, 1, file);
  process.argv.splice(1, 1);
  for (const name of GLOBAL_MODULES.split(/\s+/)) {
    defineProperty(globalThis, name, {
      configurable: true,
      get: () => builtin(`node:${name}`),
      set: (value) => define(globalThis, name, value),
    });
  }
}
