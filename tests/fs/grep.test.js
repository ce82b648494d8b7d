const { codeOf, seededPicker, treeOf } = require("../support/files.js");

async function matchingLines(text, pattern, options) {
  const matches = await (await treeOf({ "/file": text })).grep(pattern, "/file", options);
  return matches.map(({ line }) => line);
}

test("a line matches once, and keeps a carriage return", async () => {
  const fs = await treeOf({ "/file": "\ufeffx x\r\n\nlast x" });
  expect(await fs.grep("x", "/file")).toStrictEqual([
    { path: "/file", line: 1, text: "x x\r" },
    { path: "/file", line: 3, text: "last x" },
  ]);
});

test("a final line break starts no line", async () => {
  expect(await matchingLines("a\n\n", "")).toEqual([1, 2]);
  expect(await matchingLines("", "")).toEqual([]);
});

test("literal text has no special characters, with ignoreCase too", async () => {
  const literal = "É\\d.*[(#&~-{1}^$|?+)]/k";
  expect(await matchingLines(`${literal}\né1`, literal)).toEqual([1]);
  expect(await matchingLines(`${literal}\né1`, literal.toLowerCase(), { ignoreCase: true })).toEqual([1]);
});

test("lines and characters may span chunks", async () => {
  const text = `${"a".repeat(262_143)}é${"b".repeat(600_000)}\né`;
  expect(await matchingLines(text, "aéb")).toEqual([1]);
  expect(await matchingLines(text, "(?<=a)é(?=b)|^é", { regex: true })).toEqual([1, 2]);
});

test("globs and pages apply across files, and links are not searched", async () => {
  const fs = await treeOf({
    "/p/a/1.js": "x\nx",
    "/p/a.js": "x\nx",
    "/p/b.md": "x",
    "/p/c": { link: "b.md" },
  });
  const places = async (path, options) =>
    (await fs.grep("x", path, options)).map((at) => `${at.path}:${at.line}`);
  expect(await places("/p", { offset: 1, limit: 2 })).toEqual(["/p/a/1.js:2", "/p/a.js:1"]);
  expect(await places("/p", { include: "**.js", exclude: ["a/**"] })).toEqual(["/p/a.js:1", "/p/a.js:2"]);
  expect(await places("/p", { offset: 4 })).toEqual(["/p/b.md:1"]);
  expect(await places("/p", { limit: 0 })).toEqual([]);
  expect(await places("/p/c", { include: "none", exclude: ["**"] })).toEqual(["/p/c:1"]);
});

test("context stays within its file, and is complete for the last match of a page", async () => {
  const fs = await treeOf({ "/a": "1\nx\nx\n4\n5\n6\nx", "/b": "x\n2\n3\n4" });
  const shown = async (options) =>
    (await fs.grep("x", "/", { context: 2, ...options })).map(({ context }) =>
      context.map(({ line, isMatch }) => `${line}${isMatch ? "*" : ""}`).join(" "),
    );
  expect(await shown()).toEqual(["1 2* 3* 4", "1 2* 3* 4 5", "5 6 7*", "1* 2 3"]);
  expect(await shown({ offset: 1, limit: 1 })).toEqual(["1 2* 3* 4 5"]);
});

test.each([
  "(",
  "[b-a]",
  "*",
  "a{2,1}",
  "(?<n>a)\\k<m>",
  "\\",
  "(?i)a",
  `${"(".repeat(9999)}${")".repeat(9999)}`,
])("invalid pattern %# is a TypeError", async (pattern) => {
  await expect(matchingLines("", pattern, { regex: true })).rejects.toThrow(TypeError);
});

test("nested repetition is answered, however bad for a backtracker", async () => {
  expect(await matchingLines(`${"a".repeat(5000)}!\naa`, "^(a+)+$", { regex: true })).toEqual([2]);
});

test("a count too large for an automaton still matches", async () => {
  const text = `${"a".repeat(40_000)}\n${"a".repeat(39_999)}`;
  expect(await matchingLines(text, "^(?:a{200}){200}$", { regex: true })).toEqual([1]);
});

test.each([
  ["exponential", `${"a".repeat(80)}!`, "^(?=(a+)+$)"],
  ["spread over many lines", `${"a".repeat(16)}!\n`.repeat(10_000), "^(?=(a+)+$)"],
  ["empty and endless", "a", "(?:(?=a)){99999999999999}"],
])("backtracking that is %s ends in an error", async (_, text, pattern) => {
  expect(await codeOf(matchingLines(text, pattern, { regex: true }))).toBe("ERR_PATTERN_TOO_COMPLEX");
});

test("random patterns match the same lines as RegExp", async () => {
  const pick = seededPicker(7);
  const several = (counts, make) => Array.from({ length: pick(counts) }, make).join("");
  const atoms =
    String.raw`a a b A k . é É 😀 \ud83d \w \W \d \s \S [ab] [^a] [^\W1] [a-\d] [] [^] \1 \2 \x61 \- \p ]`.split(
      " ",
    );
  const quantifiers = ["", "", "", "*", "+", "?", "*?", "+?", "{2}", "{0,2}"];
  const sequence = (depth) => several([1, 2, 2, 3], () => term(depth));
  const choice = (depth) => sequence(depth) + several([0, 0, 1], () => `|${sequence(depth)}`);
  const term = (depth) =>
    pick([
      () => pick(["^", "$", "\\b", "\\B"]),
      ...Array(4).fill(() => pick(atoms) + pick(quantifiers)),
      ...Array(depth).fill(() => `${pick(["(", "(", "(?:"])}${choice(depth - 1)})${pick(quantifiers)}`),
      ...Array(depth).fill(() => `${pick(["(?=", "(?!", "(?<=", "(?<!"])}${choice(depth - 1)})`),
    ])();
  const lines = Array.from({ length: 40 }, () =>
    several([0, 1, 2, 3, 5], () => pick([..."aaabbA1 é😀\r\u212a"])),
  );
  const fs = await treeOf({ "/file": `${lines.join("\n")}\n` });
  const patterns = ["\\B|..", "(?<n>[ab])\\k<n>", "(?<=\\1(a))b", "^(?:(a)|b)*\\1$", "(?=(a+))a*b\\1"];
  while (patterns.length < 1500) patterns.push(choice(2));
  for (const pattern of patterns) {
    const ignoreCase = pick([false, true]);
    const judge = new RegExp(pattern, ignoreCase ? "i" : "");
    const texts = (await fs.grep(pattern, "/file", { regex: true, ignoreCase })).map(({ text }) => text);
    expect({ judge, texts }).toEqual({ judge, texts: lines.filter((line) => judge.test(line)) });
  }
});
