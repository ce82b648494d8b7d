// Node 20 gets these from workcell and later versions from V8, so the same answers hold both to the standard.
const { evaluate } = require("../support/guest.js");

const PRELUDE = `
  const log = [];
  const set = (...items) => new Set(items);
  const failure = async (act) => { try { await act(); } catch (error) { return error.name; } };
  const counter = (n = 0) => Object.assign(Object.create(Iterator.prototype), {
    next: () => ({ value: ++n, done: false }),
    return: () => (log.push("closed at " + n), {}),
  });`;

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
  [
    "[counter().drop(1).filter((n) => n % 2).map((n, i) => [n, i]).take(2).toArray(), log]",
    '[[[3,0],[5,1]],["closed at 5"]]',
  ],
  [
    "[counter().map(String).return(), counter().take(0).toArray(), log]",
    '[{"done":true},[],["closed at 0","closed at 0"]]',
  ],
  [
    "[counter().find((n) => n > 1), counter().some(Boolean), counter().every((n) => n < 3), log.length]",
    "[2,true,false,3]",
  ],
  ["new Map([[1, [2, 3]]]).values().flatMap((list) => list).reduce((a, b, i) => a + b * i)", "5"],
  ["('a1b2'.matchAll(/\\d/g).forEach(([digit], i) => log.push(digit + i)), log)", '["10","21"]'],
  [
    "[Iterator.from('ab').toArray(), Iterator.from({ next: () => ({ value: 1 }) }).take(1).toArray()]",
    '[["a","b"],[1]]',
  ],
  ["new (class extends Iterator { next() { return { value: 7 }; } })().take(1).toArray()", "[7]"],
  [
    "[Object.groupBy.length, set().union.name, Object.keys(Set.prototype), [].keys() instanceof Iterator]",
    '[2,"union",[],true]',
  ],
  ["failure(() => counter().take(-1))", '"RangeError"'],
  ["failure(() => counter().map())", '"TypeError"'],
  ["failure(() => counter().flatMap(String).next())", '"TypeError"'],
  ["failure(() => [].keys().reduce(Math.max))", '"TypeError"'],
  ["failure(() => set().union([1]))", '"TypeError"'],
  ["failure(() => new Iterator())", '"TypeError"'],
])("%s", async (expression, expected) => {
  expect(await evaluate(`${PRELUDE} return JSON.stringify(await (${expression}));`)).toBe(expected);
});
