const { Workspace } = require("workcell");
const { backendOf } = require("../support/guest.js");

const workspace = new Workspace({ backends: [backendOf()] });
afterAll(() => workspace.close());

describe("a global that has not been read yet", () => {
  test.each([
    ["is a plain property", `Object.getOwnPropertyDescriptor(globalThis, "btoa").value("a")`, "YQ=="],
    ["can be assigned", "(globalThis.URL = 1, URL)", 1],
    ["can be deleted", "(delete globalThis.URL, typeof URL)", "undefined"],
    ["can be redefined", `(Object.defineProperty(globalThis, "URL", { get: () => 2 }), URL)`, 2],
    ["can be inherited", `Object.create(globalThis).URL === URL`, true],
    ["stays hidden once read", `(URL, Object.keys(globalThis).includes("URL"))`, false],
    ["stays frozen", `(Object.freeze(globalThis), URL, Reflect.set(globalThis, "URL", 1))`, false],
  ])("%s", async (_, expression, expected) => {
    const run = await workspace.runtime.exec(`export default () => ${expression};`);
    expect((await run.result()).value).toBe(expected);
  });
});
