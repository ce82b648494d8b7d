const { matchesNode } = require("../support/differential.js");
const { evaluate } = require("../support/guest.js");

const prelude = String.raw`
  const URL_ = "http://example.invalid/a?b#c";
  const post = (body, init) => new Request(URL_, { method: "POST", body, duplex: "half", ...init });
  const after = async (value, act) => { await act(value); return value; };
  const both = async (message) => [message.headers.get("content-type"), await message.text()];
  const streamOf = (...chunks) => new ReadableStream({ start(c) { chunks.forEach((x) => c.enqueue(x)); c.close(); } });
  const formOf = (...entries) => { const form = new FormData(); entries.forEach((e) => form.append(...e)); return form; };
  const shown = (form) => Promise.all([...form].map(async ([k, v]) => typeof v === "string" ? [k, v] : [k, v.name, v.type, await v.text()]));
  const parsed = async (body, type = "multipart/form-data; boundary=b") =>
    shown(await new Response(body.replaceAll("\n", "\r\n"), { headers: { "content-type": type } }).formData());
  const fields = (object, names) => names.split(" ").map((name) => object[name]);
  const ofResponse = (r) => [...fields(r, "status statusText ok type url redirected bodyUsed"), [...r.headers], r.body === null];
  const ofRequest = (r) => [...fields(r, "method url destination referrer referrerPolicy mode credentials cache redirect integrity keepalive duplex bodyUsed"), [...r.headers]];
`;

const lines = (text) => text.trim().split(/\n\s*/);

matchesNode(
  null,
  lines(String.raw`
  [...new Headers({ B: " 1\t", a: 2 })]
  [...new Headers([["a", "1"], ["A", "2"], ["cookie", "x"], ["cookie", "y"]])]
  [...new Headers(new Map([["a", "é"]]))]
  [...new Headers(new Headers([["set-cookie", "a"], ["x", "1"], ["set-cookie", "b"]]))]
  ((h) => [h.get("set-cookie"), h.getSetCookie(), h.get("x"), h.has("SET-COOKIE")])(new Headers([["set-cookie", "a"], ["Set-Cookie", "b"]]))
  [...await after(new Headers({ a: "1", b: "2" }), (h) => { h.set("A", ""); h.delete("B"); h.append("a", "3"); })]
  ((h) => [[...h.keys()], [...h.values()], String(h), String(h.keys())])(new Headers({ b: "1", a: "2" }))
  after([], (seen) => new Headers({ a: "1", b: "2", c: "3" }).forEach((v, k, h) => { seen.push(k + v); h.delete("b"); }))
  new Headers(null)
  new Headers("a")
  new Headers([["a"]])
  new Headers(["ab"])
  new Headers({ "a b": "1" })
  new Headers({ a: "1\n2" })
  new Headers({ a: "€" })
  new Headers().get()
  new Headers().get("")
  new Headers().append("a")
  new Headers().forEach(1)
  (async () => Headers.prototype.get.call({}, "a"))().catch((error) => error.name)
  ofResponse(new Response())
  ofResponse(new Response("", { status: "404", statusText: "Gone", headers: { a: "1" } }))
  ofResponse(Response.error())
  ofResponse(Response.redirect(URL_, 308))
  ofResponse(Response.json(null, { status: 201 }).clone())
  both(Response.json({ a: "é" }, { headers: { "content-type": "x/y" } }))
  Response.json(undefined)
  Response.json(1, { status: 204 })
  Response.redirect(URL_, 200)
  Response.redirect("/relative")
  Response.error().headers.set("a", "1")
  Response.redirect(URL_).clone().headers.delete("location")
  new Response("", { status: 199 })
  new Response("", { status: 600 })
  new Response("", { status: 204 })
  new Response("", { statusText: "a\n" })
  new Response("", 1)
  Promise.all(["é\ud800", 1, {}, null, undefined, "\ufeffa"].map((body) => both(new Response(body))))
  Promise.all([new Uint16Array([97, 98]), new DataView(Uint8Array.of(1, 97, 2).buffer, 1, 1), new ArrayBuffer(1)].map((body) => both(new Response(body))))
  Promise.all([new URLSearchParams({ a: "é b" }), new Blob(["a"], { type: "x/y" }), new File(["b"], "f")].map((body) => both(new Response(body))))
  both(new Response(streamOf(Uint8Array.of(0xc3), new Uint8Array(0), Uint8Array.of(0xa9))))
  both(new Response((async function* () { yield Uint8Array.of(97); yield "b"; })()))
  new Response(streamOf("text")).text()
  new Response(new ReadableStream({ pull() { throw new RangeError(); } })).text()
  new Response(await after(streamOf(), (s) => s.getReader()))
  new Response(await after(streamOf(), (s) => s.cancel()))
  ((s) => new Response(s).body === s)(streamOf())
  ((bytes) => { const r = new Response(bytes); bytes[0] = 2; return r.arrayBuffer(); })(Uint8Array.of(1))
  (async (r) => { new Uint8Array(await r.clone().arrayBuffer()).fill(0); return r.text(); })(new Response("ab"))
  new Response("{").json()
  new Response("a", { headers: { "content-type": 'Text/HTML; Charset="utf-8"' } }).blob().then((b) => [b.type, b.size])
  (await after(new Response("a"), (r) => r.text())).text()
  (await after(new Response("a"), (r) => r.text())).clone()
  ((r) => [r.bodyUsed, r.body.locked])(await after(new Response("a"), (r) => r.text()))
  (await after(new Response(), (r) => r.text())).bodyUsed
  (await after(new Response("a"), (r) => r.body.getReader())).bodyUsed
  (await after(new Response("a"), (r) => r.body.getReader())).text()
  (await after(new Response("a"), (r) => r.body.getReader().read())).bodyUsed
  (await new Response("abc").body.getReader({ mode: "byob" }).read(new Uint8Array(2))).value
  ((r) => Promise.all([r.clone().text(), r.text()]))(new Response(streamOf(Uint8Array.of(97))))
  ofRequest(new Request(URL_))
  ofRequest(new Request(new URL(URL_), { method: "delete", redirect: "manual", cache: "no-store", credentials: "omit", referrer: "", keepalive: 1 }))
  ofRequest(new Request(post("a", { headers: { a: "1" } })))
  ofRequest(new Request(post("a", { referrerPolicy: "origin" }), { headers: { b: "2" }, method: "purge" }))
  (async (r) => [await new Request(r).text(), r.bodyUsed])(post("a"))
  (async (r) => [await new Request(r, { body: "b" }).text(), r.bodyUsed])(post("a"))
  (async (r) => [await r.clone().text(), await new Request(r).text()])(post(streamOf(Uint8Array.of(97))))
  new Request(await after(post("a"), (r) => r.text()))
  ((c) => { const r = new Request(URL_, c), copy = r.clone(); c.abort(7); return [r.signal === c.signal, r.signal.reason, copy.signal.reason]; })(new AbortController())
  new Request(URL_).signal.aborted
  new Request()
  new Request("/relative")
  new Request("http://user:secret@example.invalid")
  new Request(URL_, { body: "a" })
  new Request(URL_, { method: "connect" })
  new Request(URL_, { method: "a b" })
  new Request(URL_, { redirect: "never" })
  new Request(URL_, { mode: "navigate" })
  new Request(URL_, { mode: "no-cors", method: "PUT" })
  new Request(URL_, { cache: "only-if-cached" })
  new Request(URL_, { signal: {} })
  post(streamOf(), { keepalive: true })
  shown(await after(formOf(["a", 1], ["b", 2], ["a", 3], ["c", 4]), (f) => { f.set("a", 5); f.set("d", 6); f.delete("c"); }))
  shown(formOf(["a", new Blob(["1"], { type: "x/y" })], ["b", new File(["2"], "f")], ["c", new File(["3"], "f"), "g"]))
  ((f) => [f.get("a"), f.getAll("a"), f.get("b"), f.has("a"), [...f.keys()], String(f)])(formOf(["a", 1], ["a", "\ud800"]))
  ((file) => formOf(["a", file]).get("a") === file)(new File([], "f"))
  formOf(["a"])
  formOf(["a", "text", "name"])
  new FormData({})
  new Response(formOf(['a"\n', "1\n2"], ["f", new Blob(["x"]), "é.txt"])).text().then((text) => text.replace(/-{4,}[\w-]*\d/g, "B").trimEnd())
  shown(await post(formOf(["é", "ü"], ["", ""], ["f", new Blob(["\r\n--"], { type: "x/y" }), 'a"b'])).formData())
  parsed("a=1&b=%C3%A9+x&a", "application/x-www-form-urlencoded; charset=utf-8")
  parsed('--b\ncontent-disposition: form-data; name="a"; filename="f"\n\n1\n--b--', 'multipart/form-data; boundary="b"')
  parsed('--b\nContent-Disposition: form-data; name="a"; filename="f"\nContent-Transfer-Encoding: base64\n\nYQ==\n--b--\n')
  parsed('--b\nContent-Disposition: form-data; name="a"\n\n1')
  parsed('--b\nContent-Type: text/plain\n\n1\n--b--')
  parsed("a", "multipart/form-data")
  parsed("a=1", "text/plain")
`),
  { prelude },
);

// Not compared with Node, because Node 24 loses it, against the standard.
test("a copy of a request keeps its referrer policy", async () => {
  const original = `new Request("http://example.invalid", { referrerPolicy: "origin" })`;
  expect(await evaluate(`return new Request(${original}).referrerPolicy;`)).toBe("origin");
});

matchesNode(
  null,
  [
    "data:,a%20é#b",
    "data:Text/HTML; charset=utf-8;BASE64,aG k=",
    "data:;a=b,%ff%",
    "data:none",
    "data:;base64,!",
  ].map(
    (url) =>
      `fetch("${url}").then(async (r) => [r.status, r.statusText, r.url, [...r.headers], await r.arrayBuffer()])`,
  ),
);
