// Each program runs in an application of its own, since the point is that the application survives.
const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const programs = require("./programs.js");

const isolation = process.env.WORKCELL_TEST_ISOLATION ?? "thread";

const MAX_RSS_MB = isolation === "thread" ? 1024 : 300;

/** A program that fails for one of these reasons has not tested anything. */
const BROKEN_PROGRAM = /is not defined|is not a function|not configured|Unexpected|Internal error/;

test.concurrent.each(Object.keys(programs))(
  "the host outlives %s",
  async (name) => {
    const { stdout } = await promisify(execFile)(process.execPath, [
      require.resolve("./host.js"),
      name,
      isolation,
    ]);
    const report = JSON.parse(stdout);
    expect(["failed", "rejected"]).toContain(report.status);
    expect(report.message).not.toMatch(BROKEN_PROGRAM);
    expect(report.others).toEqual([7, 7]);
    expect(report.peakRssMb).toBeLessThan(MAX_RSS_MB);
  },
  60_000,
);
