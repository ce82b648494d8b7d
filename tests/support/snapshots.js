// Whole trees as plain values, and the rows that a storage file holds.
const { execFileSync } = require("node:child_process");

/** Every entry by its path, in the form of `TreeModel`. */
async function snapshot(fs) {
  const read = { file: (path) => fs.readFile(path, "utf8"), symlink: fs.readlink, dir: () => undefined };
  const entries = new Map();
  for (const { path, type } of [{ path: "/", type: "dir" }, ...(await fs.find("/"))]) {
    entries.set(path, { type, mode: (await fs.lstat(path)).mode, data: await read[type](path) });
  }
  return entries;
}

/** The text of each regular file. */
async function textsOf(fs) {
  const read = async (path) => [path, await fs.readFile(path, "utf8")];
  return Object.fromEntries(await Promise.all((await fs.ls("/")).map(read)));
}

const summaryOf = (changes) => changes.map(({ change, path }) => `${change} ${path}`);

const COUNT_ROWS = `import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
tables = db.execute("select name from sqlite_master where type = 'table' and name not like 'sqlite_%'").fetchall()
print(json.dumps({name: db.execute(f"select count(*) from {name}").fetchone()[0] for (name,) in tables}))`;

/** For each table of a storage file that is closed. */
function rowCounts(storage) {
  return JSON.parse(execFileSync("python3", ["-c", COUNT_ROWS, storage], { encoding: "utf8" }));
}

/** Waits for work that goes on in the background, and gives the last value of `look`. */
async function eventually(look, holds) {
  let value = await look();
  for (let tries = 0; tries < 200 && !holds(value); tries++) {
    await new Promise((resolve) => setTimeout(resolve, 50));
    value = await look();
  }
  return value;
}

module.exports = { eventually, rowCounts, snapshot, summaryOf, textsOf };
