import type { CommandGroup } from "./command.js";

export const workcell: CommandGroup = {
  summary: "Run untrusted JavaScript in fresh V8 isolates, over a file tree in SQLite",
  commands: {
    // Each line reads: name: () => require("./name.js").command,
  },
};
