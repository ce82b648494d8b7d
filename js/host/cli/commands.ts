import type { CommandGroup } from "./command.js";

export const workcell: CommandGroup = {
  summary: "Run untrusted JavaScript in fresh V8 isolates, over a file tree in SQLite",
  commands: {
    run: () => require("./run/command.js").command,
    fs: () => require("./fs/commands.js").commands,
    mcp: () => require("./mcp.js").command,
  },
};
