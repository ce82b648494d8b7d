const { open, returned } = require("../support/guest.js");
const { bundle } = require("../support/libraries.js");

async function importBundled(entry) {
  const workspace = open({ modules: { library: await bundle(entry) } });
  return returned(workspace, `export { default } from "library";`);
}

test("require gives the very module that import does, with or without the prefix", async () => {
  const entry = `import events from "events";
    export default [require("events") === events, require("node:events") === events];`;
  expect(await importBundled(entry)).toEqual([true, true]);
});

test("a required module that guests lack is named, even from within a try", async () => {
  await expect(importBundled(`try { require("node:nothing"); } catch {} export default 1;`)).rejects.toThrow(
    "node:nothing",
  );
});
