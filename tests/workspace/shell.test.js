const { execFileSync } = require("node:child_process");
const { sh, shellQuote } = require("workcell");

test.each([
  ["aZ09_-+=:,./@%", "aZ09_-+=:,./@%"],
  ["", "''"],
  ["a b", "'a b'"],
  ["a\n", "'a\n'"],
  ["é", "'é'"],
  ["it's", "'it'\\''s'"],
])("shellQuote(%j) is %s", (text, quoted) => {
  expect(shellQuote(text)).toBe(quoted);
});

test("sh quotes values, spreads arrays and leaves raw text alone", () => {
  expect(sh`grep \n ${"a b"} ${["x", "y z", 3]} ${{ raw: "| wc" }}`).toBe("grep \\n 'a b' x 'y z' 3 | wc");
});

test("a real shell reads each value back unchanged", () => {
  const words = ["", "a b", "it's", "$HOME", "`echo a`", "$(echo a)", "*", "~", "a;b", "\\", '"', "\n", "$&"];
  const printed = execFileSync("sh", ["-c", sh`printf '%s|' ${words}`], { encoding: "utf8" });
  expect(printed).toBe(`${words.join("|")}|`);
});

test("a value with no obvious text is refused", () => {
  expect(() => sh`ls ${undefined}`).toThrow("undefined");
  expect(() => sh`ls ${{}}`).toThrow(TypeError);
  expect(() => sh("ls")).toThrow("template tag");
  expect(() => shellQuote(1)).toThrow("string");
});
