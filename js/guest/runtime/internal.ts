// `runtime:internal`: the gate's own file calls, which spare workcell's programs the cost of loading `node:fs`.

import { callFiles, exit } from "../core/index.js";

export default { callFiles, exit };
