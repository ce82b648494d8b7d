// A run has UTC and en-US, or the zone of its own TZ. The judge is a Node that was started with those.
const { outputOf } = require("../support/application.js");
const { outcomeInNode } = require("../support/differential.js");
const { saying } = require("../support/failures.js");
const { open, run } = require("../support/guest.js");

/** Runs on both sides, as text. */
function survey() {
  const show = (...values) => console.log(values.map(String).join(" | "));
  let seed = 7;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const fields = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];
  const read = (date) => [
    +date,
    date.getDay(),
    date.getTimezoneOffset(),
    fields.map((name) => date[`get${name}`]()),
  ];
  for (let turn = 0; turn < 150; turn++) {
    const date = new Date(1850 + below(250), below(12), below(31), below(24), below(60));
    const field = fields[below(fields.length)];
    show(
      read(date),
      date.toString().split(" (")[0],
      date[`set${field}`](below(70), below(12)),
      date.toDateString(),
    );
  }
  // The days on which clocks change, in the zones below.
  for (const [month, day] of [
    [2, 10],
    [2, 31],
    [3, 7],
    [9, 6],
    [9, 27],
    [10, 3],
  ]) {
    for (let half = 0; half < 9; half++) show(read(new Date(2024, month, day, 0, 30 * half)));
  }
  const texts = `2024-07-01|2024-07|2024|2024-07-01T10:00|2024-07-01T10:00:00.5|2024-07-01T10:00Z|2024-07-01T10:00+02:00
    |2024-07-01T10:00:00-0330|2024-07-01 10:00|2024-07-01 10:00:00Z|2024-07-01 10:00 -03:00|2024-7-1|2024/07/01|7/1/2024
    |7/1/2024, 3:04:05 PM|7/1/2024 3:04 PM -0700|July 1, 2024|1 Jul 2024 10:00 EST|Mon, 01 Jul 2024 10:00:00 GMT
    |Jul 1 2024 10:00 GMT+0900 (Japan)|Jul 1 2024 (UTC)|Jul 1 2024 UTC|01-Jul-2024|07-01-2024|Dec 25|never|2024-13-01`;
  for (const text of texts.split("|").map((part) => part.trim()))
    show(text, Date.parse(text), +new Date(text));
  const date = new Date(1.72e12);
  show(
    date,
    new Date(1.7e12).toTimeString(),
    new Date(Number.NaN),
    read(new Date(Number.NaN)),
    Date().split(" GMT")[1],
  );
  show(
    +new Date(date),
    +new Date(["2024/07/01"]),
    +new Date(null),
    +new Date(undefined),
    +new Date(99, 0),
    date.getYear(),
  );
  show(
    new Date(Number.NaN).setFullYear(2024),
    new Date(date).setYear(99),
    new Date(date).setHours(Number.NaN),
  );
  class Mine extends Date {}
  show(
    new Mine(2024, 0) instanceof Mine,
    +new Mine(2024, 0),
    date.constructor === Date,
    Date.name,
    Date.length,
  );
  show(
    date.toLocaleString(),
    date.toLocaleDateString(),
    date.toLocaleTimeString("en-GB"),
    [date, 1234.5].toLocaleString(),
  );
  show(
    date.toLocaleString("ja", { timeZone: "Africa/Cairo" }),
    date.toLocaleDateString([], { month: "long" }),
  );
  const { timeZone, locale } = Intl.DateTimeFormat().resolvedOptions();
  show(timeZone, locale, new Intl.DateTimeFormat("zz", { timeStyle: "full" }).format(date));
  show(
    1234567n.toLocaleString(),
    new Intl.NumberFormat().format(1234.5),
    new Intl.ListFormat().format(["a", "b"]),
  );
  show(
    ["z", "ö", "I"].sort((a, b) => a.localeCompare(b)),
    "I".toLocaleLowerCase(),
    (0.5).toLocaleString("de"),
  );
}

const SOURCE = `(${survey})();`;
const inNode = (TZ, source = SOURCE) =>
  outcomeInNode({ "a.cjs": source }, "a.cjs", { env: { TZ, LC_ALL: "en_US.UTF-8" } }).stdout;

test.each(["UTC", "America/New_York", ":Europe/London", "Asia/Kathmandu", "Australia/Lord_Howe"])(
  "a run whose TZ is %s has that zone",
  async (TZ) => {
    expect((await run(open(), SOURCE, { env: { TZ } })).stdout).toBe(inNode(TZ));
  },
);

test.each(["JST-9", "Nowhere/Special", ""])("a TZ of %j has Node's offset", async (TZ) => {
  const source = "console.log(new Date(0).getTimezoneOffset());";
  expect((await run(open(), source, { env: { TZ } })).stdout).toBe(inNode(TZ, source));
});

test("a TZ that is a rule of its own is refused", async () => {
  const { error } = await run(open(), "", { env: { TZ: "CET-1CEST,M3.5.0,M10.5.0/3" } });
  expect(error).toMatchObject(saying("ERR_NOT_SUPPORTED", "TZ", "Europe/Paris"));
});

test("a guest can set process.env.TZ, and that stays in its run", async () => {
  const workspace = open();
  const source = `process.env.TZ = "Asia/Tokyo"; ${SOURCE}`;
  expect((await run(workspace, source)).stdout).toBe(inNode("Asia/Tokyo"));
  expect((await run(workspace, SOURCE)).stdout).toBe(inNode("UTC"));
});

test.each([
  { TZ: "Europe/London", LC_ALL: "en_US.UTF-8" },
  { TZ: "UTC", LC_ALL: "tr_TR.UTF-8" },
  { TZ: "Asia/Tokyo", LC_ALL: undefined, LC_MESSAGES: undefined, LANG: "sv_SE.UTF-8" },
])("an application with %j gives its guests UTC and en-US", async (env) => {
  const application = `
    const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend({ isolation })] });
    const handle = await workspace.runtime.exec(${JSON.stringify(SOURCE)}, { encoding: "utf8" });
    process.stdout.write((await handle.result()).stdout);`;
  expect(await outputOf(application, "commonjs", env)).toBe(inNode("UTC"));
});
