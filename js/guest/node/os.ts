// The same small Linux machine for every guest, so that nothing here describes the host.

import { op, settings } from "../core/index.js";
import { leftOut } from "../shared/errors.js";
import { constants } from "./os/constants.js";
import { process } from "./process.js";

const HOME = "/home/guest";

const facts = {
  arch: () => process.arch,
  platform: () => process.platform,
  machine: () => "x86_64",
  type: () => "Linux",
  release: () => "6.0.0",
  version: () => "#1 SMP",
  endianness: () => "LE",
  hostname: () => "workcell",
  homedir: () => (process.env as { HOME?: string }).HOME ?? HOME,
  tmpdir: () => "/tmp",
  availableParallelism: () => 1,
  totalmem: () => settings.maxMemoryBytes,
  freemem: () => settings.maxMemoryBytes,
  uptime: () => op<number>("loop.now") / 1000,
};

// As in Node, these give their value when a program forgets to call them.
for (const fact of Object.values(facts)) Object.assign(fact, { [Symbol.toPrimitive]: () => fact() });

export default {
  ...facts,
  cpus: () => [{ model: "workcell", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  loadavg: () => [0, 0, 0],
  networkInterfaces: () => ({}),
  userInfo: () => ({ __proto__: null, uid: 1000, gid: 1000, username: "guest", homedir: HOME, shell: null }),
  getPriority: () => constants.priority.PRIORITY_NORMAL,
  setPriority: leftOut("os.setPriority"),
  constants,
  EOL: "\n",
  devNull: "/dev/null",
};
