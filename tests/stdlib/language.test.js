// Node 20 gets these from workcell and later versions from V8, so the same answers hold both to the standard.
const { evaluate } = require("../support/guest.js");

const PRELUDE = `
  const set = (...items) => new Set(items);
  const failure = async (act) => { try { await act(); } catch (error) { return error.name; } };`;

test.each([
  ["Object.groupBy([1, 2, 3, 4], (n, i) => (i === 3 ? '1' : n % 2))", '{"0":[2],"1":[1,3,4]}'],
  ["Object.groupBy('ab', () => '__proto__')", '{"__proto__":["a","b"]}'],
  ["[...Map.groupBy([1, 2, 3], (n) => n > 1)]", "[[false,[1]],[true,[2,3]]]"],
  ["(({ promise, resolve }) => (resolve(7), promise))(Promise.withResolvers())", "7"],
  ["Array.fromAsync(ReadableStream.from([1, 2]), async (n, i) => n * 10 + i)", "[10,21]"],
  ["Array.fromAsync({ length: 2, 0: Promise.resolve(1), 1: 2 })", "[1,2]"],
  ["[...set(1, 2).union(new Map([[3, 0]]))]", "[1,2,3]"],
  ["[[...set(1, 2, 3).intersection(set(3, 1))], [...set(1, 3).intersection(set(3, 2, 1))]]", "[[3,1],[1,3]]"],
  ["[[...set(1, 2, 3).difference(set(2))], [...set(1, 2).difference(set(2, 3, 4))]]", "[[1,3],[1]]"],
  ["[...set(1, 2).symmetricDifference(set(2, 3))]", "[1,3]"],
  [
    "[set(1), set(1, 2), set(3), set(1, 2, 3)].map((other) => set(1, 2).isSubsetOf(other))",
    "[false,true,false,true]",
  ],
  ["[set(1), set(3), set(1, 2, 3)].map((other) => set(1, 2).isSupersetOf(other))", "[true,false,false]"],
  ["[set(1), set(3), set(2, 3, 4)].map((other) => set(1, 2).isDisjointFrom(other))", "[false,true,false]"],
  ["[Object.groupBy.length, set().union.name, Object.keys(Set.prototype)]", '[2,"union",[]]'],
  ["set(1, 2, 3, 4).values().filter((n) => n > 1).map((n, i) => n * 10 + i).drop(1).toArray()", "[31,42]"],
  ["[...(function* () { for (let n = 0; ; n++) yield n; })().flatMap((n) => [n, n]).take(3)]", "[0,0,1]"],
  [
    "['some', 'every', 'find', 'forEach'].map((name) => [1, 2].values()[name]((n) => n > 1))",
    "[true,false,2,null]",
  ],
  ["[[1, 2].values().reduce((a, b, i) => a + b * i), [].values().reduce((a) => a, 7)]", "[3,7]"],
  ["Iterator.from({ next: () => ({ value: 1 }) }).take(2).toArray()", "[1,1]"],
  [
    "['map' in [].keys(), [].keys() instanceof Iterator, String([].keys().take(1))]",
    '[true,true,"[object Iterator Helper]"]',
  ],
  ["new (class extends Iterator { next() { return { value: 5 }; } })().find(Boolean)", "5"],
  ["((steps) => (steps.map(String).return(), steps.next().done))((function* () { yield 1; })())", "true"],
  ["failure(() => [].keys().take(-1))", '"RangeError"'],
  ["failure(() => [1].keys().flatMap(String).next())", '"TypeError"'],
  ["failure(() => Object.groupBy([1]))", '"TypeError"'],
  ["failure(() => set().union([1]))", '"TypeError"'],
])("%s", async (expression, expected) => {
  expect(await evaluate(`${PRELUDE} return JSON.stringify(await (${expression}));`)).toBe(expected);
});
