// Gives guests npm packages by the recipe in docs/libraries.md, which is read from that page.
const { readFileSync } = require("node:fs");
const { join } = require("node:path");
const { runNode } = require("./differential.js");
const { open, returned } = require("./guest.js");

const page = readFileSync(join(__dirname, "../../docs/libraries.md"), "utf8");
const recipe = {};
new Function("require", "module", "__dirname", page.match(/```js\n(.*?)```/s)[1])(require, recipe, __dirname);

/** A workspace whose guests can import the package, with all of its exports unless `names` lists some. */
async function openWithLibrary(name, names = "*", backendOptions = {}) {
  const source = await recipe.exports(`export ${names} from "${name}";`);
  return open({ modules: { [name]: source }, ...backendOptions });
}

const programOf = (name, work) => `import * as library from "${name}"; const work = ${work};`;

/** What `work(library, input)` gives in a guest. The function travels as text. */
function inGuest(workspace, name, work, input) {
  return returned(workspace, `${programOf(name, work)} export default (input) => work(library, input);`, {
    input,
  });
}

/** The same in Node, with the package as it is installed. */
function inNode(name, work, input) {
  const print = `console.log(JSON.stringify(await work(library, ${JSON.stringify(input)})));`;
  return JSON.parse(runNode(programOf(name, work) + print).stdout);
}

module.exports = { bundle: recipe.exports, inGuest, inNode, openWithLibrary };
