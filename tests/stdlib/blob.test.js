const { matchesNode } = require("../support/differential.js");

matchesNode("node:buffer", [
  "[buffer.Blob === Blob, buffer.File === File, String(new Blob()), String(new File([], 1))]",
  "[new Blob().size, new Blob().type, await new Blob().text()]",
  `new Blob(["é", 1, null, [2, 3], new Uint16Array([65]), new DataView(new ArrayBuffer(3), 1), new ArrayBuffer(1), new Blob(["\\ud800"])]).arrayBuffer()`,
  `["A/B", "é", 5, null, "a\\n"].map((type) => new Blob([], { type }).type)`,
  `((bytes) => { const blob = new Blob([bytes]); bytes[0] = 9; return blob.bytes(); })(new Uint8Array(2))`,
  `(async (blob) => ((await blob.bytes()).fill(0), blob.text()))(new Blob(["ab"]))`,
  `Promise.all([[], [2], [-2], [1, -1], [4, 2], [0, 99], [-99, 2]].map((range) => new Blob(["abcdef"]).slice(...range).text()))`,
  `new Blob(["abcdef"], { type: "a/b" }).slice(1, 5, "C/D").slice(1, 3).text()`,
  `[new Blob([], { type: "a/b" }).slice().type, new Blob().slice(0, 0, "C/D").type]`,
  "new Blob([new Uint8Array([0xef, 0xbb, 0xbf, 65, 255])]).text()",
  `new Blob(["a\\r\\nb\\n"], { endings: "native" }).text()`,
  `new Blob("text")`,
  "new Blob(null)",
  "new Blob([], 1)",
  `new Blob([], { endings: "other" })`,
  `((f) => [f.name, f.size, f.type, f.lastModified, f instanceof Blob, f.slice() instanceof File])(new File(["ab"], "\\ud800", { type: "A/b", lastModified: "5" }))`,
  `[new File([], "a", { lastModified: "x" }).lastModified, Date.now() - new File([], "a").lastModified < 1000]`,
  "new File([])",
  `Promise.all([0, 200000].map(async (size) => { let seen = 0; for await (const chunk of new Blob([new Uint8Array(size)]).stream()) seen += chunk.length; return seen; }))`,
]);
