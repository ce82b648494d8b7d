// `runtime:system`: programs on the host. The gate starts them, and makes every check.

import { INTERNAL } from "../shared/interface.js";
import { Child } from "./system/child.js";
import { ChildProcess } from "./system/child-process.js";
import { type CommandOptions, type Plan, readCommand } from "./system/options.js";
import { collect, type Output } from "./system/output.js";

class Command {
  readonly #plan: Plan;

  constructor(program: string, options?: CommandOptions) {
    this.#plan = readCommand(program, options);
  }

  async spawn(): Promise<ChildProcess> {
    const child = await Child.start(this.#plan, false);
    void child.status.then(child.release);
    return new ChildProcess(INTERNAL, child, this.#plan);
  }

  async output(): Promise<Output> {
    return await collect(await Child.start(this.#plan, true), this.#plan);
  }
}

export default { Command, ChildProcess };
