const { createHash } = require("node:crypto");
const net = require("node:net");
const { direct, echo, guest, listen, serve } = require("../support/servers.js");

/** What the server saw of `fetch(url, init)`. */
async function sent(init, path = "/") {
  const server = await serve();
  return guest(direct(server), `return (await fetch(input, ${init})).json();`, server.url + path);
}

/** A server that answers each connection with these bytes. */
const raw = (text) =>
  listen(net.createServer((socket) => socket.once("data", () => socket.end(text, "latin1"))));

test("a response has the server's status, headers and body", async () => {
  const server = await raw(
    "HTTP/1.1 418 Short and stout\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nX-A: \xe9\r\nX-A: 2\r\n\r\ntea",
  );
  const body = `const r = await fetch(input + "/p#fragment");
    return [r.status, r.statusText, r.ok, r.url, r.type, r.redirected, [...r.headers], await r.text(),
      (await outcome((async () => r.headers.set("a", "1"))())).name];`;
  const headers = [
    ["set-cookie", "a=1"],
    ["set-cookie", "b=2"],
    ["x-a", "é, 2"],
  ];
  expect(await guest(direct(server), body, server.url)).toEqual([
    418,
    "Short and stout",
    false,
    `${server.url}/p`,
    "basic",
    false,
    headers,
    "tea",
    "TypeError",
  ]);
});

test("the server gets the method, path, headers and body", async () => {
  expect(await sent(`{ method: "put", headers: { "X-A": "é" }, body: "né" }`, "/a b?c=é#d")).toMatchObject({
    method: "PUT",
    path: "/a%20b?c=%C3%A9",
    headers: { "x-a": "é", "content-length": "3", "content-type": "text/plain;charset=UTF-8", accept: "*/*" },
    body: "né",
  });
});

test("Host and Content-Length are not the guest's to choose", async () => {
  const { headers } = await sent(`{ method: "POST", headers: { host: "other", "content-length": "9" } }`);
  expect(headers).toMatchObject({ host: expect.stringMatching(/^127\.0\.0\.1:/), "content-length": "0" });
});

test("cache and referrer become headers", async () => {
  const { headers } = await sent(`{ cache: "no-store", referrer: input + "from#x" }`);
  expect(headers).toMatchObject({ "cache-control": "no-cache", referer: expect.stringMatching(/\/from$/) });
});

test("Node reads a form that a guest sends", async () => {
  const { headers, body } = await sent(`{ method: "POST", body: (() => {
    const form = new FormData();
    form.append('a"', "é");
    form.append("file", new Blob(["x".repeat(200_000)], { type: "text/csv" }), "data.csv");
    return form;
  })() }`);
  const form = await new Response(body, { headers }).formData();
  const { name, type, size } = form.get("file");
  expect([form.get('a"'), name, type, size]).toEqual(["é", "data.csv", "text/csv", 200_000]);
  expect(headers["content-length"]).toBe(`${Buffer.byteLength(body)}`);
});

test("a 204 and the answer to HEAD have no body", async () => {
  const server = await serve((request, response) =>
    response.writeHead(request.method === "GET" ? 204 : 200).end(),
  );
  const body = `return [(await fetch(input)).body, (await fetch(input, { method: "HEAD" })).body];`;
  expect(await guest(direct(server), body, server.url)).toEqual([null, null]);
});

test("integrity is checked", async () => {
  const server = await serve((_, response) => response.end("content"));
  const [right, wrong] = ["content", "other"].map(
    (text) => `sha384-${createHash("sha384").update(text).digest("base64")}`,
  );
  const body = `return [await (await fetch(input, { integrity: "${right}" })).text(),
    (await outcome(fetch(input, { integrity: "${wrong}" }))).cause];`;
  expect(await guest(direct(server), body, server.url)).toEqual(["content", "integrity mismatch"]);
});

describe("failures", () => {
  const read = (server) =>
    guest(direct(server), "return outcome(fetch(input).then((r) => r.text()));", server.url);

  test.each([
    ["hangs up", "", "fetch failed", "ECONNRESET"],
    ["does not speak HTTP", "hello\r\n\r\n", "fetch failed", "EPROTO"],
    [
      "sends endless headers",
      `HTTP/1.1 200 OK\r\nA: ${"a".repeat(300_000)}\r\n\r\n`,
      "fetch failed",
      "EPROTO",
    ],
    ["cuts the body short", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc", "terminated", "ECONNRESET"],
  ])("a server that %s", async (_, text, message, cause) => {
    expect(await read(await raw(text))).toEqual({ name: "TypeError", message, cause });
  });

  test.each([
    [`{ headers: { a: "a".repeat(70_000) } }`, "ERR_FETCH_LIMIT"],
    [`{ headers: { upgrade: "websocket" } }`, "ERR_FETCH_REQUEST"],
  ])("%s is refused", async (init, code) => {
    const server = await serve();
    expect(await guest(direct(server), `return outcome(fetch(input, ${init}));`, server.url)).toMatchObject({
      code,
    });
    expect(server.sockets).toHaveLength(0);
  });
});

describe("connections", () => {
  const TWICE = "await (await fetch(input)).text(); return (await fetch(input)).status;";

  test("are reused within a run, and not by the next", async () => {
    const server = await serve();
    await guest(direct(server), TWICE, server.url);
    await guest(direct(server), TWICE, server.url);
    expect(server.sockets).toHaveLength(2);
  });

  test("a GET is sent again if the server drops a reused one", async () => {
    let count = 0;
    const server = await serve((request, response) =>
      ++count === 2 ? request.socket.destroy() : echo(request, response),
    );
    expect(await guest(direct(server), TWICE, server.url)).toBe(200);
  });
});

describe("redirects", () => {
  test.each([
    [301, "POST", "GET"],
    [302, "POST", "GET"],
    [302, "PUT", "PUT"],
    [303, "PUT", "GET"],
    [307, "POST", "POST"],
    [308, "POST", "POST"],
  ])("%i turns %s into %s", async (status, method, then) => {
    const seen = await sent(
      `{ method: "${method}", body: "x".repeat(100_000) }`,
      `/?status=${status}&to=/next`,
    );
    const hasBody = then !== "GET";
    expect([seen.method, seen.path, seen.body.length, "content-type" in seen.headers]).toEqual([
      then,
      "/next",
      hasBody ? 100_000 : 0,
      hasBody,
    ]);
  });

  test("credentials stay with their origin", async () => {
    const [first, second] = [await serve(), await serve()];
    const body = `const headers = { authorization: "a", cookie: "c", "x-kept": "k" };
      return Promise.all(input.map(async (url) => {
        const response = await fetch(url, { headers }), seen = (await response.json()).headers;
        return [response.redirected, response.url, Object.keys(headers).filter((name) => name in seen)];
      }));`;
    const urls = [first, second].map(({ url }) => `${first.url}?status=307&to=${url}/end`);
    expect(await guest(direct(first, second), body, urls)).toEqual([
      [true, `${first.url}/end`, ["authorization", "cookie", "x-kept"]],
      [true, `${second.url}/end`, ["x-kept"]],
    ]);
  });

  test("manual gives the redirect, and error rejects", async () => {
    const server = await serve();
    const body = `const r = await fetch(input, { redirect: "manual" });
      return [r.status, r.headers.get("location"), await r.text(), (await outcome(fetch(input, { redirect: "error" }))).cause];`;
    expect(await guest(direct(server), body, `${server.url}?status=302&to=/x`)).toEqual([
      302,
      "/x",
      "moved",
      "unexpected redirect",
    ]);
  });

  test("twenty are followed, and no more", async () => {
    const server = await serve(({ url }, response) =>
      response.writeHead(url === "/0" ? 200 : 302, { location: `/${url.slice(1) - 1}` }).end(),
    );
    const body = `return [await outcome(fetch(input + "/20")), (await outcome(fetch(input + "/21"))).cause];`;
    expect(await guest(direct(server), body, server.url)).toEqual(["resolved", "redirect count exceeded"]);
  });

  test("a streamed body needs no duplex option", async () => {
    const server = await serve(async (request, response) => request.pipe(response));
    const body = `return (await fetch(input, { method: "POST", body: new Blob(["x"]).stream() })).text();`;
    expect(await guest(direct(server), body, server.url)).toBe("x");
  });

  test("a streamed body is not sent twice", async () => {
    const server = await serve();
    const body = `return outcome(fetch(input, { method: "POST", body: new Blob(["x"]).stream(), duplex: "half" }));`;
    expect(await guest(direct(server), body, `${server.url}?status=307&to=/x`)).toMatchObject({
      cause: expect.stringContaining("streamed body"),
    });
  });
});
