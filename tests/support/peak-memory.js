/** On Linux, `maxRSS` starts from the size of the process that forked this one, which is the test runner. */
function peakRssMb() {
  // Here, so that the function can be sent as text.
  const { existsSync, readFileSync } = require("node:fs");
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  return Math.round((/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS) / 1024);
}

module.exports = { peakRssMb };
