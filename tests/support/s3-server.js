// A real S3 server, SeaweedFS, which checks signatures. It listens on loopback, and reports to nobody.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const { tmpdir } = require("node:os");
const { join, resolve } = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { AwsClient } = require("aws4fetch");

const WEED = resolve(__dirname, "../..", process.env.CARGO_TARGET_DIR ?? "target", "seaweedfs/bin/weed");
const KEYS = { accessKeyId: "test-access-key", secretAccessKey: "test/secret+key" };
const PORT_FLAGS = ["master", "volume", "filer", "s3"].flatMap((part) => [
  `${part}.port`,
  `${part}.port.grpc`,
]);
const START_MS = 120_000;

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => net.createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

class S3Server {
  #client = new AwsClient({ ...KEYS, service: "s3", region: "us-east-1", retries: 0 });
  #dir;
  #child;
  #ports = [];
  /** The options of `createS3Bucket`, once it has started. */
  options;

  /** A signed request below the bucket, which does not go through workcell. */
  request(path, init) {
    return this.#client.fetch(`${this.options.endpoint}/${this.options.bucket}${path}`, init);
  }

  async start() {
    if (!fs.existsSync(WEED)) throw new Error(`WORKCELL_REQUIRE_S3 is set, but there is no ${WEED}.`);
    this.#dir = fs.mkdtempSync(join(tmpdir(), "workcell-s3-"));
    const credentials = [{ accessKey: KEYS.accessKeyId, secretKey: KEYS.secretAccessKey }];
    const identities = [{ name: "test", credentials, actions: ["Admin", "Read", "Write", "List"] }];
    fs.writeFileSync(join(this.#dir, "s3.json"), JSON.stringify({ identities }));
    const ports = await freePorts(PORT_FLAGS.length);
    this.#ports = ports;
    const flags = [
      ...["-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"],
      ...["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"],
      ...["-filer.localSocket=filer.sock", "-master.volumeSizeLimitMB=256", "-volume.max=32"],
      ...PORT_FLAGS.map((flag, index) => `-${flag}=${ports[index]}`),
    ];
    const log = fs.openSync(join(this.#dir, "log"), "w");
    const env = { HOME: this.#dir, TMPDIR: this.#dir };
    this.#child = spawn(WEED, ["server", ...flags], { cwd: this.#dir, env, stdio: ["ignore", log, log] });
    fs.closeSync(log);
    const endpoint = `http://127.0.0.1:${ports[PORT_FLAGS.indexOf("s3.port")]}`;
    this.options = { ...KEYS, endpoint, bucket: "assets", region: "us-east-1" };
    await this.#untilStored("");
    await this.#untilStored("/ready", "yes");
  }

  async stop() {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
    if (this.#dir) fs.rmSync(this.#dir, { recursive: true, force: true });
    // SeaweedFS puts these in /tmp, whatever TMPDIR says.
    for (const [index, flag] of PORT_FLAGS.entries()) {
      const [part, , grpc] = flag.split(".");
      if (grpc) fs.rmSync(`/tmp/seaweedfs-${part}-grpc-${this.#ports[index]}.sock`, { force: true });
    }
  }

  async #untilStored(path, body) {
    const deadline = Date.now() + START_MS / 3;
    while (this.#child.exitCode === null && Date.now() < deadline) {
      const response = await this.request(path, { method: "PUT", body }).catch(() => undefined);
      if (response?.ok) return;
      await sleep(200);
    }
    throw new Error(`SeaweedFS did not start:\n${fs.readFileSync(join(this.#dir, "log"), "utf8")}`);
  }
}

/** A `describe` whose body gets the server. Without SeaweedFS it is skipped, unless WORKCELL_REQUIRE_S3 is set. */
function describeWithS3(title, body) {
  const server = new S3Server();
  const skipped = !fs.existsSync(WEED) && !process.env.WORKCELL_REQUIRE_S3;
  if (skipped) {
    process.stderr.write(
      `Skipped the tests "${title}": there is no ${WEED}. Run .ci/install-tool seaweedfs.\n`,
    );
  }
  (skipped ? describe.skip : describe)(title, () => {
    beforeAll(() => server.start(), START_MS);
    afterAll(() => server.stop());
    body(server);
  });
}

module.exports = { describeWithS3, freePorts };
