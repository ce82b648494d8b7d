// Each program runs in an application of its own, since the point is that the application survives.
const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const programs = require("./programs.js");
const workerPrograms = require("./worker-programs.js");

const isolation = process.env.WORKCELL_TEST_ISOLATION ?? "thread";

const MAX_RSS_MB = isolation === "thread" ? 1024 : 300;

/** A program that fails for one of these reasons has not tested anything. */
const BROKEN_PROGRAM = /is not defined|is not a function|not configured|Unexpected|Internal error/;

const TIMEOUT_MS = 60_000;

async function expectContained(name, place) {
  const args = [require.resolve("./host.js"), name, isolation, place];
  const report = JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  expect(["failed", "rejected"]).toContain(report.status);
  expect(report.message).not.toMatch(BROKEN_PROGRAM);
  expect(report.others).toEqual([7, 7]);
  expect(report.peakRssMb).toBeLessThan(MAX_RSS_MB);
  return report;
}

describe.each([
  ["at top level", "top"],
  ["in a worker", "worker"],
])("%s", (_, place) => {
  test.concurrent.each(Object.keys(programs))(
    "the host outlives %s",
    (name) => expectContained(name, place),
    TIMEOUT_MS,
  );
});

test.concurrent.each(["writes that fill the quota", "copies that fill the quota"])(
  "the quota is what stops %s",
  async (name) => expect((await expectContained(name, "top")).message).toMatch(/^EDQUOT/),
  TIMEOUT_MS,
);

test.concurrent.each(Object.entries(workerPrograms))(
  "among workers, the host outlives %s",
  async (name, { ending, stdout = "" }) => {
    expect(await expectContained(name, "worker")).toMatchObject({
      message: expect.stringMatching(ending),
      stdout,
    });
  },
  TIMEOUT_MS,
);
