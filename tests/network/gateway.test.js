const { guest, serve } = require("../support/servers.js");

let server;
beforeEach(async () => {
  server = await serve();
});

const through = (fetch, body, options) =>
  guest({ egress: { mode: "http-gateway", gateway: { fetch } }, ...options }, body, server.url);

test("the gateway gets a standard Request, and its Response is the answer", async () => {
  const gateway = {
    async fetch(request) {
      const seen = [
        this === gateway,
        request instanceof Request,
        request.method,
        request.url,
        [...request.headers],
      ];
      return Response.json([...seen, await request.text()], {
        status: 201,
        statusText: "Made",
        headers: { a: "é" },
      });
    },
  };
  const body = `const r = await fetch(input + "/p#f", { method: "PUT", body: "é", headers: { b: "1", host: "x" } });
    return [r.status, r.statusText, r.headers.get("a"), await r.json()];`;
  const headers = [
    ["b", "1"],
    ["content-type", "text/plain;charset=UTF-8"],
  ];
  expect(await guest({ globalOutbound: gateway }, body, server.url)).toEqual([
    201,
    "Made",
    "é",
    [true, true, "PUT", `${server.url}/p`, headers, "é"],
  ]);
  expect(server.sockets).toHaveLength(0);
});

test.each([
  [
    "a throw",
    () => {
      throw new Error("blocked");
    },
    "blocked",
    "ERR_GATEWAY",
  ],
  ["a rejection", () => Promise.reject(Object.assign(new Error("no"), { code: "EMINE" })), "no", "EMINE"],
  ["no Response", () => "text", "must answer with a Response", "ERR_GATEWAY"],
  ["Response.error()", () => Response.error(), "network error", "ERR_GATEWAY"],
  [
    "a body that fails",
    () => new Response(new ReadableStream({ pull: (c) => c.error(new Error("cut")) })),
    "cut",
    "ERR_GATEWAY",
  ],
  [
    "a body of strings",
    () => new Response(new ReadableStream({ pull: (c) => c.enqueue("a") })),
    "must stream bytes",
    "ERR_GATEWAY",
  ],
])("%s is a rejection", async (_, fetch, message, code) => {
  expect(await through(fetch, "return outcome(fetch(input).then((r) => r.text()));")).toEqual({
    name: "TypeError",
    message: expect.stringContaining(message),
    code,
  });
});

test("a gateway that passes requests on is asked about each redirect", async () => {
  const paths = [];
  const forward = (request) => {
    paths.push(new URL(request.url).pathname);
    return fetch(request);
  };
  expect(await through(forward, `return (await fetch(input + "/a?status=302&to=/b")).redirected;`)).toBe(
    true,
  );
  expect(paths).toEqual(["/a", "/b"]);
});

test("a body is not decoded again", async () => {
  const fetch = () => new Response("plain", { headers: { "content-encoding": "gzip" } });
  expect(await through(fetch, "return (await fetch(input)).text();")).toBe("plain");
});

test("a request that is open at the end is aborted by the exit event, and a finished one is not", async () => {
  const signals = [];
  const fetch = ({ url, signal }) => {
    signals.push(signal);
    return url.endsWith("/never") ? new Promise(() => {}) : new Response("done");
  };
  await through(fetch, `fetch(input + "/never"); await (await fetch(input)).text();`, { profile: "workers" });
  expect(signals.map((signal) => signal.aborted)).toEqual([true, false]);
});
