const { execFile } = require("node:child_process");
const { mkdtempSync, rmSync, writeFileSync } = require("node:fs");
const https = require("node:https");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { promisify } = require("node:util");
const { loopbackCertificate } = require("../support/certificate.js");
const { direct, guest, listen, serve } = require("../support/servers.js");

const { cert, key, authority } = loopbackCertificate();
const secureServer = () => listen(https.createServer({ cert, key }, (_, response) => response.end("secret")));

/** The roots are read once for each process, so this takes a process of its own. */
async function fetchInChild(hosts, env) {
  const source = `export default (hosts) => Promise.all(hosts.map((host) =>
    fetch("https://" + host).then((response) => response.text(), (error) => error.cause.code)));`;
  const script = `const { Workspace, WorkerJavaScriptBackend } = require("workcell");
    const [source, ...allow] = process.argv.slice(1);
    const isolation = process.env.WORKCELL_TEST_ISOLATION;
    const backend = new WorkerJavaScriptBackend({ isolation, egress: { mode: "direct", allow } });
    const workspace = new Workspace({ backends: [backend] });
    workspace.runtime.exec(source, { input: allow }).then((handle) => handle.result())
      .then(({ value }) => console.log(JSON.stringify(value)));`;
  const options = { cwd: __dirname, env: { ...process.env, ...env } };
  return JSON.parse(
    (await promisify(execFile)(process.execPath, ["-e", script, source, ...hosts], options)).stdout,
  );
}

test("NODE_EXTRA_CA_CERTS is trusted, the name is checked, and proxy variables are ignored", async () => {
  const [server, proxy] = [await secureServer(), await serve()];
  const directory = mkdtempSync(join(tmpdir(), "workcell-"));
  try {
    const file = join(directory, "authority.pem");
    writeFileSync(file, authority);
    const env = { NODE_EXTRA_CA_CERTS: file, HTTPS_PROXY: proxy.url, NO_PROXY: "" };
    expect(await fetchInChild([server.host, `localhost:${server.port}`], env)).toEqual([
      "secret",
      "ERR_TLS_CERT_ALTNAME_INVALID",
    ]);
    expect(proxy.sockets).toHaveLength(0);
  } finally {
    rmSync(directory, { recursive: true });
  }
});

test.each([
  ["an unknown authority", secureServer, "UNABLE_TO_VERIFY_LEAF_SIGNATURE"],
  ["a server without TLS", serve, "ERR_TLS"],
])("%s is refused", async (_, start, cause) => {
  const server = await start();
  expect(
    await guest(direct(server), "return outcome(fetch(input));", `https://${server.host}`),
  ).toMatchObject({ cause });
});
