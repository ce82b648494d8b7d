// `runtime:internal`: what the `node:` modules are built on, which spares workcell's own programs the cost of loading them.

import { callFiles, exit, op } from "../core/index.js";

export default { callFiles, exit, op };
