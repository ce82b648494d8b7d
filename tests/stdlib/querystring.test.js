const { matchesNode } = require("../support/differential.js");

matchesNode(
  "node:querystring",
  [
    `parse("a=1&a=2&a=3&b=x+y%21&c&&=d&e==f&?g")`,
    `parse("a=%zz%41%e9&%=1&__proto__=2")`,
    `[parse(""), parse(), parse(5)]`,
    `parse("k::v;;l::w;m", ";;", "::")`,
    `[1, 0, -1, Infinity].map((maxKeys) => parse("a&b&c", null, null, { maxKeys }))`,
    `parse("&&a&b", null, null, { maxKeys: 3 })`,
    `Object.keys(parse(Array.from({ length: 1200 }, (_, i) => i).join("&"))).length`,
    `parse("a+b=c%41&d", null, null, { decodeURIComponent: (text) => "<" + text + ">" })`,
    `parse("a=%41", null, null, { decodeURIComponent() { throw new Error(); } })`,
    `stringify({ a: [1, "é", null], "b c": "&=+~!*'()", d: [], e: undefined, f: {}, g: NaN, h: 1e21, i: 2n, j: false })`,
    `[stringify(), stringify(null), stringify("a"), stringify(["x"])]`,
    `stringify({ a: [1, 2], b: 3 }, ";", ":")`,
    `stringify({ a: "b c" }, "", "", { encodeURIComponent: (text) => text.toUpperCase() })`,
    `stringify({ a: "\\ud800" })`,
    `[5, null, {}, "a b/😀"].map((value) => querystring.escape(value))`,
    "querystring.escape(Symbol())",
    `[querystring.unescape("a+%41"), querystring.unescape("a+%4", true), querystring.unescape("%ff")]`,
    `querystring.unescapeBuffer("a+%ff%g", true)`,
    "[querystring.encode === stringify, querystring.decode === parse]",
    `(Object.assign(querystring, { escape: (text) => text + "!", unescape: (text) => text + "?" }), [stringify({ a: "b" }), parse("a=b")])`,
  ],
  { prelude: "const { parse, stringify } = querystring;" },
);

matchesNode("node:querystring", [
  String.raw`["\ud801test", "\udc01\udc01", "a\ud83d\udc4d\ud801\n"].map(querystring.escape)`,
  String.raw`querystring.escape("text\ud801")`,
]);
