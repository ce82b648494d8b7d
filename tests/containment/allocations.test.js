// V8 would make each of these whole before anything could stop it.
const { evaluate } = require("../support/guest.js");

test.each([
  ["join", `Array(1e4).fill(0).join("x".repeat(5e4))`],
  ["toReversed", "Array.prototype.toReversed.call({ length: 3e7 })"],
  ["with", "Array(1e8).with(0, 1)"],
  ["from", "Array.from({ length: 3e7 })"],
  ["fill", "Array(1e8).fill(0)"],
  ["repeat", `"ab".repeat(1e8)`],
])("a call of %s that cannot fit is refused beforehand, and the run goes on", async (name, call) => {
  const body = `try { ${call}; } catch ({ code, message }) { return { code, message }; }`;
  expect(await evaluate(body, "", { maxMemoryMb: 32 })).toEqual({
    code: "ERR_MEMORY_LIMIT",
    message: expect.stringContaining(`This call of ${name} would pass`),
  });
});
