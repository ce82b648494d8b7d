import { load, settings } from "../core/index.js";

export default settings.profile === "node"
  ? load<typeof import("./fs/module.js")>("node/fs/module").default
  : load<typeof import("./fs/workers/module.js")>("node/fs/workers/module").default;
