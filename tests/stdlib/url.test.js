const { matchesNode } = require("../support/differential.js");
const { evaluate } = require("../support/guest.js");

const quote = JSON.stringify;

const prelude = `
  import { inspect } from "node:util";
  import { resolveObjectURL } from "node:buffer";
  const parts = (url) => ["href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"].map((part) => url[part]);
  const after = (value, act) => (act(value), String(value));`;

const INPUTS = [
  "HTTPS://user:p%40w@Bücher.test:443/a/../b c?x=é'#t`p",
  " http://0x7f.1:8080/\t%2e%2E/x\n",
  "http://[::ffff:1.2.3.4]/",
  "http:\\\\a.test\\b",
  "ws://a.test:80?#",
  "file://localhost/C:/a/..",
  "file:////share/x",
  "mailto:a@b.test?subject=é",
  "blob:https://a.test/id",
  "other://Host/.//p",
  "data:,a b#c",
  "../up?q",
  "//b.test",
  "#only",
  "",
  "http://a b/",
  "http://a.test:65536",
  "http://1.2.3.256",
  "http://a.test/\ud800",
];

const SETTINGS = {
  href: ["ftp://z.test/?n=1", "nope"],
  protocol: ["wss", "other:", "1"],
  username: ["a:b@é", ""],
  password: ["/?", ""],
  host: ["B.test:9", "c.test/x", ""],
  hostname: ["é.test", "[::1]", "a b"],
  port: ["443", "90x", "70000", "", 81],
  pathname: ["a?b#c", "", "\\x/../y"],
  search: ["??a b", "?", "", null],
  hash: ["##", "#", ""],
};

matchesNode(
  null,
  [
    ...INPUTS.map((input) => `parts(new URL(${quote(input)}))`),
    ...INPUTS.map((input) => `URL.parse(${quote(input)}, "https://u@base.test/d/e?f#g")?.href`),
    ...Object.entries(SETTINGS).flatMap(([part, values]) =>
      values.map(
        (value) =>
          `parts(Object.assign(new URL("https://u:p@a.test:8/p?q=1#h"), { ${part}: ${quote(value)} }))`,
      ),
    ),
    `[URL.canParse("a:"), URL.canParse("/a"), URL.canParse("/a", new URL("http://b")), URL.canParse("a:", "b")]`,
    "new URL()",
    "URL.canParse()",
    `(() => { try { new URL("a", "b"); } catch (error) { return [error.message, error.input, error.base]; } })()`,
    `Object.assign(new URL("http://a"), { origin: "b" })`,
    `((url) => [JSON.stringify(url), Object.keys(url), Object.prototype.toString.call(url), URL.name])(new URL("a:b"))`,
    `inspect(new URL("https://u@a.test/p?q=1#h"))`,
    `after(new URL("http://a/?x=%20~#h"), (url) => url.searchParams.sort())`,
    `after(new URL("http://a/?x=1#h"), (url) => url.searchParams.delete("x"))`,
    `after(new URL("http://a/"), (url) => { url.searchParams.append("?a", "b"); url.hash = "h"; })`,
    `after(new URL("http://a/?a"), (url) => { const params = url.searchParams; params.set("b", 1); url.search = "c"; params.append("d", 2); })`,
    `((url) => { const params = url.searchParams; url.href = "http://b/?c=1"; return [params === url.searchParams, [...params]]; })(new URL("http://a/?a"))`,
    `(async (url) => [await resolveObjectURL(url).text(), URL.revokeObjectURL(url), resolveObjectURL(url)])(URL.createObjectURL(new Blob(["a"])))`,
    "URL.createObjectURL({})",

    ...[
      `"?a=1&&b&=c&d==e+f%2B"`,
      `"??a=%zz%e9%C3%A9%&%EF%BB%BF=1"`,
      `{ "a b": "*-._~!'()é\\ud800", n: null, list: [1, 2] }`,
      `new Map([["a", 1]])`,
      `[new Set(["a", "b"])]`,
      `new URLSearchParams("a=1&a=2")`,
      `[["a"]]`,
      `["ab"]`,
      "{ [Symbol.iterator]: 1 }",
      "5",
      "",
    ].map((init) => `((params) => [[...params], params.size, String(params)])(new URLSearchParams(${init}))`),
    ...[
      `set("a", 9)`,
      `set("z", 9)`,
      `delete("a")`,
      `delete("a", 3)`,
      "sort()",
      `append("a")`,
      "get()",
      "forEach(1)",
    ].map((call) => `after(new URLSearchParams("b=0&a=1&B=2&a=3"), (params) => params.${call})`),
    `((p) => [p.get("a"), p.get("z"), p.getAll("a"), p.has("a"), p.has("a", 2), p.has("a", 3), [...p.keys()], [...p.values()]])(new URLSearchParams("a=1&a=2"))`,
    `after(new URLSearchParams("a&b&c"), (params) => { for (const [name] of params) params.delete(name); })`,
    `after(new URLSearchParams("a=1&b=2"), (params) => params.forEach(function (value, name, self) { self.set(name, value + this); }, "x"))`,
    `[new URLSearchParams(), new URLSearchParams("a=1&b"), new URLSearchParams("a&b").keys()].map((value) => inspect(value))`,
    "String(new URLSearchParams().entries())",
    `URLSearchParams.prototype.get.call({}, "a")`,
  ],
  { prelude },
);

const LEGACY = [
  "HTTP://us%20er:pw@Bücher.test:8/p a/t'h?q=1&q=2#h",
  "http://[::1]:80",
  "//host/path",
  "/only/path?x",
  "mailto:a@b.test",
  "javascript:alert('a')",
  "file:///etc/x",
  " http:\\\\a.test\\b?\\ ",
  "../a/./b/..",
  "?q",
  "",
];

matchesNode("node:url", [
  ...LEGACY.map((text) => `[[], [true], [false, true]].map((flags) => url.parse(${quote(text)}, ...flags))`),
  ...LEGACY.map((text) => `${quote(LEGACY)}.map((to) => url.resolve(${quote(text)}, to))`),
  `url.resolveObject("http://a/b/c", "../d?e")`,
  `url.parse("http://a\\u2100b/")`,
  `[JSON.stringify(url.parse("http://a/b")), url.resolveObject("a", "b") instanceof url.Url, url.resolve("http://a", url.parse("b"))]`,
  "url.parse(1)",
  `url.resolve("a")`,
  `url.format({ protocol: "https", auth: "a:b c", hostname: "::1", port: 8, pathname: "p#", query: { a: [1, 2] }, hash: "h" })`,
  `url.format("http://a?b")`,
  "url.format(null)",
  `[undefined, { auth: false }, { search: false, fragment: false }, { unicode: true }].map((o) => url.format(new URL("https://a:b@測試.test:8/?c#d"), o))`,
  `["Español.test", "a b", "", "a/b", "0x1", "faß.test"].map((name) => url.domainToASCII(name))`,
  `["xn--espaol-zwa.test", "A.test", "a b"].map((name) => url.domainToUnicode(name))`,
  "url.domainToASCII()",
  `["/a b/#?%\\\\\\n", "/a/../é/", "/", "rel/x", "", "/[a]^|~{}'"].map((path) => url.pathToFileURL(path).href)`,
  `["C:\\\\a b\\\\", "\\\\\\\\host\\\\share\\\\x"].map((path) => url.pathToFileURL(path, { windows: true }).href)`,
  "url.pathToFileURL(1)",
  ...[
    "file:///a%20b/%C3%A9",
    "file://localhost/a",
    "file://host/a",
    "file:///a%2Fb",
    "file:///C:/a",
    "http://a",
    "a",
  ].flatMap((text) => [
    `url.fileURLToPath("${text}")`,
    `url.fileURLToPath(new URL("${text}"), { windows: true })`,
  ]),
  "url.fileURLToPath({})",
  `["https://a%20:b@[::1]:8/p?q#h", "http://a"].map((text) => url.urlToHttpOptions(new URL(text)))`,
  "[url.URL === URL, url.URLSearchParams === URLSearchParams, url.Url.name, new url.Url()]",
]);

test("fileURLToPathBuffer keeps bytes that are not UTF-8", async () => {
  const body = `return fileURLToPathBuffer("file:///%ff%2F").toString("hex");`;
  expect(await evaluate(body, `import { fileURLToPathBuffer } from "node:url";`)).toBe("2fff2f");
});

test("a URL too large for the run's memory throws", async () => {
  const body = `try { new URL("http://a/" + " x".repeat(5e6)); } catch (error) { return error.code; }`;
  expect(await evaluate(body, "", { maxMemoryMb: 64 })).toBe("ERR_MEMORY_LIMIT");
});
