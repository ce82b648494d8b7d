const { readdirSync } = require("node:fs");
const { version } = require("../../package.json");
const { directoryWith, refused, succeeded, workcell } = require("../support/command-line.js");

test.concurrent.each([
  ["", /Write "workcell run \| sh \| runs \| fs/],
  ["constructor", /Unknown command "constructor"/],
  ["fs --storage a.db", /Write "workcell fs ls \| cat/],
  ["run", /<file \| -> is missing/],
  ["fs cat a.js b.js", /Unexpected argument "b.js"/],
  ["run missing.js", /missing.js: no such file/],
  ["run a.js --jsn", /Unknown flag --jsn/],
  ["run a.js --input --json", /--input needs a value/],
  ["run a.js --input {a:1}", /--input is not JSON/],
  ["run a.js --read-only=false", /--read-only takes no value/],
  ["run a.js --memory 1 --memory 2", /--memory is given 2 times/],
  ["run a.js --memory 1gb", /--memory must be a whole number/],
  ["run a.js --memory 99999999999999999999", /--memory must be/],
  ["run a.js --timeout 0", /--timeout must be a duration/],
  ["run a.js --env NAME", /NAME=value/],
  ["run a.js --isolation vm", /"thread" or "process"/],
  ["run a.js --profile deno", /--profile must be "node" or "workers"/],
  ["run a.js --max-storage 0", /--max-storage must be a size/],
  ["run a.js --max-output 1xb", /--max-output must be a size/],
  ["run a.js --max-result 99999tb", /--max-result must be a size/],
  ["run a.js --allow net,wrokers", /Unknown permission "wrokers"/],
  ["run a.js --allow-workers", /needs --allow-imports/],
  ["run a.js --allow workers", /needs --allow-imports/],
  ["run a.js --allow-write --read-only", /contradicts/],
  ["run a.js --dir missing", /Cannot attach missing: no such file/],
  ["run a.js --dir a.js", /a.js: it is not a directory/],
  ["runs a --answer yes", /--answer is not JSON/],
  ["runs --answer 1", /--answer needs the id/],
  ["runs a --call a:1", /--call needs --answer/],
  ["fs export", /<target> is missing/],
  ["fs import missing", /missing: no such file/],
])("`workcell %s` exits 2 with one line, and creates no storage", async (line, pattern) => {
  const cwd = directoryWith({ "a.js": "export default 1" });
  const args = line.split(" ").filter(Boolean);
  if (/^(run|fs \w)/.test(line)) args.push("--storage", "a.db");
  expect(await workcell(cwd, ...args)).toEqual(refused(2, pattern));
  expect(readdirSync(cwd)).toEqual(["a.js"]);
});

test("a required flag is named", async () => {
  expect(await workcell(directoryWith(), "fs", "ls")).toEqual(refused(2, /Add --storage <db>/));
});

test.concurrent.each([
  ["", "run"],
  ["run", "--allow-workers"],
  ["fs", "export"],
  ["fs ls", "--recursive"],
  ["fs cat", "<path>"],
  ["fs import", "<source>"],
  ["fs export", "<target>"],
])("`workcell %s --help` describes it", async (line, word) => {
  const ending = await workcell(directoryWith(), ...line.split(" ").filter(Boolean), "--help");
  expect(ending).toEqual(succeeded(expect.stringMatching(`^Usage: workcell ${line}`)));
  expect(ending.stdout).toContain(word);
});

test("--version is the package's", async () => {
  expect(await workcell(directoryWith(), "--version")).toEqual(succeeded(`${version}\n`));
});
