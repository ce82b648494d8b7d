import { load, settings } from "../../core/index.js";

export default settings.profile === "node"
  ? load<typeof import("./promise-forms.js")>("node/fs/promise-forms").default
  : load<typeof import("./workers/promises.js")>("node/fs/workers/promises").default;
