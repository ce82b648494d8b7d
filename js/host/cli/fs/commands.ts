import type { CommandGroup } from "../command.js";

export const commands: CommandGroup = {
  summary: "Look at a workspace's files, and copy them in and out",
  commands: {
    ls: () => require("./look.js").ls,
    cat: () => require("./look.js").cat,
    import: () => require("./transfer.js").importCommand,
    export: () => require("./transfer.js").exportCommand,
  },
};
