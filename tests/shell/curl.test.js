const { createHash, randomBytes } = require("node:crypto");
const net = require("node:net");
const { deflateSync, gzipSync } = require("node:zlib");
const { closed, direct, listen, serve } = require("../support/servers.js");
const { expectLikeBash, openShell, script, testWith } = require("../support/shell.js");

const BYTES = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
const BIG = randomBytes(3 << 20);
const files = { "a.txt": "one\r\ntwo &=é\n", "b.bin": BYTES, big: BIG, headers: "X-A: 1\r\nX-B: 2\n" };

/** Tells what it was sent, in a form that is the same for any order of headers and any boundary. */
async function describeRequest(request, response) {
  const sent = Buffer.concat(await request.toArray().catch(() => []));
  const { connection: _, expect: __, ...headers } = request.headers;
  const boundary = /boundary=(.*)/.exec(headers["content-type"])?.[1] ?? "no boundary";
  const plain = (text) => text.replaceAll(boundary, "B").replace(/curl\/[\d.]+/, "curl");
  if (boundary !== "no boundary") delete headers["content-length"];
  const text = plain(sent.toString("latin1"));
  const body = text.length > 2000 ? createHash("md5").update(text).digest("hex") : text;
  response.end(
    `${plain(JSON.stringify([request.method, request.url, Object.entries(headers).sort(), body]))}\n`,
  );
}

function answer(request, response) {
  const [, route, detail] = request.url.split("?")[0].split("/");
  const send = (status, headers, body) => {
    response.sendDate = false;
    response.removeHeader("connection");
    request.resume();
    response.writeHead(status, { ...headers, "content-length": body.length }).end(body);
  };
  if (route === "status") send(Number(detail), { "content-type": "text/plain" }, `is ${detail}\n`);
  else if (route === "to") send(Number(detail), { location: request.url.split("?")[1] }, "moved\n");
  else if (route === "loop") send(302, { location: "/loop" }, "");
  else if (route === "file") send(200, {}, { big: BIG, empty: "" }[detail] ?? BYTES);
  else if (route === "gzip")
    send(200, { "content-encoding": route }, detail ? "not gzip at all" : gzipSync(BIG));
  else if (route === "deflate") send(200, { "content-encoding": route }, deflateSync(BYTES));
  else if (route === "cut")
    response.writeHead(200, { "content-length": 9 }).write("part", () => request.socket.end());
  else if (route === "drop") request.socket.end();
  else if (route === "stall") response.write("begun\n");
  else describeRequest(request, response);
}

testWith("curl").each([
  `curl -s $U/x?a=1; curl -s "$U/x?a[]=1#f" "\${U#http://}"; curl -sg "$U/x?a[1]=2"; curl -s -XDELETE --url $U/a/../b`,
  `curl -s $U -H 'X-A: 1' -H 'Accept:' -H 'X-E;' -H 'user-agent: é' -e from -r 0-9; curl -s $U -H @headers -A ''`,
  `curl -s $U -u a:b:c -b x=1 -A me; curl -s "http://u%40:p+@\${U#http://}/"; curl -s $U --oauth2-bearer t -u a:b -H 'Authorization: X'`,
  `curl -s $U -d a=1 -d @a.txt --data-raw @x; curl -s $U -d ''; curl -s $U --data-binary @b.bin -X PATCH -H 'Content-Type: a/b'`,
  `echo '{"a":1}' | curl -s $U --json @-; curl -s $U --json '{' --json '}' -H 'Accept: x'; cat b.bin | curl -s $U --data-binary @-`,
  `curl -s $U --data-urlencode 'q=a b&é~*' --data-urlencode f@a.txt --data-urlencode '=x=y'; curl -sG "$U/?z" -d a=1 --data-urlencode 'b=c d'`,
  `curl -s $U -F a=1 -F f=@a.txt -F 'g=@b.bin;type=x/y;filename=n' -F 't=<a.txt' -F h=@b.bin -F 'q="a;b"' --form-string 's=@x;y'`,
  `curl -s $U -F f=@big -H 'Content-Type: multipart/form-data'; echo hi | curl -s $U -F f=@- -F 'j={};type=application/json'`,
  `curl -s -T a.txt $U/dir/; curl -s -T big $U/n; cat big | curl -s -T - $U/n; curl -s --data-binary @big $U; curl -sT none $U 2>/dev/null; echo $?`,
  `curl -s $U/file/bytes; curl -s $U/file/big | md5sum; curl -so out $U/file/big -O $U/file/n.bin?q -o e $U/file/empty; curl -s -o - $U/status/200`,
  `curl -s --create-dirs -o d/e/f $U/file/x; curl -s --output-dir d -O $U/file/y; curl -s -o no/f $U/file/x; echo $?; curl -sO $U/; echo $?`,
  `curl -si $U/status/201; curl -sI $U/status/404; curl -sIL "$U/to/301?/status/200"; curl -sL -D h -o b "$U/to/302?/status/200"; curl -sD - -o /dev/null $U/status/200`,
  `curl -s $U/status/404; echo $?; curl -sf -o a.txt $U/status/500; echo $?; curl -s --fail-with-body $U/status/400; echo $?; curl -sfi $U/status/403; curl -fsS $U/status/404 2>&1`,
  `for s in 301 302 303 307 308; do curl -sL -d a=1 "$U/to/$s?/x"; curl -sL -T a.txt "$U/to/$s?/x"; done; curl -sL -X DELETE -d a "$U/to/302?/x"; curl -s "$U/to/302?/x"`,
  `for to in $U $V; do curl -sL -u a:b -H 'X-Kept: 1' -H 'Cookie: c=1' "$U/to/302?$to/"; curl -sL -H 'authorization: secret' "$U/to/307?$to/"; done`,
  `curl -sL $U/loop; echo $?; curl -sL --max-redirs 2 -w '%{num_redirects}' $U/loop; curl -sL "$U/to/302?nope://127.0.0.1/"; echo $?`,
  String.raw`curl -s -o /dev/null -w '%{http_code} %{content_type} %{size_download} %{size_upload} %{method} %header{Content-Type} 100%% \t\x %{exitcode}\n' -d abc $U/status/418
   curl -sL -w '%{url_effective} %{num_redirects}\n' "$U/to/302?/status/200"; curl -s -w '%{redirect_url}%{stderr}e' "$U/to/302?/x"`,
  `curl -s --compressed $U/gzip | md5sum; curl -s --compressed $U/deflate; curl -s $U/deflate; curl -s --compressed $U/gzip/bad; echo $?`,
  `for p in cut drop; do curl -s -w ' %{http_code}' $U/$p; echo " $?"; done; curl -s -m 0.3 $U/stall; echo $?; curl -s "$U/a b"; echo $?; curl -s nope://127.0.0.1; echo $?; curl -s; echo $?`,
])("%s", async (source) => {
  const [one, other] = await Promise.all([serve(answer), serve(answer)]);
  const options = direct(one, other);
  const used = Object.entries(files).filter(([name]) => source.includes(name));
  await expectLikeBash(`U=${one.url} V=${other.url}; ${source}`, {
    files: Object.fromEntries(used),
    options,
  });
});

test("what is not supported is refused by name, before any request", async () => {
  const server = await serve();
  const workspace = openShell(direct(server));
  const refusals = [
    ["-k", "-k"],
    ["--unix-socket s", "--unix-socket"],
    ["-b jar", "--cookie"],
    ["-w '%{ssl_verify_result}'", "ssl_verify_result"],
    ["-H 'Host: other'", "Host"],
    ["-m soon", "--max-time"],
  ];
  for (const [flags, name] of refusals) {
    const result = await script(workspace, `curl ${flags} ${server.url}`);
    expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(name) });
  }
  expect(await script(workspace, `curl '${server.url}/[1-3]'`)).toMatchObject({ exitCode: 3 });
  expect(server.sockets).toEqual([]);
});

test("egress holds for every hop, and credentials stay out of the script's reach", async () => {
  const [listed, unlisted] = await Promise.all([serve(answer), serve(answer)]);
  const credentials = [{ url: `${listed.url}/api`, headers: { "x-key": "secret" } }];
  const workspace = openShell({ egress: { ...direct(listed).egress, credentials } });
  const refusal = { exitCode: 7, stderr: expect.stringContaining("egress") };
  expect(await script(workspace, `curl ${unlisted.url}`)).toMatchObject(refusal);
  expect(await script(workspace, `curl -L '${listed.url}/to/302?${unlisted.url}'`)).toMatchObject(refusal);
  expect(await script(openShell({ egress: { mode: "direct" } }), `curl ${unlisted.url}`)).toMatchObject(
    refusal,
  );
  expect(await script(openShell(), `curl ${unlisted.url}`)).toMatchObject({ ...refusal, exitCode: 127 });
  expect(unlisted.sockets).toEqual([]);
  const { stdout, stderr } = await script(workspace, `curl -v ${listed.url}/api/x ${listed.url}/other`);
  expect(stdout.split("\n").map((line) => line.includes("secret"))).toEqual([true, false, false]);
  expect(stderr).toContain("> GET /api/x HTTP/1.1");
  expect(stderr).not.toContain("secret");
});

test("a gateway gets the request, and a streamed body comes back as it goes", async () => {
  const unused = await serve();
  const fetch = (request) =>
    new Response(request.body, { status: 201, headers: { "x-method": request.method } });
  const workspace = openShell({ egress: { mode: "http-gateway", gateway: { fetch } } });
  const source = `curl -T - -o copy -w '%{http_code} %header{x-method} ' ${unused.url}; md5sum < copy`;
  const { stdout } = await script(workspace, source, { stdin: BIG });
  expect(stdout).toBe(`201 PUT ${createHash("md5").update(BIG).digest("hex")}  -\n`);
  expect(unused.sockets).toEqual([]);
});

test("a transfer ends with its reader, its timeout or its run", async () => {
  const responses = [];
  const server = await serve((request, response) => {
    responses.push(closed(response));
    const flood = () => response.write("line\n".repeat(9999), (error) => error || flood());
    if (request.url === "/flood") flood();
    else if (request.url === "/all-closed")
      Promise.all(responses.slice(0, -1)).then(() => response.end("closed"));
  });
  const silent = await listen(net.createServer());
  const workspace = openShell(direct(server, silent));
  const source = `curl -s $U/flood | head -1; timeout 0.2 curl $U; echo $?
    curl -s --connect-timeout 0.1 https://${silent.host}; echo $?; curl $U/all-closed`;
  const env = { U: server.url };
  expect(await script(workspace, source, { env })).toMatchObject({
    stdout: "line\n124\n28\nclosed",
    stderr: "",
  });
  expect(await script(workspace, "curl $U", { env, timeoutMs: 300 })).toMatchObject({ exitCode: 124 });
  await Promise.all(responses);
});

test("--retry repeats only after a passing failure, and a refused connection gives 7", async () => {
  const statuses = [503, 429, 200, 404];
  const server = await serve((_, response) => response.writeHead(statuses[0]).end(`${statuses.shift()} `));
  const gone = await serve();
  await new Promise((resolve) => gone.server.close(resolve));
  const retry = `curl -s --retry 5 --retry-delay 0.01 ${server.url}`;
  const source = `${retry} -o out; cat out; ${retry}; curl -s -w '%{http_code}' ${gone.url}`;
  expect(await script(openShell(direct(server, gone)), source)).toMatchObject({
    stdout: "200 404 000",
    exitCode: 7,
  });
});
