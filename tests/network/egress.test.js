// Every URL here leads to a server of the test's own. Other ranges are tested in native/gate/src/fetch.
const { backendOf, open, run } = require("../support/guest.js");
const { direct, guest, serve } = require("../support/servers.js");

const attempt = (options, url, execOptions) =>
  guest(options, "return outcome(fetch(input));", url, execOptions);
const allowing = (...allow) => ({ egress: { mode: "direct", allow } });
const DENIED = { name: "TypeError", code: "ERR_EGRESS_DENIED" };

describe("without network access", () => {
  const refusal = { code: "ERR_NO_NETWORK", message: expect.stringContaining("no network access") };

  test.each([{}, { egress: { mode: "none" } }, { globalOutbound: null }])(
    "%j connects to nothing",
    async (options) => {
      const server = await serve();
      expect(await attempt(options, server.url)).toMatchObject(refusal);
      expect(server.sockets).toHaveLength(0);
    },
  );

  test("nor does a run that lacks the net permission", async () => {
    const server = await serve();
    const fetch = jest.fn();
    for (const options of [direct(server), { globalOutbound: { fetch } }]) {
      expect(await attempt(options, server.url, { permissions: ["read"] })).toMatchObject(refusal);
    }
    expect(server.sockets).toHaveLength(0);
    expect(fetch).not.toHaveBeenCalled();
  });
});

test.each([
  "await fetch(url).catch(() => {})",
  "fetch(url, { method: 'POST', body: new FormData() }).catch(() => {})",
])("%s at module scope fails the run", async (statement) => {
  const server = await serve();
  const result = await run(
    open({ ...direct(server), profile: "workers" }),
    `const url = "${server.url}"; ${statement}; export default 1;`,
  );
  expect(result.exitCode).toBe(1);
  expect(result.stderr).toMatch(/fetch.*module scope/);
  expect(server.sockets).toHaveLength(0);
});

test("fetch spends none of the budget for host calls", async () => {
  const server = await serve();
  const options = { ...direct(server), maxCapabilityCalls: 1, maxCapabilityBytes: 256 };
  const body =
    "for (let i = 0; i < 3; i++) await (await fetch(input + '/'.repeat(300))).json(); return true;";
  expect(await guest(options, body, server.url)).toBe(true);
});

describe("the address rule", () => {
  test.each(["127.0.0.1", "localhost", "2130706433", "0x7f.1", "0177.0.0.1", "127.1", "[::ffff:127.0.0.1]"])(
    "refuses loopback written as %s",
    async (host) => {
      const server = await serve();
      expect(await attempt({ permissions: ["net"] }, `http://${host}:${server.port}`)).toMatchObject(DENIED);
      expect(server.sockets).toHaveLength(0);
    },
  );

  test("an exact entry admits its host, with or without a port", async () => {
    const { port, url } = await serve();
    expect(await attempt(allowing("127.0.0.1"), url)).toBe("resolved");
    expect(await attempt(allowing(`LOCALHOST:${port}`), `http://localhost:${port}`)).toBe("resolved");
  });

  test("an entry admits no other port or name", async () => {
    const [listed, other] = [await serve(), await serve()];
    expect(await attempt(direct(listed), other.url)).toMatchObject(DENIED);
    expect(await attempt(direct(listed), `http://localhost:${listed.port}`)).toMatchObject(DENIED);
    expect(await attempt(allowing(), listed.url)).toMatchObject(DENIED);
    expect([...listed.sockets, ...other.sockets]).toHaveLength(0);
  });

  test("applies to each redirect", async () => {
    const [listed, other] = [await serve(), await serve()];
    expect(await attempt(direct(listed), `${listed.url}?status=302&to=${other.url}`)).toMatchObject(DENIED);
    expect([listed.sockets.length, other.sockets.length]).toEqual([1, 0]);
  });

  test("another backend's connection is of no use", async () => {
    const server = await serve();
    await guest(direct(server), "await (await fetch(input)).text();", server.url);
    expect(await attempt({ egress: { mode: "direct" } }, server.url)).toMatchObject(DENIED);
  });

  test.each(["ftp", "ws"])("%s: is refused, at a redirect too", async (scheme) => {
    const server = await serve();
    const url = `${scheme}://${server.host}/`;
    for (const first of [url, `${server.url}?status=302&to=${url}`]) {
      expect(await attempt(direct(server), first)).toMatchObject({ code: "ERR_FETCH_REQUEST" });
    }
  });
});

test.each(["https://a.test", "a.test/path", "*", "a.*.test", "a.test:http", "::1"])(
  "the constructor refuses the allow entry %s",
  (entry) => {
    expect(() => backendOf(allowing(entry))).toThrow(/egress\.allow must be host, host:port or \*\.domain/);
  },
);
