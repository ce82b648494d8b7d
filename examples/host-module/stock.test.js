// Tests a host module from a real guest. Jest needs no configuration for it.
const { WorkerJavaScriptBackend, Workspace } = require("workcell");
const { createStockModule } = require("./stock.js");

let counts;
let workspace;

beforeEach(() => {
  counts = new Map([["pen", 5]]);
  const modules = { "ws:stock": createStockModule(counts) };
  workspace = new Workspace({ backends: [new WorkerJavaScriptBackend({ modules })] });
});

afterEach(() => workspace.close());

async function evaluate(expression, options) {
  const source = `import { count, reserve } from "ws:stock"; return ${expression};`;
  return (await workspace.runtime.exec(source, options)).result();
}

test("a guest reserves items", async () => {
  const { value } = await evaluate('[await reserve("pen", 2), await count("pen")]');
  expect(value).toEqual([{ left: 3 }, 3]);
  expect(counts.get("pen")).toBe(3);
});

test("a guest can tell an error by its code", async () => {
  const { value } = await evaluate('reserve("pen", 6).catch((error) => error.code)');
  expect(value).toBe("ESTOCK");
});

test("a negative quantity adds no stock", async () => {
  const { error } = await evaluate('reserve("pen", -1)');
  expect(error.message).toMatch("positive integer");
  expect(counts.get("pen")).toBe(5);
});

test("a read-only run reserves nothing", async () => {
  const { error } = await evaluate('reserve("pen", 1)', { permissions: ["read"] });
  expect(error.message).toMatch("write access");
  expect(counts.get("pen")).toBe(5);
});
