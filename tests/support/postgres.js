// A real PostgreSQL on loopback, in a temporary directory.
const { execFile, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const { tmpdir } = require("node:os");
const { join, resolve } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { promisify } = require("node:util");
const { Client } = require("pg");

const BIN = resolve(__dirname, "../..", process.env.CARGO_TARGET_DIR ?? "target", "postgresql/bin");
const hasPostgres = fs.existsSync(join(BIN, "postgres"));
/** Past any link, since the server's user may be barred from the checkout. */
const pathOf = (program) => fs.realpathSync(join(BIN, program));
const NOBODY = 65_534;
/** It refuses to run as root. */
const USER = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
const START_MS = 60_000;

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

class Postgres {
  #directory;
  #child;
  port;

  get url() {
    return `postgres://workcell@127.0.0.1:${this.port}/postgres`;
  }

  get data() {
    return join(this.#directory, "data");
  }

  /** Runs one of PostgreSQL's programs as the server's user. */
  program(name, ...args) {
    return promisify(execFile)(pathOf(name), args, {
      ...USER,
      cwd: this.#directory,
      env: { LC_ALL: "C" },
    });
  }

  /** `fill` makes the data directory. */
  async create(
    fill = () => this.program("initdb", "--no-sync", "--auth=trust", "--username=workcell", this.data),
  ) {
    if (!hasPostgres) throw new Error(`There is no PostgreSQL in ${BIN}. Run .ci/install-tool postgresql.`);
    this.#directory = fs.mkdtempSync(join(tmpdir(), "workcell-postgres-"));
    if (USER.uid) fs.chownSync(this.#directory, USER.uid, USER.gid);
    this.port = await freePort();
    await fill(this);
    await this.start();
    return this;
  }

  async start() {
    const log = fs.openSync(join(this.#directory, "log"), "a");
    const args = ["-D", this.data, "-p", this.port, "-h", "127.0.0.1", "-k", "", "-c", "max_connections=300"];
    this.#child = spawn(pathOf("postgres"), args, {
      ...USER,
      cwd: "/",
      env: {},
      stdio: ["ignore", log, log],
    });
    fs.closeSync(log);
    for (
      const deadline = Date.now() + START_MS;
      !(await this.query("SELECT 1").catch(() => false));
      await sleep(20)
    ) {
      if (Date.now() > deadline || this.#child.exitCode !== null) {
        throw new Error(`PostgreSQL did not start: ${fs.readFileSync(join(this.#directory, "log"), "utf8")}`);
      }
    }
  }

  async query(sql, ...values) {
    const client = new Client(this.url).on("error", () => {});
    await client.connect();
    return (await client.query(sql, values).finally(() => client.end())).rows;
  }

  /** Stops it at once with no checkpoint, so that the next start has to recover. */
  async crash() {
    if (this.#child?.kill("SIGQUIT")) await once(this.#child, "exit");
  }

  async remove() {
    await this.crash();
    if (this.#directory) fs.rmSync(this.#directory, { recursive: true, force: true });
  }
}

/** Declares tests that share a server. Without PostgreSQL they are skipped, unless `WORKCELL_REQUIRE_POSTGRES` is set. */
function describeWithPostgres(title, declare) {
  const isSkipped = !hasPostgres && !process.env.WORKCELL_REQUIRE_POSTGRES;
  if (isSkipped)
    process.stderr.write(`Skipped "${title}": no PostgreSQL. .ci/install-tool postgresql installs it.\n`);
  (isSkipped ? describe.skip : describe)(title, () => {
    const postgres = new Postgres();
    beforeAll(() => postgres.create(), START_MS);
    declare(postgres);
    afterAll(() => postgres.remove());
  });
}

module.exports = { Postgres, describeWithPostgres, freePort, hasPostgres };
